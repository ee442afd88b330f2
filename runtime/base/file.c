#include "runtime/base/file.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <poll.h>
#include <string.h>
#include <sys/syscall.h>

int file_write_all(int fd, const void *data, size_t length)
{
	const char *next = data;

	while (length > 0) {
		ssize_t n = write(fd, next, length);

		if (n >= 0) {
			next += n;
			length -= n;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return -1;
		}
	}
	return 0;
}

ssize_t file_read_at(int dir_fd, const char *path, char *out, size_t size)
{
	AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;

	ssize_t n = read(fd, out, size - 1);
	if (n >= 0)
		out[n] = '\0';
	return n;
}

int file_write_at(int dir_fd, const char *path, const char *text)
{
	AUTO_CLOSE int fd = openat(dir_fd, path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	return write(fd, text, strlen(text)) < 0 ? -1 : 0;
}

char *file_slurp(int fd, size_t limit, size_t *length)
{
	AUTO_FREE char *data = NULL;
	size_t capacity = 0;

	for (*length = 0; *length <= limit;) {
		if (*length + 1 >= capacity) {
			capacity = capacity ? capacity * 2 : 4096;
			char *larger = realloc(data, capacity);
			if (!larger)
				return NULL;
			data = larger;
		}
		ssize_t n = TEMP_FAILURE_RETRY(read(fd, data + *length, capacity - *length - 1));
		if (n < 0)
			return NULL;
		if (n == 0) {
			data[*length] = '\0';
			return take_ptr(&data);
		}
		*length += n;
	}
	errno = EFBIG;
	return NULL;
}

int file_set_nonblocking(int fd)
{
	int flags = fcntl(fd, F_GETFL);

	return flags < 0 ? -1 : fcntl(fd, F_SETFL, flags | O_NONBLOCK);
}

int file_open_in_root(int root_fd, const char *path, int flags, mode_t mode)
{
	struct open_how how = {
		.flags = flags | O_CLOEXEC,
		.mode = mode,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	int fd;
	int tries = 0;

	/* A rename or mount anywhere on the host, during a walk through "..", gives EAGAIN. */
	do
		fd = syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
	while (fd < 0 && errno == EAGAIN && ++tries < 1000);
	return fd;
}

DIR *file_list_at(int dir_fd, const char *path)
{
	AUTO_CLOSE int fd = openat(dir_fd, path, OPEN_DIRECTORY);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);

	if (dir)
		take_fd(&fd);
	return dir;
}

struct dirent *file_next_entry(DIR *dir)
{
	struct dirent *entry;

	errno = 0;
	do
		entry = readdir(dir);
	while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0));
	return entry;
}

bool file_is_unreachable(int errnum)
{
	return errnum == ENOENT || errnum == ENOTDIR || errnum == EACCES || errnum == ELOOP ||
	       errnum == ENAMETOOLONG;
}

bool file_is_absent(const char *path)
{
	return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) < 0 &&
	       file_is_unreachable(errno);
}
