#include "runtime/policy/host_pattern.h"
#include "tests/unit/claims.h"

static void entries_have_one_spelling(void **state)
{
	static const struct row {
		const char *claim, *text, *canonical;
		enum host_pattern_kind kind;
	} rows[] = {
		{ "case and a dot do not matter", "API.Example.com.", "api.example.com",
		  PATTERN_NAME },
		{ "nor do spaces and CRLF", " \texample.com:443\r\n", "example.com:443",
		  PATTERN_NAME },
		{ "nor does a BOM",
		  "\xef\xbb\xbf"
		  "example.com",
		  "example.com", PATTERN_NAME },
		{ "one label is a name", "localhost:65535", "localhost:65535", PATTERN_NAME },
		{ "a label may hold _", "_sip._tcp.example.com", "_sip._tcp.example.com",
		  PATTERN_NAME },
		{ "a name may start as an address", "192.0.2.1.example", "192.0.2.1.example",
		  PATTERN_NAME },
		{ "a name becomes punycode", "B\u00dccher.example", "xn--bcher-kva.example",
		  PATTERN_NAME },
		{ "a decomposed one too", "bu\u0308cher.example", "xn--bcher-kva.example",
		  PATTERN_NAME },
		{ "sharp s is not ss", "fa\u00df.example", "xn--fa-hia.example", PATTERN_NAME },
		{ "an ideographic dot is a dot", "a\u3002example", "a.example", PATTERN_NAME },
		{ "a wildcard", "*.Example.org.:443", "*.example.org:443", PATTERN_WILDCARD },
		{ "an international wildcard", "*.b\u00fccher.example", "*.xn--bcher-kva.example",
		  PATTERN_WILDCARD },
		{ "an address", "192.0.2.1", "192.0.2.1", PATTERN_NETWORK },
		{ "/32 is an address", "192.0.2.1/32:22", "192.0.2.1:22", PATTERN_NETWORK },
		{ "wide digits are no name", "\uff11\uff10.0.0.1", "10.0.0.1", PATTERN_NETWORK },
		{ "a CIDR", "192.0.2.0/24:443", "192.0.2.0/24:443", PATTERN_NETWORK },
		{ "the widest CIDR", "0.0.0.0/0", "0.0.0.0/0", PATTERN_NETWORK },
		{ "everything", "*", "*", PATTERN_ANY },
		{ "everything on a port", "*:443", "*:443", PATTERN_ANY },
	};

	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		char text[HOST_PATTERN_TEXT_SIZE];
		struct host_pattern pattern;
		struct error err;

		if (host_pattern_parse(row->text, &pattern, &err) < 0)
			fail_claim(row->claim, row->canonical, err.message);
		assert_same(row->claim, host_pattern_format(text, &pattern), row->canonical);
		assert_claim(row->claim, pattern.kind == row->kind);
	}
}

static void bad_entries_are_explained(void **state)
{
	static const struct row {
		const char *text, *explanation;
	} rows[] = {
		{ "", "empty" },
		{ " \r\n", "empty" },
		{ ":443", "host is missing" },
		{ "*.", "host is missing" },
		{ "a.example b.example", "its own entry" },
		{ "a.example;b.example", "its own entry" },
		{ "a..example", "empty label" },
		{ "example.com..", "empty label" },
		{ ".example.com", "write *.example.com" },
		{ "*example.com", "whole first label" },
		{ "api.*.example.com", "whole first label" },
		{ "192.0.2.*", "CIDR" },
		{ "*.0.2.1", "does not apply to addresses" },
		{ "\"example.com\"", "cannot hold \"\"\"" },
		{ "a\x1b[2J.example", "cannot hold \"\\x1b\"" },
		{ "b\xfc"
		  "cher.example",
		  "international" },
		{ "example.com:", "1 to 65535" },
		{ "example.com:0", "1 to 65535" },
		{ "example.com:65536", "1 to 65535" },
		{ "example.com:18446744073709551696", "1 to 65535" },
		{ "example.com:+80", "1 to 65535" },
		{ "example.com:80-90", "each port its own entry" },
		{ "example.com:https", "1 to 65535" },
		{ "[2001:db8::1]:443", "IPv4 only" },
		{ "2001:db8::/32", "IPv4 only" },
		{ "127.1", "plain IPv4" },
		{ "2130706433", "plain IPv4" },
		{ "0x7F000001", "plain IPv4" },
		{ "010.0.0.1", "plain IPv4" },
		{ "192.0.2.256", "plain IPv4" },
		{ "192.0.2.0/33", "0 to 32" },
		{ "192.0.2.0/-1", "0 to 32" },
		{ "192.0.2.7/24:80", "write 192.0.2.0/24:80" },
		{ "0.0.0.0", "write *" },
		{ "https://API.example.com/v1?a=b", "write api.example.com" },
		{ "http://example.com:8080", "write example.com:8080" },
		{ "https://*.example.com/*", "write *.example.com" },
		{ "example.com/path", "write example.com" },
		{ "git@example.com:team/repo.git", "write example.com" },
		{ "file:///etc", "not a URL" },
		{ "udp://example.com", "needs a port" },
		{ "udp://example.com:123/x", "no path" },
		{ "udp://udp://example.com:1", "no path" },
	};

	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		struct host_pattern pattern;
		struct error err;

		assert_claim(row->text, host_pattern_parse(row->text, &pattern, &err) < 0);
		assert_error(row->text, &err, row->explanation);
	}
}

static void the_secrets_in_a_url_are_not_repeated(void **state)
{
	struct host_pattern pattern;
	struct error err;

	assert_int_equal(
		host_pattern_parse("https://me:s3cret@example.com/?key=s3cret", &pattern, &err),
		-1);
	assert_null(strstr(err.message, "s3cret"));
	assert_string_equal(err.remedy, "write example.com");
}

static void names_from_the_wire_are_normalized_or_refused(void **state)
{
	static const struct row {
		const char *claim, *name;
		size_t length;
		const char *normalized;
	} rows[] = {
		{ "case and one dot", BYTES("API.Example.com."), "api.example.com" },
		{ "only `length` bytes are read", "example.com:80", 11, "example.com" },
		{ "nothing", BYTES(""), "" },
		{ "the root", BYTES("."), "" },
		{ "two dots at the end", BYTES("example.com.."), "" },
		{ "an empty label", BYTES("a..example"), "" },
		{ "a NUL", BYTES("a.example\0.b.example"), "" },
		{ "a space", BYTES("a.example "), "" },
		{ "a star", BYTES("*.example"), "" },
		{ "UTF-8", BYTES("b\u00fccher.example"), "" },
	};

	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		char name[HOST_NAME_SIZE];
		bool valid = host_name_normalize(name, row->name, row->length);

		assert_claim(row->claim, valid == (*row->normalized != '\0'));
		assert_same(row->claim, name, row->normalized);
	}
}

static void lengths_are_those_of_dns(void **state)
{
	char text[5000] = "", name[HOST_NAME_SIZE];
	struct host_pattern pattern;
	struct error err;

	memset(text, 'a', sizeof(text) - 1);
	assert_true(host_name_normalize(name, text, 63));
	assert_false(host_name_normalize(name, text, 64));
	text[63] = text[127] = text[191] = '.';
	assert_true(host_name_normalize(name, text, 253));
	assert_false(host_name_normalize(name, text, 254));
	assert_int_equal(host_pattern_parse(text, &pattern, &err), -1);
	assert_error("a huge entry", &err, "too long");

	char longest[HOST_PATTERN_TEXT_SIZE];

	text[0] = '*';
	text[1] = '.';
	memcpy(text + 253, ":65535", sizeof(":65535"));
	assert_int_equal(host_pattern_parse(text, &pattern, &err), 0);
	assert_string_equal(host_pattern_format(longest, &pattern), text);
}

static void whatever_parses_comes_back_from_its_spelling(void **state)
{
	static const char *const pieces[] = { "*", "*.", ".",       ".",      ":",   "/",
					      "0", "8",  "10.0.0.", "0x",     "a",   "B",
					      "-", " ",  "\u00fc",  "\uff0e", ":443" };
	unsigned parsed = 0;

	for (int round = 0; round < 20000; round++) {
		char text[64] = "", once[HOST_PATTERN_TEXT_SIZE], twice[HOST_PATTERN_TEXT_SIZE];
		struct host_pattern first, second;
		struct error err;
		char *end = text;

		for (unsigned count = 1 + pick(5); count > 0; count--)
			end = stpcpy(end, PICK(pieces));
		if (host_pattern_parse(text, &first, &err) < 0) {
			assert_claim(text, *err.message && *err.remedy);
			continue;
		}
		assert_claim(text, host_pattern_parse(host_pattern_format(once, &first), &second,
						      &err) == 0);
		assert_same(text, host_pattern_format(twice, &second), once);
		assert_claim(text, first.kind == second.kind);
		parsed++;
	}
	assert_true(parsed > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(entries_have_one_spelling),
		cmocka_unit_test(bad_entries_are_explained),
		cmocka_unit_test(the_secrets_in_a_url_are_not_repeated),
		cmocka_unit_test(names_from_the_wire_are_normalized_or_refused),
		cmocka_unit_test(lengths_are_those_of_dns),
		cmocka_unit_test(whatever_parses_comes_back_from_its_spelling),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
