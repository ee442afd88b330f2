#include "runtime/manager/file_reply.h"

#include <sys/stat.h>

#include "runtime/init/builtin_protocol.h"
#include "runtime/init/protocol.h"
#include "tests/unit/claims.h"

struct records {
	char bytes[4096];
	size_t length;
};

static void add(struct records *records, struct builtin_record record, const char *name,
		const char *target)
{
	char *end = records->bytes + records->length;

	record.name_length = strlen(name);
	record.target_length = strlen(target);
	end = stpcpy(stpcpy(mempcpy(end, &record, sizeof(record)), name), target);
	records->length = end - records->bytes;
}

static void an_entry_keeps_its_bytes_and_a_valid_time(void **state)
{
	struct records records = { 0 };
	struct error err;

	add(&records,
	    (struct builtin_record){ .size = 1, .mtime_ms = INT64_MAX, .mode = S_IFLNK | 0777 },
	    "caf\xe9", "\xff");

	AUTO_JSON json_t *entry = file_reply_entry(records.bytes, records.length, &err);
	AUTO_FREE char *text = json_dumps(entry, JSON_COMPACT | JSON_ENSURE_ASCII);
	assert_string_equal(text,
			    "{\"name\":\"caf\\uFFFD\",\"type\":\"symlink\",\"size\":1,"
			    "\"mode\":\"0777\",\"uid\":0,\"gid\":0,"
			    "\"mtime\":\"9999-12-31T23:59:59.999Z\",\"name_base64\":\"Y2Fm6Q==\","
			    "\"target\":\"\\uFFFD\",\"target_base64\":\"/w==\"}");
	for (size_t length = 0; length <= records.length + 1; length++)
		if (length != records.length)
			assert_null(file_reply_entry(records.bytes, length, &err));
}

static void a_list_is_checked(void **state)
{
	static const struct {
		const char *claim;
		const char *names[4];
		const char *next_page; /* "" for none; NULL if it is refused */
	} rows[] = {
		{ "an empty folder", { NULL }, "" },
		{ "the last page", { "a", "..." }, "" },
		{ "a page goes on from its last name", { "a", "b\xff", "" }, "62ff" },
		{ "no more entries than were asked for", { "a", "b", "c" }, NULL },
		{ "a page that goes on has an entry", { "" }, NULL },
		{ "nothing follows a page's end", { "a", "", "b" }, NULL },
		{ "a name has no slash", { "a/b" }, NULL },
		{ "a name is not the parent", { ".." }, NULL },
		{ "a name is not the folder", { "." }, NULL },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct records records = { 0 };
		struct error err;

		for (const char *const *name = rows[i].names; *name; name++)
			add(&records, (struct builtin_record){ .mode = S_IFREG }, *name, "");

		AUTO_JSON json_t *list = file_reply_list(records.bytes, records.length, 2, &err);
		assert_claim(rows[i].claim, !list == !rows[i].next_page);
		if (list)
			assert_same(rows[i].claim, json_text(list, "next_page", ""),
				    rows[i].next_page);
	}
}

static void a_cursor_is_a_name_in_hexadecimal(void **state)
{
	static const char *const bad[] = { "", "6", "6g", "6100", "61 " };
	char name[NAME_MAX + 1], longest[2 * NAME_MAX + 3] = "";
	struct error err;

	assert_int_equal(file_reply_read_cursor("62ff", name, &err), 0);
	assert_string_equal(name, "b\xff");
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_claim(bad[i], file_reply_read_cursor(bad[i], name, &err) < 0);
	memset(longest, '6', 2 * NAME_MAX);
	assert_int_equal(file_reply_read_cursor(longest, name, &err), 0);
	memset(longest, '6', 2 * NAME_MAX + 2);
	assert_int_equal(file_reply_read_cursor(longest, name, &err), -1);
}

static void a_failure_gets_our_status_and_printable_text(void **state)
{
	static const struct {
		int errnum, status;
	} rows[] = { { ENOENT, 404 }, { EROFS, 403 },  { EISDIR, 409 },
		     { ENOSPC, 507 }, { ENOSYS, 422 }, { -1, 500 } };
	struct error err;

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct exec_failure failure = { .errnum = rows[i].errnum };

		memset(failure.message, '\033', sizeof(failure.message));
		assert_int_equal(file_reply_failure((char *)&failure, sizeof(failure), &err), -1);
		assert_int_equal(error_http_status(err.code), rows[i].status);
		assert_null(strchr(err.message, '\033'));
	}
	file_reply_failure(BYTES("short"), &err);
	assert_error("a failure has one size", &err, "makes no sense");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_entry_keeps_its_bytes_and_a_valid_time),
		cmocka_unit_test(a_list_is_checked),
		cmocka_unit_test(a_cursor_is_a_name_in_hexadecimal),
		cmocka_unit_test(a_failure_gets_our_status_and_printable_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
