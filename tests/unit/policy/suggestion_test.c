#include "runtime/policy/suggestion.h"

#include "runtime/policy/allowlist.h"
#include "tests/unit/base/quoted_json.h"

static void only_the_want_of_an_entry_calls_for_one(void **state)
{
	static const struct {
		const char *protocol, *host;
		int port;
		enum verdict verdict;
	} rows[] = {
		{ "tcp", "b.org", 443, VERDICT_UNLISTED },
		{ "tcp", "b.org", 443, VERDICT_UNLISTED },
		{ "tcp", "a.org", 22, VERDICT_UNLISTED_PORT },
		{ "udp", "a.org", 123, VERDICT_UNLISTED },
		{ "tcp", "192.0.2.1", 80, VERDICT_NOT_DECIDED },
		{ "tcp", "denied.org", 80, VERDICT_DENIED },
		{ "tcp", "spent.org", 80, VERDICT_EGRESS_SPENT },
		{ "tcp", "person.org", 80, VERDICT_NOT_DECIDED },
		{ "tcp", "person.org", 80, VERDICT_NOT_APPROVED },
		{ "tcp", "person.org", 80, VERDICT_NOT_DECIDED },
		{ "tcp", "10.0.0.5", 80, VERDICT_UNLISTED },
		{ "tcp", "0x7f.1", 80, VERDICT_UNLISTED },
		{ "tcp", "*.org", 80, VERDICT_UNLISTED },
		{ "tcp", "a.org,*", 80, VERDICT_UNLISTED },
		{ "tcp", "a.org", 0, VERDICT_UNLISTED },
		{ "tcp", "a.org", 65537, VERDICT_UNLISTED },
		{ "dns", "a.org", 53, VERDICT_UNLISTED },
	};
	AUTO_JSON json_t *events = json_array();

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		json_array_append_new(events, json_pack("{ss ss ss si ss}", "type", "net.refused",
							"protocol", rows[i].protocol, "host",
							rows[i].host, "port", rows[i].port,
							"reason", verdict_reason(rows[i].verdict)));

	AUTO_JSON json_t *entries = suggestion_from_events(events);
	AUTO_FREE char *text = json_dumps(entries, JSON_COMPACT);
	assert_string_equal(text,
			    "[\"192.0.2.1:80\",\"a.org:22\",\"b.org:443\",\"udp://a.org:123\"]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_want_of_an_entry_calls_for_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
