#include "netns/gateway/recent_lookups.h"
#include "tests/unit/claims.h"

static void an_answer_lasts_its_ttl_within_a_bound(void **state)
{
	static const struct {
		const char *claim;
		size_t count;
		int ttl_s, age_ms;
		bool found;
	} rows[] = {
		{ "within its TTL", 1, 2, 1999, true },
		{ "not at its end", 1, 2, 2000, false },
		{ "a TTL of 0 keeps nothing", 1, 0, 0, false },
		{ "a long TTL is cut short", 1, 3600, RECENT_LOOKUPS_LONGEST_S * 1000, false },
		{ "a failure is not kept", 0, 60, 0, false },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		const struct lookup_result result = { .count = rows[i].count,
						      .ttl_s = rows[i].ttl_s };
		AUTO_FREE struct recent_lookups *recent = NULL;

		recent_lookups_keep(&recent, "a.example", &result, 1000);
		assert_claim(rows[i].claim, !recent_lookups_find(recent, "b.example", 1000));
		assert_claim(rows[i].claim,
			     !!recent_lookups_find(recent, "a.example", 1000 + rows[i].age_ms) ==
				     rows[i].found);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		an_answer_lasts_its_ttl_within_a_bound) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
