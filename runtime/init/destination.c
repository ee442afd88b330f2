#include "runtime/init/destination.h"

#include <fcntl.h>
#include <string.h>

#include "runtime/base/text.h"
#include "runtime/init/builtin.h"
#include "runtime/init/reach.h"

#define MAX_LINKS 40

static void trim(char *path)
{
	for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
		path[--length] = '\0';
}

/* Of the part before the last name, with its slash; 0 for the working directory. */
static size_t parent_length(const char *path, size_t length)
{
	while (length > 1 && path[length - 1] == '/')
		length--;
	while (length > 0 && path[length - 1] != '/')
		length--;
	return length;
}

/* Returns 1 if `path` was a link and is now where that leads, and 0 if it is no link. */
static int follow(char *path, struct error *err)
{
	char target[PATH_MAX] = "";
	struct stat status;
	AUTO_CLOSE int fd = reach_open(AT_FDCWD, path, path, O_PATH | O_NOFOLLOW, &status, err);

	if (fd < 0)
		return err->errnum == ENOENT ? 0 : -1;
	if (!S_ISLNK(status.st_mode))
		return 0;
	if (readlinkat(fd, "", target, sizeof(target) - 1) < 0)
		return error_sys(err, "cannot read the link %s", path);

	size_t kept = *target == '/' ? 0 : parent_length(path, strlen(path));
	if (!text_copy(path + kept, PATH_MAX - kept, target))
		return builtin_refuse(err, ENAMETOOLONG, "a link makes the path too long");
	trim(path);
	return 1;
}

static int follow_all(char *path, struct error *err)
{
	for (int links = 0; links < MAX_LINKS; links++) {
		int followed = follow(path, err);

		if (followed <= 0)
			return followed;
	}
	return builtin_refuse(err, ELOOP, "the links at %s never end", path);
}

static int find_standing(struct destination *destination, size_t length, struct error *err)
{
	char part[PATH_MAX];
	struct stat status;

	for (;; length = parent_length(destination->path, length)) {
		snprintf(part, sizeof(part), "%.*s", (int)length, destination->path);
		destination->standing = length;
		destination->folder_fd = reach_open(AT_FDCWD, length ? part : ".", part,
						    O_PATH | O_DIRECTORY, &status, err);
		if (destination->folder_fd >= 0)
			return 0;

		/* Beyond a missing folder, ".." could lead back to ones that we did not make. */
		trim(part);
		if (err->errnum != ENOENT || length == 0 || strcmp(basename(part), "..") == 0)
			return -1;
	}
}

int destination_open(struct destination *destination, const char *path, enum destination_kind kind,
		     struct error *err)
{
	char *own = destination->path;

	if (!text_copy(own, PATH_MAX, path))
		return builtin_refuse(err, ENAMETOOLONG, "the path is too long");
	trim(own);
	if (kind != DESTINATION_NAME && follow_all(own, err) < 0)
		return -1;
	return find_standing(
		destination,
		kind == DESTINATION_FOLDER ? strlen(own) : parent_length(own, strlen(own)), err);
}

void destination_close(struct destination *destination)
{
	close_fd(&destination->folder_fd);
}

bool destination_stands(const struct destination *destination)
{
	return !destination->path[destination->standing];
}

int destination_make_parents(const struct destination *destination, struct error *err)
{
	char part[PATH_MAX];

	text_copy(part, sizeof(part), destination->path);
	for (char *slash = part + destination->standing; (slash = strchr(slash, '/')); slash++) {
		*slash = '\0';
		if (mkdir(part, 0755) < 0 && errno != EEXIST)
			return error_sys(err, "cannot make %s", part);
		*slash = '/';
	}
	return 0;
}

void destination_unmake_parents(const struct destination *destination)
{
	char part[PATH_MAX];

	text_copy(part, sizeof(part), destination->path);
	for (char *slash; (slash = strrchr(part + destination->standing, '/'));) {
		*slash = '\0';
		rmdir(part);
	}
}
