#include "runtime/sandbox/setuid_scan.h"

#include <fts.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "runtime/confine/privilege.h"

static int check_entry(const FTSENT *entry, struct error *err)
{
	if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
		errno = entry->fts_errno;

		/* What a rootless manager may not read belongs to another user. */
		if (errno == ENOENT || (errno == EACCES && privilege_held()->rootless))
			return 0;
		return error_sys(err, "cannot check %s", entry->fts_path);
	}
	if (entry->fts_info != FTS_F)
		return 0;
	if (!(entry->fts_statp->st_mode & (S_ISUID | S_ISGID)) &&
	    lgetxattr(entry->fts_accpath, "security.capability", NULL, 0) < 0)
		return 0;
	error_set(err, ERROR_FORBIDDEN, "the session could rewrite the privileged program %s",
		  entry->fts_path);
	return error_remedy(err, "mount it ro or cow, or take away the file's setuid and setgid "
				 "bits and capabilities");
}

int setuid_scan(const char *path, struct error *err)
{
	char *paths[] = { (char *)path, NULL };
	FTS *walk = fts_open(paths, FTS_PHYSICAL | FTS_COMFOLLOW, NULL);
	int result = 0;

	if (!walk)
		return error_sys(err, "cannot check %s", path);
	while (result == 0) {
		errno = 0;

		const FTSENT *entry = fts_read(walk);
		if (!entry) {
			result = errno ? error_sys(err, "cannot check %s", path) : 0;
			break;
		}
		result = check_entry(entry, err);
	}
	fts_close(walk);
	return result;
}
