/*
 * Unpacks each input as a session's folder. The root directory is then a private tmpfs, so that
 * even a broken unpacker touches nothing of the host's, and a neighbour shows what got out.
 */
#include <fcntl.h>
#include <ftw.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "cli/full/parts.h"
#include "runtime/base/file.h"
#include "tests/fuzz/target.h"

#define BLOCK 512
#define CHECKSUM_OFFSET 148
#define PIECE 700

static int host_root_fd, host_cwd_fd, jail_fd;
static struct stat neighbour;
static bool found_forbidden;

struct input {
	const char *data;
	size_t left;
};

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	AUTO_CLOSE int context = fsopen("tmpfs", 0);

	REQUIRE(context >= 0 && fsconfig(context, FSCONFIG_SET_STRING, "size", "16m", 0) == 0 &&
		fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0);
	jail_fd = fsmount(context, 0, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC);
	host_root_fd = open("/", O_PATH);
	host_cwd_fd = open(".", O_PATH);
	REQUIRE(mknodat(jail_fd, "x", S_IFREG | 0600, 0) == 0 &&
		fstatat(jail_fd, "x", &neighbour, 0) == 0);
	return 0;
}

static void change_root(int root_fd, int cwd_fd)
{
	REQUIRE(fchdir(root_fd) == 0 && chroot(".") == 0 && fchdir(cwd_fd) == 0);
}

/* Mutations would hardly ever get past a header's checksum. */
static void repair_checksums(char *data, size_t size)
{
	for (char *block = data; block + BLOCK <= data + size; block += BLOCK) {
		unsigned sum = 0;

		if (!memmem(block, BLOCK, "ustar", 5))
			continue;
		memset(block + CHECKSUM_OFFSET, ' ', 8);
		for (size_t i = 0; i < BLOCK; i++)
			sum += (unsigned char)block[i];
		snprintf(block + CHECKSUM_OFFSET, 7, "%06o", sum & 0777777);
	}
}

static ssize_t read_piece(void *context, const void **data, struct error *err)
{
	struct input *input = context;
	size_t length = input->left < PIECE ? input->left : PIECE;

	*data = input->data;
	input->data += length;
	input->left -= length;
	return length;
}

static int check_and_remove(const char *path, const struct stat *status, int kind, struct FTW *at)
{
	mode_t mode = status->st_mode;

	found_forbidden |= (mode & (S_ISUID | S_ISGID)) || status->st_uid != getuid() ||
			   !(S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode));
	return remove(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *copy = malloc(size + 1);
	struct input input = { copy, size };
	struct tree_stream stream = { .read = read_piece, .context = &input };
	struct error err = { 0 };
	struct stat now;

	REQUIRE(copy);
	memcpy(copy, data, size);
	repair_checksums(copy, size);

	change_root(jail_fd, jail_fd);
	int outcome = tree_unpack(jail_fd, "tree", &stream, &err);
	int erased = nftw("/tree", check_and_remove, 16, FTW_DEPTH | FTW_PHYS);
	change_root(host_root_fd, host_cwd_fd);

	AUTO_DIR DIR *dir = file_list_at(jail_fd, ".");
	REQUIRE(outcome < 0 ? err.message[0] != '\0' : erased == 0 && input.left == 0);
	REQUIRE(!found_forbidden && dir && file_next_entry(dir) && !file_next_entry(dir));
	REQUIRE(fstatat(jail_fd, "x", &now, AT_SYMLINK_NOFOLLOW) == 0 &&
		memcmp(&now.st_ctim, &neighbour.st_ctim, sizeof(now.st_ctim)) == 0);
	return 0;
}
