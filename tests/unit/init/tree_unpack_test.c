#include "runtime/init/tree_unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/param.h>

#include "runtime/base/file.h"
#include "runtime/init/draft.h"
#include "runtime/init/tree_erase.h"
#include "tests/unit/claims.h"

#define BLOCK 512

static char whole[16 * BLOCK];
static size_t length, given;

static ssize_t in_random_pieces(void *data, size_t size, struct error *err)
{
	size_t piece = 1 + pick(2 * BLOCK);

	piece = MIN(piece, length - given);
	memcpy(data, whole + given, piece);
	given += piece;
	return piece;
}

/* Two files, the first with a name that needs a header of its own. Returns the archive's size. */
static size_t make_archive(const char *format)
{
	struct archive *archive = archive_write_new();
	struct archive_entry *entry = archive_entry_new();
	char name[200];
	size_t size;

	archive_write_set_format_by_name(archive, format);
	archive_write_set_bytes_in_last_block(archive, 1);
	archive_write_open_memory(archive, whole, sizeof(whole), &size);
	snprintf(name, sizeof(name), "%0150d", 0);
	for (int i = 0; i < 2; i++) {
		archive_entry_set_pathname(entry, i ? "last" : name);
		archive_entry_set_mode(entry, AE_IFREG | 0644);
		archive_entry_set_size(entry, 4);
		assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
		archive_write_data(archive, "text", 4);
	}
	archive_entry_free(entry);
	archive_write_free(archive);
	return size;
}

static void only_an_archive_with_its_end_marker_is_accepted(void **state)
{
	static const char *const formats[] = { "gnutar", "paxr" };
	char folder[] = "/tmp/unpack-XXXXXX", text[8];
	AUTO_CLOSE int fd = open(mkdtemp(folder) ? folder : "", O_PATH | O_DIRECTORY);
	struct error err;

	assert_true(fd >= 0);
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		size_t size = make_archive(formats[i]);

		for (length = 0; length <= size; length += BLOCK / 8) {
			given = 0;
			if (tree_unpack(in_random_pieces, fd, &err) == 0) {
				assert_true(length >= size - BLOCK);
				assert_int_equal(
					file_read_at(fd, DRAFT_TOP "/last", text, sizeof(text)), 4);
			} else {
				assert_true(length < size);
				assert_int_equal(err.errnum, EINVAL);
			}
			assert_int_equal(tree_erase(fd, DRAFT_TOP, ERASE_OWN, &err), 0);
		}
	}
	assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_an_archive_with_its_end_marker_is_accepted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
