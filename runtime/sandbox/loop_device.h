/* Loop devices that the kernel frees with their last descriptor or mount. */
#pragma once

#include "runtime/base/error.h"

#define LOOP_BLOCK_SIZE 4096

struct loop_device {
	int fd;
	char path[32];
};

static inline void loop_device_close(struct loop_device *device)
{
	close_fd(&device->fd);
}

MUST_CHECK int loop_device_check_host(struct error *err);

/*
 * Opens the one device that holds the file `name`, attaching one if there is none. The caller has
 * the folder to itself, and may be kept waiting.
 */
MUST_CHECK int loop_device_open(struct loop_device *device, int folder_fd, const char *name,
				struct error *err);
