#include "runtime/base/layout.h"

#include <string.h>

#include "runtime/base/file.h"

int layout_check(int dir_fd, const char *folder, const char *known, const char *what,
		 struct error *err)
{
	AUTO_DIR DIR *dir = file_list_at(dir_fd, folder);

	if (!dir)
		return errno == ENOENT ? 0 : error_sys(err, "cannot list the %s", what);
	for (struct dirent *entry; (entry = file_next_entry(dir));) {
		if (entry->d_name[0] != 'v' || strcmp(entry->d_name, known) == 0)
			continue;
		error_set(err, ERROR_UNSUPPORTED,
			  "the %s has layout %s, and this sessiond knows only %s", what,
			  entry->d_name, known);
		return error_remedy(err, "run the release that wrote it, or use another --root");
	}
	return errno ? error_sys(err, "cannot list the %s", what) : 0;
}
