#include "runtime/base/shut_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int shut_folder_refuse(const char *path, struct error *err)
{
	struct stat status;

	if (faccessat(AT_FDCWD, path, R_OK | X_OK, AT_EACCESS) == 0 || errno != EACCES ||
	    stat(path, &status) < 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
		return 0;
	error_set(err, ERROR_FORBIDDEN, "cannot look for what to hide or protect in %.300s", path);
	return error_remedy(err, "open that folder with chmod u+rx");
}
