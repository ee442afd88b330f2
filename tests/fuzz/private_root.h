/*
 * A private tmpfs to be the root directory while an input is unpacked, so that even a broken
 * unpacker touches nothing of the host's. A neighbour of the trees shows whether an entry got out.
 * It needs root.
 */
#pragma once

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "tests/fuzz/target.h"

#define BLOCK 512
#define CHECKSUM_OFFSET 148
#define MAGIC_OFFSET 257

void __asan_on_error(void);
void __ubsan_on_report(void);

static int host_root_fd = -1, host_cwd_fd, jail_fd;
static struct stat neighbour;

static inline void change_root(int root_fd, int cwd_fd)
{
	REQUIRE(fchdir(root_fd) == 0 && chroot(".") == 0 && fchdir(cwd_fd) == 0);
}

/* A report needs the symbolizer, and the fuzzer has to save the input. */
void __asan_on_error(void)
{
	if (host_root_fd >= 0)
		change_root(host_root_fd, host_cwd_fd);
}

void __ubsan_on_report(void)
{
	__asan_on_error();
}

static inline void private_root_make(void)
{
	AUTO_CLOSE int context = fsopen("tmpfs", 0);

	REQUIRE(context >= 0 && fsconfig(context, FSCONFIG_SET_STRING, "size", "16m", 0) == 0 &&
		fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0);
	jail_fd = fsmount(context, 0, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC);
	host_root_fd = open("/", O_PATH);
	host_cwd_fd = open(".", O_PATH);
	REQUIRE(mknodat(jail_fd, "x", S_IFREG | 0600, 0) == 0 &&
		fstatat(jail_fd, "x", &neighbour, 0) == 0);
}

static inline void private_root_enter(void)
{
	change_root(jail_fd, jail_fd);
}

/* The target has deleted its trees. Nothing else may be new or changed. */
static inline void private_root_leave(void)
{
	change_root(host_root_fd, host_cwd_fd);
	umask(022);

	AUTO_DIR DIR *jail = file_list_at(jail_fd, ".");
	struct stat now;

	REQUIRE(jail && file_next_entry(jail) && !file_next_entry(jail));
	REQUIRE(fstatat(jail_fd, "x", &now, AT_SYMLINK_NOFOLLOW) == 0 &&
		now.st_ino == neighbour.st_ino &&
		memcmp(&now.st_ctim, &neighbour.st_ctim, sizeof(now.st_ctim)) == 0);
}

/* Returns a copy with valid tar headers: mutations would hardly ever get past a checksum. */
static inline char *repair_checksums(const uint8_t *data, size_t size)
{
	char *copy = malloc(size + 1);

	REQUIRE(copy);
	memcpy(copy, data, size);
	for (char *block = copy; block + BLOCK <= copy + size; block += BLOCK) {
		unsigned sum = 0;

		if (memcmp(block + MAGIC_OFFSET, "ustar", 5) != 0)
			continue;
		memset(block + CHECKSUM_OFFSET, ' ', 8);
		for (size_t i = 0; i < BLOCK; i++)
			sum += (unsigned char)block[i];
		snprintf(block + CHECKSUM_OFFSET, 7, "%06o", sum & 0777777);
	}
	return copy;
}
