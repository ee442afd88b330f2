/*
 * Two devices on one image would be two filesystems that corrupt each other. So a device is given
 * a locked descriptor, which the kernel holds for as long as the device exists, whatever becomes of
 * the manager. Whoever finds the lock taken learns the device's number from a note beside the
 * image.
 */
#include "runtime/sandbox/loop_device.h"

#include <fcntl.h>
#include <linux/loop.h>
#include <stdbool.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "runtime/base/file.h"

#define CONTROL "/dev/loop-control"
#define NOTE "device"

/* A device that is on its way out still has the lock, for as long as its unmount takes. */
#define RETRY_US 5000
#define RETRIES 12000

static int unsupported(struct error *err)
{
	err->code = ERROR_UNSUPPORTED;
	return error_remedy(err, "as root, run `modprobe loop`; in a container, run it privileged "
				 "and with the host's /dev");
}

static int open_control(struct error *err)
{
	int fd = open(CONTROL, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	error_sys(err, "volumes need loop devices: cannot open " CONTROL);
	return unsupported(err);
}

int loop_device_check_host(struct error *err)
{
	AUTO_CLOSE int fd = open_control(err);

	return fd < 0 ? -1 : 0;
}

static int open_number(struct loop_device *device, long number, int flags)
{
	loop_device_close(device);
	snprintf(device->path, sizeof(device->path), "/dev/loop%ld", number);
	device->fd = open(device->path, flags | O_CLOEXEC);
	return device->fd;
}

/* Returns 1 with a device, or 0 if another process took the free one first. */
static int attach(struct loop_device *device, int folder_fd, int image_fd, struct error *err)
{
	struct loop_config config = { .fd = image_fd,
				      .block_size = LOOP_BLOCK_SIZE,
				      .info.lo_flags = LO_FLAGS_AUTOCLEAR };
	AUTO_CLOSE int control_fd = open_control(err);

	if (control_fd < 0)
		return -1;

	int number = ioctl(control_fd, LOOP_CTL_GET_FREE);
	if (number < 0 || open_number(device, number, O_RDWR) < 0) {
		if (errno == ENXIO)
			return 0;
		error_sys(err, "cannot open a free loop device");
		return unsupported(err);
	}

	AUTO_CLOSE int note_fd = openat(folder_fd, NOTE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (note_fd < 0 || dprintf(note_fd, "%10d\n", number) < 0)
		return error_sys(err, "cannot note its loop device");
	if (ioctl(device->fd, LOOP_CONFIGURE, &config) < 0)
		return errno == EBUSY ? 0 : error_sys(err, "cannot set up %s", device->path);

	/* Where the disk allows it, this saves caching every page twice. */
	ioctl(device->fd, LOOP_SET_DIRECT_IO, 1UL);
	return 1;
}

/* While it is open, the device cannot be freed or given another file. */
static bool rejoin(struct loop_device *device, int folder_fd, const struct stat *image)
{
	struct loop_info64 info;
	char note[16];

	return file_read_at(folder_fd, NOTE, note, sizeof(note)) > 0 &&
	       open_number(device, strtol(note, NULL, 10), O_RDONLY) >= 0 &&
	       ioctl(device->fd, LOOP_GET_STATUS64, &info) == 0 &&
	       info.lo_device == image->st_dev && info.lo_inode == image->st_ino;
}

int loop_device_open(struct loop_device *device, int folder_fd, const char *name, struct error *err)
{
	AUTO_CLOSE int image_fd = openat(folder_fd, name, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	struct stat image;

	if (image_fd < 0 || fstat(image_fd, &image) < 0)
		return error_sys(err, "cannot open its image");
	for (int i = 0; i < RETRIES; i++) {
		int outcome = flock(image_fd, LOCK_EX | LOCK_NB) == 0
				      ? attach(device, folder_fd, image_fd, err)
				      : rejoin(device, folder_fd, &image);

		if (outcome != 0)
			return outcome < 0 ? -1 : 0;
		loop_device_close(device);
		usleep(RETRY_US);
	}
	error_set(err, ERROR_CONFLICT, "its image is locked by another process");
	return error_remedy(err, "try again once that has finished");
}
