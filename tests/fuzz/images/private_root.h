/*
 * A private tmpfs to be the root directory while an input is unpacked, so that even a broken
 * unpacker touches nothing of the host's. A neighbour of the trees shows whether an entry got out.
 */
#pragma once

#include <fcntl.h>
#include <jansson.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "images/digest.h"
#include "images/unpack/erase.h"
#include "runtime/base/file.h"
#include "tests/fuzz/target.h"

#define BLOCK 512
#define CHECKSUM_OFFSET 148
#define MAGIC_OFFSET 257

void __asan_on_error(void);
void __ubsan_on_report(void);

static int host_root_fd = -1, host_cwd_fd, jail_fd;
static struct stat neighbour;

static inline void require(bool holds, const char *what)
{
	if (holds)
		return;
	perror(what);
	abort();
}

static inline void change_root(int root_fd, int cwd_fd)
{
	require(fchdir(root_fd) == 0 && chroot(".") == 0 && fchdir(cwd_fd) == 0, "chroot");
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

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	AUTO_CLOSE int context = fsopen("tmpfs", 0);

	require(context >= 0 && fsconfig(context, FSCONFIG_SET_STRING, "size", "16m", 0) == 0 &&
			fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0,
		"this target needs root, for a private tmpfs");
	jail_fd = fsmount(context, 0, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC);
	json_object_seed(1);
	require(digest_of("", 0, (char[IMAGE_DIGEST_SIZE]){ 0 }, &(struct error){ 0 }) == 0,
		"OpenSSL");
	host_root_fd = open("/", O_PATH);
	host_cwd_fd = open(".", O_PATH);
	require(mknodat(jail_fd, "x", S_IFREG | 0600, 0) == 0 &&
			fstatat(jail_fd, "x", &neighbour, 0) == 0,
		"neighbour");
	return 0;
}

/* Mutations would hardly ever get past a header's checksum. */
static inline void repair_checksums(char *data, size_t size)
{
	for (char *block = data; block + BLOCK <= data + size; block += BLOCK) {
		unsigned sum = 0;

		if (memcmp(block + MAGIC_OFFSET, "ustar", 5) != 0)
			continue;
		memset(block + CHECKSUM_OFFSET, ' ', 8);
		for (size_t i = 0; i < BLOCK; i++)
			sum += (unsigned char)block[i];
		snprintf(block + CHECKSUM_OFFSET, 7, "%06o", sum & 0777777);
	}
}

static inline void check_nothing_got_out(void)
{
	struct stat now;
	AUTO_DIR DIR *dir = file_list_at(jail_fd, ".");

	require(dir && file_next_entry(dir) && !file_next_entry(dir), "an entry left the tree");
	require(fstatat(jail_fd, "x", &now, AT_SYMLINK_NOFOLLOW) == 0 &&
			now.st_ino == neighbour.st_ino &&
			memcmp(&now.st_ctim, &neighbour.st_ctim, sizeof(now.st_ctim)) == 0,
		"the neighbour changed");
}

/* Returns the input as a file, with its headers made valid. */
static inline int archive_from(const uint8_t *data, size_t size)
{
	AUTO_FREE char *copy = malloc(size + 1);
	int fd = memfd_create("archive", 0);

	require(copy, "malloc");
	memcpy(copy, data, size);
	repair_checksums(copy, size);
	require(pwrite(fd, copy, size, 0) == (ssize_t)size, "memfd");
	return fd;
}

static inline void enter_root(void)
{
	change_root(jail_fd, jail_fd);
}

/* Deletes the directories that the target may have made, and requires that nothing else is new. */
static inline void leave_root(const char *const *made)
{
	int erased = 0;

	for (; *made; made++)
		erased |= erase_at(jail_fd, *made);
	change_root(host_root_fd, host_cwd_fd);
	umask(022);
	require(erased == 0, "a tree cannot be erased");
	check_nothing_got_out();
}
