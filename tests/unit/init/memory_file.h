/* Given bytes as a file that has a descriptor and a path. */
#pragma once

#include <sys/mman.h>

#include "runtime/base/file.h"

#define AUTO_MEMORY_FILE CLEANUP(memory_file_close)

struct memory_file {
	int fd;
	char path[32];
};

static inline struct memory_file memory_file_of(const void *bytes, size_t length)
{
	struct memory_file file = { .fd = memfd_create("test", MFD_CLOEXEC) };

	if (file.fd < 0 || file_write_all(file.fd, bytes, length) < 0)
		abort();
	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	return file;
}

static inline void memory_file_close(struct memory_file *file)
{
	close_fd(&file->fd);
}
