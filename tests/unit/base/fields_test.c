#include "runtime/base/fields.h"
#include "tests/unit/base/quoted_json.h"

struct record {
	const char *text;
	bool flag;
	uint64_t count, size;
	int64_t time;
	json_t *words, *object;
};

static const struct field fields[] = {
	{ "text", field_string, offsetof(struct record, text) },
	{ "flag", field_bool, offsetof(struct record, flag) },
	{ "count", field_count, offsetof(struct record, count) },
	{ "size", field_size, offsetof(struct record, size) },
	{ "time", field_duration, offsetof(struct record, time) },
	{ "words", field_strings, offsetof(struct record, words) },
	{ "object", field_object, offsetof(struct record, object) },
	{ 0 },
};

static void each_kind_is_stored_and_null_is_absent(void **state)
{
	AUTO_JSON json_t *first =
		quoted_json("{'text': 'a', 'flag': true, 'count': 7, 'size': '2K',"
			    " 'time': 0.3, 'words': ['b'], 'object': {}}");
	AUTO_JSON json_t *second = quoted_json("{'text': null, 'size': 5, 'time': '1m'}");
	struct record record = { 0 };
	struct error err;

	assert_int_equal(fields_read(first, fields, &record, &err), 0);
	assert_true(record.flag && record.count == 7 && record.size == 2048 && record.time == 300);
	assert_ptr_equal(record.words, json_object_get(first, "words"));
	assert_ptr_equal(record.object, json_object_get(first, "object"));

	assert_int_equal(fields_read(second, fields, &record, &err), 0);
	assert_true(record.count == 7 && record.size == 5 && record.time == 60000);
	assert_string_equal(record.text, "a");
}

static void nothing_is_coerced(void **state)
{
	static const struct row {
		const char *document, *explanation;
	} rows[] = {
		{ "7", "expected an object, not a number" },
		{ "{'Count': 1}", "unknown key \"Count\"; the nearest valid key is \"count\"" },
		{ "{'word': null}", "nearest valid key is \"words\"" },
		{ "{'text': 1}", "text: expected a string, not a number" },
		{ "{'text': 'a\\u0000b'}", "text: the text holds a NUL" },
		{ "{'flag': 'false'}", "expected true or false, not a string" },
		{ "{'count': '1'}", "expected a whole number, not a string" },
		{ "{'count': -1}", "not -1" },
		{ "{'count': 1.5}", "not 1.5" },
		{ "{'size': true}", "expected a size" },
		{ "{'size': '1K\\u0000x'}", "NUL" },
		{ "{'time': -1}", "not a duration" },
		{ "{'time': 1e300}", "not a duration" },
		{ "{'time': []}", "expected a duration" },
		{ "{'words': 'a'}", "expected a list of strings" },
		{ "{'words': ['a', null]}", "words: item 2: expected a string, not null" },
		{ "{'object': []}", "expected an object, not a list" },
	};

	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		AUTO_JSON json_t *document = quoted_json(row->document);
		struct record record;
		struct error err;

		assert_claim(row->document, fields_read(document, fields, &record, &err) < 0);
		assert_claim(row->document, err.code == ERROR_INVALID);
		assert_error(row->document, &err, row->explanation);
	}
}

static void a_document_is_one_unambiguous_object(void **state)
{
	static const struct row {
		const char *text, *explanation;
	} rows[] = {
		{ "\xef\xbb\xbf{\r\n}\r\n", NULL },    { "", "invalid JSON" },
		{ "[]", "expected a JSON object" },    { "{} {}", "invalid JSON" },
		{ "{\"a\": 1,\n\"a\": 2}", "line 2" }, { "{\"a\\u0000b\": 1}", "NUL" },
		{ "{\"a\": \"\xe9\"}", "0xe9" },
	};
	static char deep[100000];
	struct error err;

	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		AUTO_JSON json_t *document = json_parse_object(row->text, strlen(row->text), &err);

		assert_claim(row->text, !document == !!row->explanation);
		if (row->explanation)
			assert_error(row->text, &err, row->explanation);
	}
	assert_null(json_parse_object(memset(deep, '[', sizeof(deep)), sizeof(deep), &err));
	assert_error("deep nesting", &err, "depth");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_kind_is_stored_and_null_is_absent),
		cmocka_unit_test(nothing_is_coerced),
		cmocka_unit_test(a_document_is_one_unambiguous_object),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
