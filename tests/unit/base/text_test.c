#include "runtime/base/text.h"
#include "tests/unit/claims.h"

#define FFFD "\xef\xbf\xbd"

static void escaping_leaves_one_printable_line(void **state)
{
	static const struct row {
		const char *claim, *in;
		size_t length, size;
		const char *out;
	} rows[] = {
		{ "text stays", BYTES("\u00e9 \u65e5 \U0001f600"), 64, "\u00e9 \u65e5 \U0001f600" },
		{ "control characters", BYTES("\0\r\n\x1b[\x7f"), 64,
		  "\\x00\\x0d\\x0a\\x1b[\\x7f" },
		{ "C1 controls", BYTES("\xc2\x9b"), 64, "\\xc2\\x9b" },
		{ "a line separator", BYTES("\xe2\x80\xa8"), 64, "\\xe2\\x80\\xa8" },
		{ "direction overrides", BYTES("\xe2\x80\xae\xe2\x80\xac"), 64,
		  "\\xe2\\x80\\xae\\xe2\\x80\\xac" },
		{ "a BOM", BYTES("\xef\xbb\xbf"), 64, "\\xef\\xbb\\xbf" },
		{ "Latin-1", BYTES("caf\xe9"), 64, "caf\\xe9" },
		{ "an exact fit", BYTES("1234567"), 8, "1234567" },
		{ "one byte more", BYTES("12345678"), 8, "1234..." },
		{ "no character is cut", BYTES("123\u00e9678"), 8, "123..." },
		{ "no escape is cut", BYTES("1\n678"), 8, "1..." },
		{ "the least room", BYTES("1234"), 4, "..." },
	};

	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		AUTO_FREE char *out = malloc(row->size);

		assert_same(row->claim, text_escape(out, row->size, row->in, row->length),
			    row->out);
	}
}

static void only_bad_bytes_are_repaired(void **state)
{
	static const struct row {
		const char *claim, *in, *out;
	} rows[] = {
		{ "the last character", "\xf4\x8f\xbf\xbf", "\xf4\x8f\xbf\xbf" },
		{ "past it", "\xf4\x90\x80\x80", FFFD FFFD FFFD FFFD },
		{ "an overlong slash", "\xc0\xaf", FFFD FFFD },
		{ "a longer one", "\xe0\x80\xaf", FFFD FFFD FFFD },
		{ "a surrogate", "\xed\xa0\x80", FFFD FFFD FFFD },
		{ "a cut character", "\xe2\x82z", FFFD FFFD "z" },
	};

	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		char out[32] = "";

		text_repair_utf8(out, row->in, strlen(row->in));
		assert_same(row->claim, out, row->out);
		assert_claim(row->claim,
			     text_is_utf8(row->in, strlen(row->in)) == (strcmp(row->in, out) == 0));
	}
}

static void a_stream_is_repaired_alike_wherever_it_is_split(void **state)
{
	static const char *const pieces[] = { "a",    "\u00e9", "\u20ac",   "\U0001f600",
					      "\x80", "\xe2",   "\xf0\x9f", "\xff" };

	for (int round = 0; round < 2000; round++) {
		char in[33], whole[96], parts[96], *end = in;

		for (int i = 0; i < 8; i++)
			end = stpcpy(end, PICK(pieces));

		size_t length = end - in, cut = pick(length + 1);
		size_t expected = text_repair_utf8(whole, in, length);

		cut -= text_partial_utf8(in, cut);
		size_t used = text_repair_utf8(parts, in, cut);
		used += text_repair_utf8(parts + used, in + cut, length - cut);
		assert_int_equal(used, expected);
		assert_memory_equal(parts, whole, used);
	}
	assert_int_equal(text_partial_utf8(BYTES("\u20ac")), 0);
}

static void copies_digits_and_distances(void **state)
{
	char out[5];

	assert_true(text_copy(out, sizeof(out), "1234"));
	assert_false(text_copy(out, sizeof(out), "abcde"));
	assert_string_equal(out, "abcd");
	text_hex(out, BYTES("\x0a\xf0"));
	assert_string_equal(out, "0af0");
	assert_int_equal(text_distance("kitten", "sitting"), 3);
	assert_int_equal(text_distance("Allow", "aLLOW"), 0);
	assert_int_equal(text_distance("", "deny"), 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(escaping_leaves_one_printable_line),
		cmocka_unit_test(only_bad_bytes_are_repaired),
		cmocka_unit_test(a_stream_is_repaired_alike_wherever_it_is_split),
		cmocka_unit_test(copies_digits_and_distances),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
