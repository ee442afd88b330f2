#include "runtime/manager/helper_process.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/base/file.h"
#include "runtime/base/process.h"

int helper_process_pipe(const char *program, int *ours, struct error *err)
{
	int ends[2] = { -1, -1 };
	bool made = pipe2(ends, O_CLOEXEC) == 0 && file_set_nonblocking(ends[0]) == 0;
	AUTO_CLOSE int theirs = ends[1];

	*ours = ends[0];
	return made ? take_fd(&theirs) : error_sys(err, "cannot make a pipe for %s", program);
}

int helper_process_request(const char *program, const json_t *request, struct error *err)
{
	AUTO_FREE char *text = request ? json_dumps(request, JSON_COMPACT) : NULL;
	AUTO_CLOSE int fd = text ? memfd_create(program, MFD_CLOEXEC) : -1;
	bool written = fd >= 0 && file_write_all(fd, text, strlen(text)) == 0;

	if (text)
		explicit_bzero(text, strlen(text));
	return written ? take_fd(&fd) : error_sys(err, "cannot instruct %s", program);
}

int helper_process_start(const char *program, const char *argument, const int *fds, size_t fd_count,
			 struct error *err)
{
	char path[PATH_MAX];

	if (process_sibling_path(program, path, sizeof(path), err) < 0)
		return -1;
	return process_spawn((const char *[]){ path, argument, NULL }, fds, fd_count, err);
}

int helper_process_end(int *pidfd)
{
	AUTO_CLOSE int fd = take_fd(pidfd);

	if (fd < 0)
		return -1;
	process_kill(fd);
	return process_reap(fd);
}
