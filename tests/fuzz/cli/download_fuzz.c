/* Any input, as a session's folder, gives only the caller's plain files, folders and symlinks. */
#include <ftw.h>

#include "cli/full/parts.h"
#include "tests/fuzz/private_root.h"

#define PIECE 700

static bool found_forbidden;

struct input {
	const char *data;
	size_t left;
};

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	private_root_make();
	return 0;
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
	AUTO_FREE char *copy = repair_checksums(data, size);
	struct input input = { copy, size };
	struct tree_stream stream = { .read = read_piece, .context = &input };
	struct error err = { 0 };

	private_root_enter();
	int outcome = tree_unpack(jail_fd, "tree", &stream, &err);
	int erased = nftw("/tree", check_and_remove, 16, FTW_DEPTH | FTW_PHYS);
	private_root_leave();

	REQUIRE(outcome < 0 ? err.message[0] != '\0' : erased == 0 && input.left == 0);
	REQUIRE(!found_forbidden);
	return 0;
}
