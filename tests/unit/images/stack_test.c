/* One layer on a stored image, as builds and snapshots add it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <archive.h>
#include <archive_entry.h>
#include <cmocka.h>
#include <sys/stat.h>

#include "images/config.h"
#include "images/export.h"
#include "images/unpack/protocol.h"
#include "tests/unit/images/upload.h"

struct tarball {
	char data[65536];
	size_t size;
};

static struct tarball lower, upper;

/* Each file holds its own name. "NAME=TARGET" is a hard link. */
static void make_tarball(struct tarball *out, const char *const *names)
{
	struct archive *writer = archive_write_new();

	archive_write_set_format_ustar(writer);
	archive_write_open_memory(writer, out->data, sizeof(out->data), &out->size);
	for (; *names; names++) {
		struct archive_entry *entry = archive_entry_new();
		AUTO_FREE char *name = strndup(*names, strcspn(*names, "="));
		const char *target = strchr(*names, '=');

		archive_entry_set_pathname(entry, name);
		archive_entry_set_mode(entry, S_IFREG | 0644);
		archive_entry_set_hardlink(entry, target ? target + 1 : NULL);
		archive_entry_set_size(entry, target ? 0 : strlen(name));
		archive_write_header(writer, entry);
		archive_write_data(writer, name, strlen(name));
		archive_entry_free(entry);
	}
	archive_write_free(writer);
}

static json_t *describe(const struct upload *upload)
{
	struct error err;

	return json_pack("{ss ss ss ss s[] s[s] so}", "digest", upload->digest, "tree",
			 upload->tree, "scratch", upload->scratch, "platform", "linux/amd64",
			 "names", "layers", upload->digest, "config",
			 image_config_from_oci(NULL, &err));
}

static struct upload import_lower(void)
{
	struct upload upload = { 0 };

	open_store();
	upload_begin(&upload, lower.data, lower.size);
	settle();
	assert_false(upload.failed);
	return upload;
}

static void begin_upper(struct upload *upload, const struct upload *base_image, const char *scope)
{
	AUTO_JSON json_t *description = describe(base_image);

	*upload = (struct upload){
		.options = { .base = description, .with_scratch = true, .scope = scope }
	};
	upload_begin(upload, upper.data, upper.size);
}

/* All zeros for an absent file. */
static struct stat examine(const char *tree, const char *path)
{
	struct error err;
	struct stat info = { 0 };
	AUTO_CLOSE int fd = image_store_open_tree(store, tree, &err);

	assert_true(fd >= 0);
	fstatat(fd, path, &info, AT_SYMLINK_NOFOLLOW);
	return info;
}

static void a_layer_goes_on_its_base_and_scratch_apart(void **state)
{
	struct upload under = import_lower(), top;

	begin_upper(&top, &under, "ann");
	settle();
	assert_false(top.failed);
	assert_int_equal(examine(top.tree, "kept").st_ino, examine(under.tree, "kept").st_ino);
	assert_int_equal(examine(top.tree, "alias").st_ino, examine(under.tree, "kept").st_ino);
	assert_int_equal(examine(top.tree, "etc/own").st_nlink, 1);
	assert_int_equal(examine(top.tree, "gone").st_mode, 0);
	assert_int_equal(examine(under.tree, "gone").st_size, 4);
	assert_int_equal(examine(top.tree, "tmp").st_mode, 0);
	assert_int_equal(examine(top.scratch, "tmp/b").st_nlink, 2);
	assert_int_equal(examine(top.scratch, "kept").st_mode, 0);
	assert_int_equal(top.bytes, strlen("kept"
					   "etc/own"
					   "new" UNPACK_SCRATCH_PREFIX "tmp/a"));
}

static void an_empty_scratch_is_not_kept(void **state)
{
	struct upload under = import_lower();
	AUTO_JSON json_t *description = describe(&under);
	struct upload top = { .options = { .base = description, .with_scratch = true } };

	upload_begin(&top, lower.data, lower.size);
	settle();
	assert_false(top.failed);
	assert_string_equal(top.scratch, "");
	assert_int_equal(scratch_count(TREES), 2);
}

static void each_scope_has_its_own_tree(void **state)
{
	struct upload under = import_lower(), ann, again, bob;

	begin_upper(&ann, &under, "ann");
	begin_upper(&again, &under, "ann");
	begin_upper(&bob, &under, "bob");
	settle();
	assert_string_equal(ann.digest, bob.digest);
	assert_string_equal(ann.tree, again.tree);
	assert_string_not_equal(ann.tree, bob.tree);
	assert_int_equal(scratch_count(TREES), 5);
}

static void a_base_that_is_removed_meanwhile_is_still_whole(void **state)
{
	struct upload under = import_lower(), top;
	struct error err;

	begin_upper(&top, &under, "ann");
	assert_int_equal(image_store_remove(store, under.tree, &err), 0);
	settle();
	assert_int_equal(examine(top.tree, "kept").st_nlink, 2);
	assert_int_equal(scratch_count(TREES), 2);
}

static void cancelling_at_any_turn_leaves_the_base_as_it_was(void **state)
{
	struct upload under = import_lower(), top;

	for (unsigned turns = 0;; turns++) {
		begin_upper(&top, &under, "ann");
		for (unsigned i = 0; i < turns && !top.results; i++)
			turn();
		if (top.results)
			break;
		image_import_cancel(top.import);
		settle();
		assert_int_equal(scratch_count(TREES), 1);
		assert_int_equal(examine(under.tree, "kept").st_nlink, 1);
	}
	assert_false(top.failed);
}

static void a_file_with_no_links_left_is_copied(void **state)
{
	struct upload under = import_lower(), top;
	struct error err;
	AUTO_CLOSE int fd = image_store_open_tree(store, under.tree, &err);
	char name[16] = "0";
	int links = 0;

	while (links < 70000 && linkat(fd, "kept", scratch_fd, name, 0) == 0)
		snprintf(name, sizeof(name), "%d", ++links);
	if (errno != EMLINK) {
		print_message("this filesystem allows more links than the test makes\n");
		skip();
	}

	/* With none to spare it cannot be held, and with one it cannot be placed. */
	for (int spare = 0; spare < 2; spare++) {
		begin_upper(&top, &under, spare ? "ann" : "bob");
		settle();
		assert_int_equal(examine(top.tree, "kept").st_size, 4);
		assert_int_equal(examine(top.tree, "kept").st_nlink, 2);
		unlinkat(scratch_fd, "0", 0);
	}
}

static bool keep_data(void *context, const void *data, size_t length)
{
	struct tarball *out = context;

	assert_true(length <= sizeof(out->data) - out->size);
	memcpy(out->data + out->size, data, length);
	out->size += length;
	return true;
}

static void expect_success(void *context, const struct error *err)
{
	if (err)
		fail_msg("%s", err->message);
}

static void an_export_has_the_scratch_as_a_layer(void **state)
{
	struct upload under = import_lower(), top, back = { 0 };
	struct tarball out = { 0 };
	struct error err;

	begin_upper(&top, &under, "ann");
	settle();

	AUTO_JSON json_t *image = describe(&top);
	assert_non_null(image_export_begin(
		store, image, &(struct image_export_hooks){ keep_data, expect_success, &out },
		&err));
	settle();
	back.options.platform = "linux/amd64";
	upload_begin(&back, out.data, out.size);
	settle();
	assert_int_equal(examine(back.tree, "tmp/b").st_nlink, 2);
	assert_int_equal(examine(back.tree, "kept").st_nlink, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(a_layer_goes_on_its_base_and_scratch_apart),
		STORE_TEST(an_empty_scratch_is_not_kept),
		STORE_TEST(each_scope_has_its_own_tree),
		STORE_TEST(a_base_that_is_removed_meanwhile_is_still_whole),
		STORE_TEST(cancelling_at_any_turn_leaves_the_base_as_it_was),
		STORE_TEST(a_file_with_no_links_left_is_copied),
		STORE_TEST(an_export_has_the_scratch_as_a_layer),
	};

	make_tarball(&lower, (const char *[]){ "kept", "gone", "etc/own", NULL });
	make_tarball(&upper,
		     (const char *[]){
			     ".wh.gone", "new", "alias=kept", UNPACK_SCRATCH_PREFIX "tmp/a",
			     UNPACK_SCRATCH_PREFIX "tmp/b=" UNPACK_SCRATCH_PREFIX "tmp/a", NULL });
	base = event_base_new();

	int failures = cmocka_run_group_tests(tests, link_unpacker, NULL);
	event_base_free(base);
	return failures;
}
