#include "runtime/sandbox/working_dir.h"

#include "runtime/sandbox/mount_point.h"

void working_dir_provide(int root_fd, const char *path)
{
	struct error ignored;
	int fd = path && *path == '/' ? mount_point_open(root_fd, path, true, &ignored) : -1;

	close_fd(&fd);
}
