/* Whole reads and writes. These set errno, as the system calls do; callers add the context. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <sys/types.h>

#include "runtime/base/cleanup.h"

#define OPEN_DIRECTORY (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

/* Writes everything, waiting if `fd` is non-blocking. */
MUST_CHECK int file_write_all(int fd, const void *data, size_t length);

/* Reads a short file, such as one in /proc, as a terminated string. Returns its length. */
MUST_CHECK ssize_t file_read_at(int dir_fd, const char *path, char *out, size_t size);

/* Writes `text` to an existing file in one call, as /proc and cgroup files require. */
MUST_CHECK int file_write_at(int dir_fd, const char *path, const char *text);

/* Reads to the end into a terminated buffer that the caller frees. EFBIG past `limit` bytes. */
char *file_slurp(int fd, size_t limit, size_t *length);

MUST_CHECK int file_set_nonblocking(int fd);

/* Opens `path` as if `root_fd` were the root: no link or ".." leads out of it. Adds O_CLOEXEC. */
MUST_CHECK int file_open_in_root(int root_fd, const char *path, int flags, mode_t mode);

/* Lists the directory `path` under `dir_fd`, without following a link in the last component. */
DIR *file_list_at(int dir_fd, const char *path);

/* The next entry other than "." and "..". With NULL, errno is 0 unless the listing broke off. */
struct dirent *file_next_entry(DIR *dir);

/* Whether `errnum` says that a path leads nowhere for this user, and not that a look failed. */
bool file_is_unreachable(int errnum);

/* Whether `path` is known to be unreachable. A link is not followed. */
bool file_is_absent(const char *path);
