#include "cli/env_file.h"

#include "tests/unit/claims.h"

static void reads_files_as_people_save_them(void **state)
{
	static const struct {
		const char *claim, *bytes;
		size_t length;
		const char *json;
	} rows[] = {
		{ "plain lines", BYTES("A=1\nB=two words\n"), "{\"A\":\"1\",\"B\":\"two words\"}" },
		{ "an empty file", BYTES(""), "{}" },
		{ "no final newline", BYTES("A=1"), "{\"A\":\"1\"}" },
		{ "CRLF", BYTES("A=1\r\nB='2'\r\n"), "{\"A\":\"1\",\"B\":\"2\"}" },
		{ "CR alone", BYTES("A=1\rB=2\r"), "{\"A\":\"1\",\"B\":\"2\"}" },
		{ "a BOM", BYTES("\357\273\277A=1\n"), "{\"A\":\"1\"}" },
		{ "a BOM left by cat", BYTES("A=1\n\357\273\277B=2"), "{\"A\":\"1\",\"B\":\"2\"}" },
		{ "UTF-16LE", BYTES("\377\376A\0=\0\351\0\r\0\n\0"), "{\"A\":\"\303\251\"}" },
		{ "UTF-16BE", BYTES("\376\377\0A\0=\0x"), "{\"A\":\"x\"}" },
		{ "UTF-16 with no BOM", BYTES("A\0=\0x\0"), "{\"A\":\"x\"}" },
		{ "UTF-32", BYTES("\377\376\0\0A\0\0\0=\0\0\0"), "{\"A\":\"\"}" },
		{ "comments and blanks", BYTES("# a\n\n \t\n  # B=2\nA=1 # c\n"), "{\"A\":\"1\"}" },
		{ "a # inside a word", BYTES("A=x#y\nB=#f"), "{\"A\":\"x#y\",\"B\":\"#f\"}" },
		{ "only a comment after =", BYTES("A= # none\nB= "), "{\"A\":\"\",\"B\":\"\"}" },
		{ "export", BYTES("export  A=1\nexport=2"), "{\"A\":\"1\",\"export\":\"2\"}" },
		{ "stray spaces", BYTES(" A \t= 1 \t\n"), "{\"A\":\"1\"}" },
		{ "no-break spaces", BYTES("A\302\240=\302\240x\302\240"), "{\"A\":\"x\"}" },
		{ "quotes keep spaces and #", BYTES("A=\" x # y \" # z"), "{\"A\":\" x # y \"}" },
		{ "single quotes are literal", BYTES("A='$B\\n\"'"), "{\"A\":\"$B\\\\n\\\"\"}" },
		{ "escapes", BYTES("A=\"\\n\\\"\\\\\\q\""), "{\"A\":\"\\n\\\"\\\\\\\\q\"}" },
		{ "quotes span lines", BYTES("A='x\r\ny'\nB=2"), "{\"A\":\"x\\ny\",\"B\":\"2\"}" },
		{ "an inner quote or =", BYTES("A=it's=so"), "{\"A\":\"it's=so\"}" },
		{ "a name alone", BYTES("A\nexport B # c"), "{\"A\":null,\"B\":null}" },
		{ "the last one wins", BYTES("A=1\nA=2"), "{\"A\":\"2\"}" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct error err;
		AUTO_JSON json_t *variables = env_file_parse(rows[i].bytes, rows[i].length, &err);
		AUTO_FREE char *json = json_dumps(variables, JSON_COMPACT);

		assert_same(rows[i].claim, json ? json : err.message, rows[i].json);
	}
}

static void names_the_line_and_cause_but_no_value(void **state)
{
	static const struct {
		const char *claim, *bytes;
		size_t length;
		const char *message;
	} rows[] = {
		{ "no name", BYTES("A=1\n=secret"), "line 2: expected NAME=VALUE" },
		{ "YAML", BYTES("A: secret"), "line 1: expected NAME=VALUE" },
		{ "a space in a name", BYTES("set A=secret"), "line 1: expected NAME=VALUE" },
		{ "a section", BYTES("\r\n[secret]"), "line 2: expected NAME=VALUE" },
		{ "an open quote", BYTES("\nA=\"secret\nB=2"), "line 2: A: the quote \" is never" },
		{ "a last backslash", BYTES("A=\"secret\\"), "never closed" },
		{ "text after a quote", BYTES("A='x'secret"), "line 1: A: text follows" },
		{ "lines in quotes count", BYTES("A='\n\n'\n!"), "line 4: expected" },
		{ "typographic quotes", BYTES("A=\342\200\234secret"), "typographic" },
		{ "Latin-1", BYTES("A=1\nB=secret\351"), "line 2: the text is not UTF-8" },
		{ "a NUL", BYTES("AB=1\nB=secret\0x"), "line 2: a NUL byte" },
		{ "cut UTF-16", BYTES("\377\376A\0\n\0B"), "line 2: broken UTF-16LE" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct error err;

		assert_claim(rows[i].claim, !env_file_parse(rows[i].bytes, rows[i].length, &err));
		assert_error(rows[i].claim, &err, rows[i].message);
		assert_claim(rows[i].claim, !strstr(err.message, "secret"));
	}
}

static void refuses_what_is_no_small_file(void **state)
{
	struct error err;

	assert_null(env_file_read("/dev/zero", &err));
	assert_error("an endless file", &err, "the limit is 1 MiB");
	assert_null(env_file_read("/", &err));
	assert_error("a directory", &err, "cannot read /: Is a directory");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_files_as_people_save_them),
		cmocka_unit_test(names_the_line_and_cause_but_no_value),
		cmocka_unit_test(refuses_what_is_no_small_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
