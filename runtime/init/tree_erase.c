#include "runtime/init/tree_erase.h"

#include <fcntl.h>

#include "runtime/base/file.h"
#include "runtime/init/reach.h"

static int erase(int dir_fd, const char *name, enum erase_reach reach, int depth,
		 struct error *err);

static int empty(int dir_fd, const char *name, enum erase_reach reach, int depth, struct error *err)
{
	if (reach == ERASE_OWN && fchmodat(dir_fd, name, S_IRWXU, 0) < 0)
		return error_sys(err, "cannot remove %s", name);
	if (reach != ERASE_OWN && reach_check_depth(depth, err) < 0)
		return -1;

	AUTO_DIR DIR *folder = file_list_at(dir_fd, name);
	if (!folder)
		return error_sys(err, "cannot remove %s", name);
	for (struct dirent *entry; (entry = file_next_entry(folder));)
		if (erase(dirfd(folder), entry->d_name, reach, depth + 1, err) < 0 &&
		    err->errnum != ENOENT)
			return -1;
	return 0;
}

static int erase(int dir_fd, const char *name, enum erase_reach reach, int depth, struct error *err)
{
	struct stat status;

	if (reach_check_unmounted(dir_fd, name, name, err) < 0)
		return -1;

	bool is_folder =
		fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
	if (is_folder && reach != ERASE_ONE && empty(dir_fd, name, reach, depth, err) < 0)
		return -1;
	if (unlinkat(dir_fd, name, is_folder ? AT_REMOVEDIR : 0) == 0)
		return 0;
	error_sys(err, "cannot remove %s", name);
	if (err->errnum == ENOTEMPTY && reach == ERASE_ONE)
		error_remedy(err, "set recursive=true to remove what it holds too");
	return -1;
}

int tree_erase(int dir_fd, const char *path, enum erase_reach reach, struct error *err)
{
	return erase(dir_fd, path, reach, 0, err);
}
