#include "cli/full/parts.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/image_file.h"
#include "runtime/base/file.h"
#include "runtime/policy/environment_file.h"

/* A file never makes us read standard input. */
static bool names_archive(const char *image)
{
	return strcmp(image, "-") != 0 && image_file_is_meant(image);
}

/* A pipe has no folder, so its relative paths start from ours. */
static char *folder_of(const char *path, int fd)
{
	AUTO_FREE char *copy = strdup(path);
	struct stat status;

	if (!copy || fstat(fd, &status) < 0)
		return NULL;
	return realpath(S_ISREG(status.st_mode) ? dirname(copy) : ".", NULL);
}

json_t *environment_load(const char *path, struct error *err)
{
	bool is_stdin = strcmp(path, "-") == 0;
	struct environment_file file = { .name = is_stdin ? "standard input" : path,
					 .is_file = names_archive };
	AUTO_CLOSE int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				     : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	AUTO_FREE char *bytes =
		fd < 0 ? NULL : file_slurp(fd, SETTINGS_FILE_MAX_BYTES, &file.length);
	AUTO_FREE char *folder = bytes ? folder_of(path, fd) : NULL;

	if (!folder) {
		error_sys(err, "cannot read the environment in %s", file.name);
		if (err->errnum == EFBIG)
			error_remedy(err, "it may have %d MiB", SETTINGS_FILE_MAX_BYTES >> 20);
		return NULL;
	}
	file.bytes = bytes;
	file.folder = folder;
	return environment_file_read(&file, err);
}
