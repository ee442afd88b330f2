#include "runtime/policy/network_settings.h"
#include "tests/unit/claims.h"

static json_t *numbered(const char *suffix, int count)
{
	json_t *texts = json_array();

	for (int i = 0; i < count; i++)
		json_array_append_new(texts, json_sprintf("host%d.%s", i, suffix));
	return texts;
}

static struct allowlist *read_list(json_t *texts, enum list_side side)
{
	struct allowlist *list = allowlist_new();
	struct error err;

	assert_int_equal(network_settings_read_hosts(texts, list, side, &err), 0);
	return list;
}

static bool allows(const struct allowlist *list, const char *name)
{
	return allowlist_check_name(list, name, 443) == VERDICT_ALLOWED;
}

static void a_change_to_one_list_reaches_no_other(void **state)
{
	AUTO_JSON json_t *texts = numbered("example.com", 200);
	AUTO_ALLOWLIST struct allowlist *first = read_list(texts, LIST_ALLOW);
	AUTO_ALLOWLIST struct allowlist *second = read_list(texts, LIST_ALLOW);
	struct error err;

	assert_true(allowlist_shares_allowed(first, second));
	assert_int_equal(allowlist_add(first, LIST_ALLOW, "more.example.com", &err), 0);
	assert_false(allowlist_shares_allowed(first, second));
	assert_true(allows(first, "more.example.com") && allows(first, "host7.example.com"));

	AUTO_ALLOWLIST struct allowlist *third = read_list(texts, LIST_ALLOW);
	AUTO_JSON json_t *longer = allowlist_describe(first, LIST_ALLOW);
	AUTO_JSON json_t *same = allowlist_describe(second, LIST_ALLOW);

	assert_false(allows(second, "more.example.com") || allows(third, "more.example.com"));
	assert_int_equal(json_array_size(longer), 201);
	assert_true(json_equal(same, texts));
}

static void one_entry_tells_lists_apart(void **state)
{
	AUTO_JSON json_t *texts = numbered("example.net", 200);
	AUTO_ALLOWLIST struct allowlist *first = read_list(texts, LIST_ALLOW);

	json_array_set_new(texts, 199, json_string("other.example.net"));

	AUTO_ALLOWLIST struct allowlist *second = read_list(texts, LIST_ALLOW);

	assert_true(allows(first, "host199.example.net") && allows(second, "other.example.net"));
	assert_false(allows(second, "host199.example.net") || allows(first, "other.example.net"));
}

static void a_deny_list_spans_udp_though_it_was_first_an_allow_list(void **state)
{
	AUTO_JSON json_t *texts = numbered("example.org", 200);
	AUTO_ALLOWLIST struct allowlist *allowed = read_list(texts, LIST_ALLOW);
	AUTO_ALLOWLIST struct allowlist *denied = read_list(texts, LIST_DENY);

	assert_int_equal(allowlist_check_name(denied, "host1.example.org", SERVICE_UDP | 53),
			 VERDICT_DENIED);
	assert_int_equal(allowlist_check_name(allowed, "host1.example.org", SERVICE_UDP | 53),
			 VERDICT_UNLISTED_PORT);
}

static void a_list_outlives_being_forgotten(void **state)
{
	AUTO_JSON json_t *texts = numbered("kept.example", 200);
	AUTO_ALLOWLIST struct allowlist *kept = read_list(texts, LIST_ALLOW);

	for (int i = 0; i < 40; i++) {
		AUTO_JSON json_t *other = numbered("passing.example", 200 + i);

		allowlist_free(read_list(other, LIST_ALLOW));
	}

	AUTO_ALLOWLIST struct allowlist *again = read_list(texts, LIST_ALLOW);

	assert_false(allowlist_shares_allowed(kept, again));
	assert_true(allows(kept, "host199.kept.example"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_change_to_one_list_reaches_no_other),
		cmocka_unit_test(one_entry_tells_lists_apart),
		cmocka_unit_test(a_deny_list_spans_udp_though_it_was_first_an_allow_list),
		cmocka_unit_test(a_list_outlives_being_forgotten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
