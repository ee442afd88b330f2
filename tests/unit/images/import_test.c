/* The store and its imports, with the real session-unpack, one turn of the event loop at a time. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <archive.h>
#include <archive_entry.h>
#include <cmocka.h>
#include <ctype.h>
#include <openssl/sha.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/base/text.h"
#include "tests/unit/images/upload.h"

/* One file, larger than the socket to the unpacker holds. Its parents are implied. */
#define FILE_PATH "etc/deep/file"
#define FILE_SIZE ((size_t)3 << 20)

static char archive[FILE_SIZE + 20480];
static size_t archive_size;
static char digest[IMAGE_DIGEST_SIZE];

static void begin(struct upload *upload)
{
	upload_begin(upload, archive, archive_size);
}

static struct upload run_import(struct image_import_options options)
{
	struct upload upload = { .options = options };

	begin(&upload);
	while (!upload.results)
		turn();
	assert_int_equal(scratch_count(WORK), 0);
	return upload;
}

static void import_plainly(void)
{
	assert_false(run_import((struct image_import_options){ 0 }).failed);
}

static bool has_tree(void)
{
	struct error err;
	struct stat info;
	AUTO_CLOSE int fd = image_store_open_tree(store, digest, &err);

	if (fd < 0) {
		assert_int_equal(err.code, ERROR_IMAGE_NOT_FOUND);
		return false;
	}
	assert_return_code(fstatat(fd, FILE_PATH, &info, 0), errno);
	assert_int_equal(info.st_size, FILE_SIZE);
	return true;
}

static void racing_imports_share_one_tree(void **state)
{
	struct upload uploads[4] = { 0 };

	open_store();
	for (size_t i = 0; i < COUNT_OF(uploads); i++)
		begin(&uploads[i]);
	settle();
	for (size_t i = 0; i < COUNT_OF(uploads); i++) {
		assert_int_equal(uploads[i].results, 1);
		assert_string_equal(uploads[i].digest, digest);
		assert_int_equal(uploads[i].bytes, FILE_SIZE);
		assert_int_equal(uploads[i].entries, 1);
	}
	assert_true(has_tree());
	assert_int_equal(scratch_count(TREES), 1);
}

/* Cancels after no turn of the loop, then one, and so on, until an import gets through. */
static void cancel_at_every_turn(bool stored)
{
	for (unsigned turns = 0;; turns++) {
		struct upload upload = { 0 };

		begin(&upload);
		for (unsigned i = 0; i < turns && !upload.results; i++)
			turn();
		if (upload.results) {
			assert_false(upload.failed);
			return;
		}
		assert_int_equal(has_tree(), stored);
		image_import_cancel(upload.import);
		settle();
		assert_int_equal(upload.results, 0);
		assert_int_equal(scratch_count(TREES), stored);
	}
}

static void cancelling_leaves_the_store_as_it_was(void **state)
{
	open_store();
	cancel_at_every_turn(false);
	cancel_at_every_turn(true);
}

static void cancelling_a_rival_keeps_the_tree(void **state)
{
	struct upload first = { 0 }, second = { 0 };

	open_store();
	begin(&first);
	begin(&second);
	while (scratch_count(TREES) == 0)
		turn();
	image_import_cancel(first.import);
	settle();
	assert_int_equal(second.results, 1);
	assert_true(has_tree());
}

static void those_who_wait_get_through_whenever_the_first_is_cancelled(void **state)
{
	struct error err;

	open_store();
	for (unsigned turns = 0, got_through = 0; !got_through; turns++) {
		struct upload uploads[3] = { 0 };

		for (size_t i = 0; i < COUNT_OF(uploads); i++) {
			uploads[i].options.source = "one file";
			begin(&uploads[i]);
		}
		for (unsigned i = 0; i < turns && !uploads[0].results; i++)
			turn();
		got_through = uploads[0].results;
		if (!got_through)
			image_import_cancel(uploads[0].import);
		settle();
		assert_string_equal(uploads[1].digest, digest);
		assert_string_equal(uploads[2].digest, digest);
		assert_true(has_tree());
		assert_int_equal(image_store_remove(store, digest, &err), 0);
	}
}

static void a_removal_does_not_undo_a_finishing_import(void **state)
{
	struct upload upload = { 0 };
	struct error err;

	open_store();
	import_plainly();
	for (begin(&upload); !upload.results; turn()) {
		assert_int_equal(image_store_remove(store, digest, &err), 0);
		assert_false(has_tree());
	}
	settle();
	assert_false(upload.failed);
	assert_true(has_tree());
}

static void digests_and_limits_are_enforced(void **state)
{
	char wrong[IMAGE_DIGEST_SIZE], pasted[IMAGE_DIGEST_SIZE + 4];

	memcpy(wrong, digest, sizeof(wrong));
	wrong[10] = wrong[10] == '0' ? '1' : '0';
	snprintf(pasted, sizeof(pasted), " %s\r\n", digest);
	for (char *c = pasted; *c; c++)
		*c = toupper(*c);

	const struct {
		struct image_import_options options;
		const char *refusal;
	} rows[] = {
		{ { .expected_digest = wrong }, "not the expected" },
		{ { .max_bytes = FILE_SIZE - 1 }, "more than the limit" },
		{ { .max_entries = 2 }, "limit of 2 entries" },
		{ { .max_bytes = FILE_SIZE, .max_entries = 3, .expected_digest = pasted }, NULL },
	};

	open_store();
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct upload upload = run_import(rows[i].options);

		if (rows[i].refusal && !strstr(upload.error.message, rows[i].refusal))
			fail_msg("expected \"%s\", got \"%s\"", rows[i].refusal,
				 upload.error.message);
		assert_int_equal(has_tree(), !rows[i].refusal);
	}
}

static bool keep(void *context, const char *candidate)
{
	return strcmp(candidate, context) == 0;
}

static void sweeping_and_reopening_clear_what_is_unwanted(void **state)
{
	struct error err;

	open_store();
	import_plainly();
	image_store_sweep(store, keep, digest);
	assert_true(has_tree());
	assert_int_equal(image_store_remove(store, "sha256:../work", &err), -1);
	image_store_sweep(store, keep, (char[]){ "" });
	assert_false(has_tree());
	image_store_close(take_ptr(&store));
	assert_int_equal(scratch_count(WORK), 0);

	assert_return_code(mkdirat(scratch_fd, WORK "/left", 0700), errno);
	assert_return_code(mkdirat(scratch_fd, WORK "/left/over", 0700), errno);
	open_store();
	settle();
}

static void a_later_layout_is_refused(void **state)
{
	struct error err;

	assert_return_code(mkdirat(scratch_fd, "images", 0700), errno);
	assert_return_code(mkdirat(scratch_fd, "images/v2", 0700), errno);
	assert_null(image_store_open(base, scratch_fd, SCRATCH_FIRST_ID, &err));
	assert_non_null(strstr(err.message, "layout v2"));
	assert_int_equal(scratch_count("images"), 1);
}

static void make_archive(void)
{
	static char contents[FILE_SIZE];
	unsigned char sum[SHA256_DIGEST_LENGTH];
	struct archive *writer = archive_write_new();
	struct archive_entry *entry = archive_entry_new();

	memset(contents, 'x', sizeof(contents));
	archive_entry_set_pathname(entry, FILE_PATH);
	archive_entry_set_mode(entry, S_IFREG | 0644);
	archive_entry_set_size(entry, FILE_SIZE);
	archive_write_set_format_ustar(writer);
	archive_write_open_memory(writer, archive, sizeof(archive), &archive_size);
	archive_write_header(writer, entry);
	archive_write_data(writer, contents, sizeof(contents));
	archive_write_free(writer);
	archive_entry_free(entry);
	SHA256((unsigned char *)archive, archive_size, sum);
	text_hex(stpcpy(digest, "sha256:"), sum, sizeof(sum));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(racing_imports_share_one_tree),
		STORE_TEST(cancelling_leaves_the_store_as_it_was),
		STORE_TEST(cancelling_a_rival_keeps_the_tree),
		STORE_TEST(those_who_wait_get_through_whenever_the_first_is_cancelled),
		STORE_TEST(a_removal_does_not_undo_a_finishing_import),
		STORE_TEST(digests_and_limits_are_enforced),
		STORE_TEST(sweeping_and_reopening_clear_what_is_unwanted),
		STORE_TEST(a_later_layout_is_refused),
	};

	make_archive();
	base = event_base_new();

	int failures = cmocka_run_group_tests(tests, link_unpacker, NULL);
	event_base_free(base);
	return failures;
}
