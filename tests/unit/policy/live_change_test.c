#include "runtime/policy/live_change.h"

#include "runtime/policy/endpoint.h"
#include "runtime/policy/mock.h"
#include "runtime/policy/network_settings.h"
#include "tests/unit/base/quoted_json.h"

static struct allowlist *list_of(const char *network)
{
	AUTO_JSON json_t *value = quoted_json(network);
	struct allowlist *list = allowlist_new();
	struct error err;

	if (field_network(value, &list, &err) < 0)
		fail_claim(network, "success", err.message);
	return list;
}

/* `steps` holds entries, each after + to allow it, ? to approve it or - to revoke it. */
static int apply(struct allowlist **list, bool locked, const char *steps, struct error *err)
{
	AUTO_FREE char *copy = strdup(steps);

	for (char *rest = copy, *step; (step = strsep(&rest, " "));) {
		CLEANUP(live_change_clear) struct live_change change = { 0 };
		AUTO_JSON json_t *hosts = json_pack("[s]", step + 1);
		live_changer *changer = *step == '+'   ? live_change_allow
					: *step == '?' ? live_change_approve
						       : live_change_revoke;

		if (changer(*list, locked, hosts, &change, err) < 0)
			return -1;
		allowlist_free(*list);
		*list = take_ptr(&change.list);
	}
	return 0;
}

static bool reaches(const struct allowlist *list, const char *entry)
{
	struct host_pattern host;
	struct error err;

	assert_int_equal(host_pattern_parse(entry, &host, &err), 0);

	uint32_t service = host_pattern_service(&host);
	return (host.kind == PATTERN_NAME ? allowlist_check_name(list, host.name, service)
					  : allowlist_check_address(list, host.address, service,
								    false)) == VERDICT_ALLOWED;
}

static void a_change_reaches_just_what_it_names(void **state)
{
	static const struct {
		const char *claim, *network, *steps, *open, *shut;
	} rows[] = {
		{ "allow opens one port", "{}", "+a.org:1", "a.org:1", "a.org:2" },
		{ "a preset is its hosts", "{}", "+preset:pip", "pypi.org:443", "pypi.org:80" },
		{ "a preset is revoked whole", "{'allow': ['preset:pip', 'preset:npm']}",
		  "-preset:pip", "registry.npmjs.org:443", "files.pythonhosted.org:443" },
		{ "a port is cut out of a host", "{'allow': ['a.org']}", "-a.org:1", "a.org:2",
		  "a.org:1" },
		{ "a name is cut out of a wildcard", "{'allow': ['*.org']}", "-a.org", "b.org:1",
		  "a.org:1" },
		{ "an address is cut out of a network", "{'allow': ['10.0.0.0/8']}", "-10.0.0.5",
		  "10.0.0.6:1", "10.0.0.5:1" },
		{ "revoking a host ends its UDP", "{'allow': ['udp://*:7']}", "-a.org",
		  "udp://b.org:7", "udp://a.org:7" },
		{ "revoking UDP leaves TCP", "{'allow': ['udp://*:7', '*']}", "-udp://a.org:7",
		  "a.org:7", "udp://a.org:7" },
		{ "allow lifts its own revocation", "{'allow': ['*']}", "-a.org -b.org +a.org",
		  "a.org:1", "b.org:1" },
		{ "the same for UDP", "{'allow': ['udp://*:7']}", "-udp://a.org:7 +udp://a.org:7",
		  "udp://a.org:7", "a.org:7" },
		{ "the same for a private address", "{'allow': ['10.0.0.0/8']}",
		  "-10.0.0.5 -10.0.0.6 +10.0.0.5", "10.0.0.5:1", "10.0.0.6:1" },
		{ "allowing TCP brings no UDP back", "{'allow': ['udp://*:7']}",
		  "-udp://a.org:7 +a.org", "a.org:7", "udp://a.org:7" },
		{ "* brings no private address back", "{'allow': ['10.0.0.0/8']}", "-10.0.0.5 +*",
		  "a.org:1", "10.0.0.5:1" },
		{ "* lifts no deny entry", "{'allow': ['*'], 'deny': ['a.org']}", "-a.org +*",
		  "b.org:1", "a.org:1" },
		{ "an approval goes beyond a lock", "{'lock': []}", "?a.org:1", "a.org:1",
		  "a.org:2" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_ALLOWLIST struct allowlist *list = list_of(rows[i].network);
		struct error err;

		assert_claim(rows[i].claim, apply(&list, false, rows[i].steps, &err) == 0);
		assert_claim(rows[i].claim, reaches(list, rows[i].open));
		assert_claim(rows[i].claim, !reaches(list, rows[i].shut));
	}
}

static void a_refusal_says_why(void **state)
{
	static const struct {
		const char *network, *steps, *explanation;
	} rows[] = {
		{ "{'deny': ['*.org']}", "+a.org", "deny list" },
		{ "{'deny': ['a.org']}", "?a.org:1", "deny list" },
		{ "{'deny': ['a.org:7']}", "+udp://a.org:7", "deny list" },
		{ "{'allow': ['*']}", "-*.org +a.org", "a wider entry was revoked" },
		{ "{'allow': ['udp://*:7']}", "-a.org +udp://a.org:7",
		  "a wider entry was revoked" },
		{ "{'ceiling': ['*']}", "+10.0.0.5", "ceiling" },
		{ "{'ceiling': ['*']}", "+udp://a.org:7", "ceiling" },
		{ "{'ceiling': ['a.org:1']}", "?a.org:2", "ceiling" },
		{ "{'lock': ['a.org']}", "+*.a.org", "locked" },
		{ "{}", "+preset:pipx", "apt, pip, npm, cargo, gem, go" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_ALLOWLIST struct allowlist *list = list_of(rows[i].network);
		struct error err;

		assert_claim(rows[i].steps, apply(&list, false, rows[i].steps, &err) < 0);
		assert_error(rows[i].steps, &err, rows[i].explanation);
	}
}

static void a_locked_session_is_bounded_by_its_first_list(void **state)
{
	AUTO_ALLOWLIST struct allowlist *list = list_of("{'allow': ['a.org']}");
	struct error err;

	assert_int_equal(apply(&list, true, "-a.org +a.org ?b.org:1 -b.org", &err), 0);
	assert_int_equal(apply(&list, true, "+b.org:1", &err), -1);
}

static int replace(struct allowlist **list, bool locked, const char *lists, struct error *err)
{
	CLEANUP(live_change_clear) struct live_change change = { 0 };
	AUTO_JSON json_t *hosts = quoted_json(lists);

	if (live_change_replace(*list, locked, hosts, &change, err) < 0)
		return -1;
	allowlist_free(*list);
	*list = take_ptr(&change.list);
	return 0;
}

static void a_replacement_undoes_only_what_a_change_could(void **state)
{
	static const struct {
		const char *claim, *network, *lists, *open, *shut;
	} rows[] = {
		{ "the old entries go", "{'allow': ['a.org']}", "{'allow': ['b.org'], 'deny': []}",
		  "b.org:1", "a.org:1" },
		{ "a denial beats *", "{}", "{'allow': ['*'], 'deny': ['a.org']}", "b.org:1",
		  "a.org:1" },
		{ "a revocation is lifted, and a first denial is not",
		  "{'allow': ['*'], 'deny': ['a.org', 'b.org'], 'revoked': ['b.org']}",
		  "{'allow': ['*'], 'deny': []}", "b.org:1", "a.org:1" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_ALLOWLIST struct allowlist *list = list_of(rows[i].network);
		struct error err;

		assert_claim(rows[i].claim, replace(&list, false, rows[i].lists, &err) == 0);
		assert_claim(rows[i].claim, reaches(list, rows[i].open));
		assert_claim(rows[i].claim, !reaches(list, rows[i].shut));
	}
}

/* Denying a host again must not make its first denial one that the next replacement lifts. */
static void no_run_of_replacements_passes_a_bound(void **state)
{
	static const struct {
		const char *network;
		bool locked;
		const char *explanation;
	} rows[] = {
		{ "{'deny': ['a.org']}", false, "deny list" },
		{ "{'ceiling': ['b.org']}", false, "ceiling" },
		{ "{'lock': ['b.org']}", false, "locked" },
		{ "{'allow': ['b.org']}", true, "locked" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_ALLOWLIST struct allowlist *list = list_of(rows[i].network);
		const char *claim = rows[i].network;
		bool locked = rows[i].locked;
		struct error err;

		assert_claim(claim,
			     !replace(&list, locked, "{'allow': [], 'deny': ['a.org']}", &err));
		assert_claim(claim,
			     !replace(&list, locked, "{'allow': ['b.org'], 'deny': []}", &err));
		assert_claim(claim,
			     replace(&list, locked, "{'allow': ['a.org'], 'deny': []}", &err));
		assert_error(claim, &err, rows[i].explanation);
	}
}

static void a_mock_that_was_withdrawn_does_not_come_back(void **state)
{
	AUTO_ALLOWLIST struct allowlist *list =
		list_of("{'allow': ['a.org:1', 'b.org', '*.net'],"
			" 'mocks': {'a.org:1': 7, 'b.org': 8, 'c.net': 9}}");
	struct error err;

	assert_int_equal(apply(&list, false, "-a.org +a.org:1 -c.net +c.net -b.org:2", &err), 0);
	assert_int_equal(mock_find(list, "a.org", 1), 0);
	assert_int_equal(mock_find(list, "c.net", 1), 0);
	assert_int_equal(mock_find(list, "b.org", 1), 8);
	assert_int_equal(replace(&list, false, "{'allow': ['a.org'], 'deny': []}", &err), 0);
	assert_int_equal(mock_find(list, "b.org", 1), 0);
}

static void only_a_plain_unlisted_host_is_asked_about(void **state)
{
	static const struct {
		const char *claim, *host;
		uint16_t port;
		bool asked;
	} rows[] = {
		{ "an unlisted name", "b.org", 1, true },
		{ "an unlisted port", "a.org", 2, true },
		{ "a public address", "192.0.2.1", 1, true },
		{ "a listed name", "a.org", 1, false },
		{ "a denied name", "no.org", 1, false },
		{ "outside the ceiling", "a.net", 1, false },
		{ "a private address within it", "10.0.0.5", 1, false },
		{ "port 0", "b.org", 0, false },
	};
	AUTO_ALLOWLIST struct allowlist *list =
		list_of("{'unlisted': 'ask', 'allow': ['a.org:1'], 'deny': ['no.org'],"
			" 'ceiling': ['*.org', '192.0.2.0/24', '10.0.0.0/8']}");
	AUTO_ALLOWLIST struct allowlist *unbounded = list_of("{'unlisted': 'ask'}");

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		assert_claim(rows[i].claim,
			     endpoint_may_ask(list, rows[i].host, rows[i].port) == rows[i].asked);
	assert_false(endpoint_may_ask(unbounded, "0x7f.1", 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_change_reaches_just_what_it_names),
		cmocka_unit_test(a_refusal_says_why),
		cmocka_unit_test(a_locked_session_is_bounded_by_its_first_list),
		cmocka_unit_test(a_replacement_undoes_only_what_a_change_could),
		cmocka_unit_test(no_run_of_replacements_passes_a_bound),
		cmocka_unit_test(a_mock_that_was_withdrawn_does_not_come_back),
		cmocka_unit_test(only_a_plain_unlisted_host_is_asked_about),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
