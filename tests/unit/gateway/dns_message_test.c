#include "netns/gateway/dns_message.h"

#include "netns/layout.h"
#include "tests/unit/claims.h"

#define HEADER "\x12\x34\1\0\0\1\0\0\0\0\0\0"
#define NAME "\3API\7Example\3com\0"
#define A_IN "\0\1\0\1"

static struct dns_query parse(const char *data, size_t length)
{
	struct dns_query query;

	assert_true(dns_query_parse((const uint8_t *)data, length, &query));
	return query;
}

static void sorts_queries(void **state)
{
	static const struct {
		const char *claim, *data;
		size_t length;
		enum dns_kind kind;
		const char *name;
	} rows[] = {
		{ "case is dropped", BYTES(HEADER NAME A_IN), DNS_ADDRESS, "api.example.com" },
		{ "AAAA comes unbidden", BYTES(HEADER "\1a\0\0\x1c\0\1"), DNS_INCIDENTAL, "a" },
		{ "apt asks for SRV", BYTES(HEADER "\2_h\0\0\x21\0\1"), DNS_INCIDENTAL, "_h" },
		{ "TXT is deliberate", BYTES(HEADER "\1a\0\0\x10\0\1"), DNS_OTHER, "a" },
		{ "a label holds no dot", BYTES(HEADER "\3x.y\0" A_IN), DNS_BAD_NAME, "x.y" },
		{ "nor ends in one", BYTES(HEADER "\2x.\0" A_IN), DNS_BAD_NAME, "x." },
		{ "NUL is escaped", BYTES(HEADER "\3x\0y\0" A_IN), DNS_BAD_NAME, "x\\x00y" },
		{ "the root is no host", BYTES(HEADER "\0" A_IN), DNS_BAD_NAME, "." },
		{ "only class IN", BYTES(HEADER NAME "\0\1\0\3"), DNS_UNSUPPORTED, "" },
		{ "no updates", BYTES("\0\0\x28\0\0\1\0\0\0\0\0\0" NAME A_IN), DNS_UNSUPPORTED,
		  "" },
		{ "a cut name", BYTES(HEADER "\7exam"), DNS_MALFORMED, "" },
		{ "a pointer loop", BYTES(HEADER "\xc0\x0c" A_IN), DNS_MALFORMED, "" },
		{ "no question", BYTES("\0\0\0\0\0\0\0\0\0\0\0\0"), DNS_MALFORMED, "" },
		{ "two questions", BYTES("\0\0\0\0\0\2\0\0\0\0\0\0" NAME A_IN NAME A_IN),
		  DNS_MALFORMED, "" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct dns_query query = parse(rows[i].data, rows[i].length);

		assert_claim(rows[i].claim, query.kind == rows[i].kind);
		assert_same(rows[i].claim, query.name, rows[i].name);
	}
}

static void never_answers_a_reply_or_a_scrap(void **state)
{
	struct dns_query query;

	assert_false(dns_query_parse((const uint8_t *)BYTES("\0\0\x80\0\0\1\0\0\0\0\0\0" NAME A_IN),
				     &query));
	assert_false(dns_query_parse((const uint8_t *)HEADER, 11, &query));
}

static void a_reply_repeats_the_question_as_it_was_spelt(void **state)
{
	static const char expected[] = "\x12\x34\x81\x80\0\1\0\1\0\0\0\0" NAME A_IN "\xc0\x0c" A_IN
				       "\0\0\0\5\0\4\xc6\x12\0\1";
	struct dns_query query = parse(BYTES(HEADER NAME A_IN));
	uint8_t reply[DNS_MAX_REPLY];

	assert_int_equal(dns_reply_build(reply, &query, DNS_NOERROR, IPV4(198, 18, 0, 1)),
			 sizeof(expected) - 1);
	assert_memory_equal(reply, expected, sizeof(expected) - 1);
}

static void the_longest_name_fits_a_datagram(void **state)
{
	char data[12 + DNS_MAX_WIRE_NAME + 4] = HEADER;
	uint8_t reply[DNS_MAX_REPLY];

	memset(data + 12, 'a', DNS_MAX_WIRE_NAME - 1);
	data[12] = data[12 + 64] = data[12 + 128] = 63;
	data[12 + 192] = 61;
	data[sizeof(data) - 3] = data[sizeof(data) - 1] = 1;

	struct dns_query query = parse(data, sizeof(data));
	query.edns = true;
	assert_int_equal(strlen(query.name), HOST_NAME_SIZE - 1);
	assert_true(dns_reply_build(reply, &query, DNS_NOERROR, 1) > sizeof(data));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sorts_queries),
		cmocka_unit_test(never_answers_a_reply_or_a_scrap),
		cmocka_unit_test(a_reply_repeats_the_question_as_it_was_spelt),
		cmocka_unit_test(the_longest_name_fits_a_datagram),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
