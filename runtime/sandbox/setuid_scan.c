/* Not fts or nftw: they take a folder that cannot be read to its end for one that has ended. */
#include "runtime/sandbox/setuid_scan.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"
#include "runtime/confine/privilege.h"

/* Each level holds a descriptor and a buffer. */
#define MAX_DEPTH 512

struct scan {
	char shown[PATH_MAX]; /* where it is, cut short if need be */
	unsigned depth;
	struct error *err;
};

static int cannot_check(const struct scan *scan)
{
	/* What a rootless manager may not read belongs to another user. */
	if (errno == ENOENT || (errno == EACCES && privilege_held()->rootless))
		return 0;
	return error_sys(scan->err, "cannot check %s", scan->shown);
}

static int check_file(const struct scan *scan, const char *name, mode_t mode)
{
	if (!(mode & (S_ISUID | S_ISGID)) && getxattr(name, "security.capability", NULL, 0) < 0)
		return errno == ENODATA || errno == ENOTSUP ? 0 : cannot_check(scan);
	error_set(scan->err, ERROR_FORBIDDEN, "the session could rewrite the privileged program %s",
		  scan->shown);
	return error_remedy(scan->err, "mount it ro or cow, or take away the file's setuid and "
				       "setgid bits and capabilities");
}

static int check_entry(struct scan *scan, int folder_fd, const char *name, int flags);

/* An attribute can be asked for only by path, so the working folder follows the scan. */
static int check_entries(struct scan *scan, DIR *folder)
{
	size_t length = strlen(scan->shown);

	if (fchdir(dirfd(folder)) < 0)
		return cannot_check(scan);
	for (const struct dirent *entry; (entry = file_next_entry(folder));) {
		snprintf(scan->shown + length, sizeof(scan->shown) - length, "/%s", entry->d_name);
		if (check_entry(scan, dirfd(folder), entry->d_name, AT_SYMLINK_NOFOLLOW) < 0)
			return -1;
	}
	scan->shown[length] = '\0';
	return errno ? cannot_check(scan) : 0;
}

/* The working folder is `folder_fd` before and after. */
static int check_entry(struct scan *scan, int folder_fd, const char *name, int flags)
{
	struct stat status;

	if (fstatat(folder_fd, name, &status, flags) < 0)
		return cannot_check(scan);
	if (!S_ISDIR(status.st_mode))
		return S_ISREG(status.st_mode) ? check_file(scan, name, status.st_mode) : 0;
	if (scan->depth == MAX_DEPTH) {
		error_set(scan->err, ERROR_INVALID, "cannot check folders more than %d deep: %s",
			  MAX_DEPTH, scan->shown);
		return error_remedy(scan->err, "mount it ro or cow");
	}

	AUTO_DIR DIR *folder = flags ? file_list_at(folder_fd, name) : opendir(name);
	if (!folder)
		return cannot_check(scan);
	scan->depth++;
	if (check_entries(scan, folder) < 0)
		return -1;
	scan->depth--;
	return fchdir(folder_fd) < 0 ? error_sys(scan->err, "cannot leave %s", scan->shown) : 0;
}

int setuid_scan(int fd, int proc_fd, const char *path, struct error *err)
{
	AUTO_CLOSE int start_fd = open(".", O_PATH | O_CLOEXEC);
	struct scan scan = { .err = err };
	char link[32];

	if (start_fd < 0 || fchdir(proc_fd) < 0)
		return error_sys(err, "cannot check %s", path);
	text_copy(scan.shown, sizeof(scan.shown), path);
	snprintf(link, sizeof(link), "self/fd/%d", fd);
	if (check_entry(&scan, proc_fd, link, 0) < 0)
		return -1;
	return fchdir(start_fd) < 0 ? error_sys(err, "cannot leave %s", path) : 0;
}
