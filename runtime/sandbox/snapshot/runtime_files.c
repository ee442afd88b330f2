/* This undoes rootfs.c and trust_files.c. A session that misleads it spoils only its own image. */
#include "runtime/sandbox/snapshot/runtime_files.h"

#include <fcntl.h>
#include <string.h>

#include "runtime/sandbox/scratch_tree.h"
#include "runtime/sandbox/trust_files.h"

#define FROM_RUN(path) (&(path)[strlen("/run/")])

static int hold_folder(int root_fd, const char *name, struct stat *status)
{
	int fd = scratch_tree_open_folder(root_fd, name, "/");

	return fd >= 0 && fstat(fd, status) == 0 ? fd : -1;
}

void runtime_files_find(struct runtime_files *files, int root_fd)
{
	*files = (struct runtime_files){ .appended = "\n" };
	hold_folder(root_fd, "etc", &files->etc);

	AUTO_CLOSE int fd = scratch_tree_open_child(hold_folder(root_fd, "run", &files->run),
						    FROM_RUN(TRUST_AUTHORITY_FILE), O_RDONLY);
	ssize_t length =
		fd < 0 ? 0 : pread(fd, files->appended + 1, sizeof(files->appended) - 1, 0);

	if (length > 0)
		files->appended_length = 1 + length;
}

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool runtime_files_include(const struct runtime_files *files, const struct stat *folder,
			   const char *name)
{
	if (is_same(folder, &files->run) && strcmp(name, FROM_RUN(TRUST_FOLDER)) == 0)
		return true;
	return is_same(folder, &files->etc) &&
	       (strcmp(name, "resolv.conf") == 0 || strcmp(name, "hosts") == 0 ||
		strcmp(name, "hostname") == 0);
}

off_t runtime_files_appended(const struct runtime_files *files, int fd, off_t image_size,
			     off_t size)
{
	off_t length = files->appended_length;
	char tail[sizeof(files->appended)];

	if (length == 0 || size - image_size != length ||
	    pread(fd, tail, length, image_size) != length)
		return 0;
	return memcmp(tail, files->appended, length) == 0 ? length : 0;
}
