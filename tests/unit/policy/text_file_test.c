#include <iconv.h>

#include "runtime/policy/text_file.h"
#include "tests/unit/claims.h"

/* Returns whether all of it could be read. */
static bool by_iconv(const char *encoding, char *in, size_t length, char *out, size_t room)
{
	iconv_t converter = iconv_open("UTF-8", encoding);

	iconv(converter, &in, &length, &out, &room);
	iconv_close(converter);
	return length == 0;
}

static void wide_text_is_read_as_iconv_reads_it(void **state)
{
	static const uint32_t units[] = { 'a',    0x7f,   0x80,   0x7ff,  0x800,    0xd7ff,  0xd800,
					  0xdbff, 0xdc00, 0xdfff, 0xe000, 0x10ffff, 0x110041 };
	static const char *const encodings[] = { "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE" };

	for (int round = 0; round < 5000; round++) {
		size_t form = pick(COUNT_OF(encodings)), size = form < 2 ? 2 : 4;
		size_t length = size * (2 + pick(4));
		char bytes[32], expected[64] = "";
		struct error err;

		for (size_t at = 0; at < length; at += size) {
			uint32_t unit = at == 0 ? 0xfeff : at == size ? 0x2020 : PICK(units);

			for (size_t i = 0; i < size; i++)
				bytes[at + (form % 2 ? size - 1 - i : i)] = (char)(unit >> 8 * i);
		}
		length -= pick(8) == 0;

		AUTO_FREE char *text = text_file_decode(bytes, length, &err);
		if (by_iconv(encodings[form], bytes + size, length - size, expected,
			     sizeof(expected)))
			assert_same(encodings[form], text ?: err.message, expected);
		else
			assert_holds(encodings[form], text ?: err.message, "line 1: broken UTF-");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(wide_text_is_read_as_iconv_reads_it) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
