/* Addresses here are only classified: these tests open no socket. */
#include "runtime/policy/ceiling.h"

#include "runtime/policy/environment_merge.h"
#include "tests/unit/policy/addresses.h"
#include "tests/unit/policy/settings.h"

#define ALLOW(hosts) "{'network': {'allow': [" hosts "]}}"
#define MOUNT(mode) "{'mounts': [{'source': '/s', 'target': '/m', 'mode': '" mode "'}]}"

/* As a restarted manager would find it. */
static struct environment *reread(const struct environment *environment)
{
	AUTO_JSON json_t *description = environment_describe(environment);
	struct error err;

	json_object_del(description, "env");
	return environment_parse(description, &err);
}

static struct environment *create(json_t *ceiling_document, const struct environment *trusted,
				  json_t *request, struct error *err)
{
	struct allowlist *ceiling = ceiling_parse(ceiling_document, err);
	AUTO_JSON json_t *document = environment_merge(trusted, request, err);
	AUTO_ENVIRONMENT struct environment *environment =
		document ? environment_parse(document, err) : NULL;

	assert_non_null(ceiling);

	bool accepted = environment && ceiling_apply(environment, ceiling, trusted, err) == 0;
	allowlist_free(ceiling);
	assert_true(accepted || err->code == ERROR_FORBIDDEN);
	return accepted ? reread(environment) : NULL;
}

static struct environment *create_from(const char *ceiling, const char *base, const char *request)
{
	AUTO_ENVIRONMENT struct environment *trusted = base ? settings(base) : NULL;
	AUTO_JSON json_t *ceiling_document = quoted_json(ceiling);
	AUTO_JSON json_t *request_document = quoted_json(request);
	struct error err;

	return create(ceiling_document, trusted, request_document, &err);
}

static void a_ceiling_decides_what_can_be_listed(void **state)
{
	static const struct {
		const char *claim, *ceiling, *base, *request;
		bool accepted;
	} rows[] = {
		{ "any public host", "null", NULL,
		  ALLOW("'a', '*.b', '*', '0.0.0.0/0', '192.0.2.1'"), true },
		{ "no private address", "{}", NULL, ALLOW("'10.0.0.1'"), false },
		{ "no loopback", "{}", NULL, ALLOW("'127.0.0.0/8'"), false },
		{ "no range behind a metadata address", "{}", NULL, ALLOW("'169.254.169.254/31'"),
		  false },
		{ "an empty list is not the default", "{'allow': []}", NULL, ALLOW("'a'"), false },
		{ "a deeper wildcard", "{'allow': ['*.b']}", NULL, ALLOW("'*.a.b', '*.b:1'"),
		  true },
		{ "not a wildcard's suffix", "{'allow': ['*.b']}", NULL, ALLOW("'b'"), false },
		{ "not below a name", "{'allow': ['b']}", NULL, ALLOW("'*.b'"), false },
		{ "not every port", "{'allow': ['*:443']}", NULL, ALLOW("'a'"), false },
		{ "part of a grant", "{'allow': ['10.1.0.0/16']}", NULL, ALLOW("'10.1.2.0/24'"),
		  true },
		{ "more than a grant", "{'allow': ['10.0.0.0/16']}", NULL, ALLOW("'10.0.0.0/15'"),
		  false },
		{ "0/0 is no grant", "{'allow': ['0.0.0.0/0']}", NULL, ALLOW("'10.0.0.1'"), false },
		{ "metadata is granted alone", "{'allow': ['169.254.0.0/16']}", NULL,
		  ALLOW("'169.254.169.254'"), false },
		{ "a denied host", "{'deny': ['*.b']}", NULL, ALLOW("'a.b'"), false },
		{ "a partly denied entry", "{'deny': ['*.b']}", NULL, ALLOW("'*'"), true },
		{ "the operator's hosts", "{'allow': []}", ALLOW("'10.0.0.0/8'"), "{}", true },
		{ "and no others", "{'allow': []}", ALLOW("'a'"), ALLOW("'b'"), false },
		{ "no host path", "{}", NULL, MOUNT("ro"), false },
		{ "the operator's mount", "{}", MOUNT("rw"), "{}", true },
		{ "narrowed", "{}", MOUNT("rw"), MOUNT("cow"), true },
		{ "never widened", "{}", MOUNT("ro"), MOUNT("rw"), false },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_ENVIRONMENT struct environment *environment =
			create_from(rows[i].ceiling, rows[i].base, rows[i].request);

		assert_claim(rows[i].claim, !!environment == rows[i].accepted);
	}
}

static void a_ceiling_holds_at_each_connection(void **state)
{
	static const struct {
		const char *claim, *ceiling, *base, *request, *address;
		bool is_local;
		enum verdict verdict;
	} rows[] = {
		{ "a public address", "{}", NULL, ALLOW("'192.0.2.1'"), "192.0.2.1", false,
		  VERDICT_ALLOWED },
		{ "not if it is the host's", "{}", NULL, ALLOW("'192.0.2.1'"), "192.0.2.1", true,
		  VERDICT_OUT_OF_BOUNDS },
		{ "nor within a granted range", "{'allow': ['10.0.0.0/8']}", NULL,
		  ALLOW("'10.0.0.5'"), "10.0.0.5", true, VERDICT_OUT_OF_BOUNDS },
		{ "nor if granted on another port", "{'allow': ['*', '192.0.2.1:22']}", NULL,
		  ALLOW("'192.0.2.1'"), "192.0.2.1", true, VERDICT_OUT_OF_BOUNDS },
		{ "unless the ceiling grants it", "{'allow': ['10.0.0.5']}", NULL,
		  ALLOW("'10.0.0.5'"), "10.0.0.5", true, VERDICT_ALLOWED },
		{ "or the operator's environment", "{}", ALLOW("'10.0.0.5'"), "{}", "10.0.0.5",
		  true, VERDICT_ALLOWED },
		{ "even where `*` seems to cover it", "{}", ALLOW("'192.0.2.1'"), "{}", "192.0.2.1",
		  true, VERDICT_ALLOWED },
		{ "or a granted range does", "{'allow': ['10.0.0.0/8']}", ALLOW("'10.0.0.5'"), "{}",
		  "10.0.0.5", true, VERDICT_ALLOWED },
		{ "a lock holds beside the ceiling", "{'allow': ['10.0.0.5']}",
		  "{'locked': true, 'network': {'allow': ['10.0.0.0/8']}}", ALLOW("'10.0.0.5'"),
		  "10.0.0.5", true, VERDICT_OUT_OF_BOUNDS },
		{ "deny beats the operator's list", "{'deny': ['10.0.0.5']}", ALLOW("'10.0.0.0/8'"),
		  "{}", "10.0.0.5", false, VERDICT_DENIED },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_ENVIRONMENT struct environment *environment =
			create_from(rows[i].ceiling, rows[i].base, rows[i].request);
		struct in6_addr resolved = ipv6(rows[i].address);

		assert_claim(rows[i].claim, environment);
		assert_claim(rows[i].claim,
			     allowlist_check_address(environment->network, ipv4(rows[i].address),
						     80, rows[i].is_local) == rows[i].verdict);
		assert_claim(rows[i].claim,
			     allowlist_check_resolved(environment->network, &resolved, 80,
						      rows[i].is_local) == rows[i].verdict);
	}
}

static json_t *random_hosts(unsigned most)
{
	static const char *const hosts[] = { "*",
					     "*.b",
					     "*.a.b",
					     "b",
					     "a.b",
					     "c.a.b",
					     "0.0.0.0/0",
					     "10.0.0.0/7",
					     "10.0.0.0/8",
					     "10.0.0.0/24",
					     "10.0.0.5",
					     "192.0.2.0/24",
					     "192.0.2.1",
					     "127.0.0.0/8",
					     "169.254.0.0/16",
					     "169.254.169.254/31",
					     "169.254.169.254" };
	static const char *const ports[] = { "", "", ":80", ":443" };
	json_t *list = json_array();

	for (unsigned count = pick(most + 1); count > 0; count--)
		json_array_append_new(list, json_sprintf("%s%s", PICK(hosts), PICK(ports)));
	return list;
}

/* A bit for each place that `list` reaches. */
static uint64_t reach(const struct allowlist *list)
{
	static const char *const names[] = { "b", "a.b", "c.a.b", "d.a.b", "e" };
	static const char *const addresses[] = { "10.0.0.5",       "10.9.0.1",  "11.0.0.1",
						 "192.0.2.1",      "127.0.0.1", "169.254.169.254",
						 "169.254.169.255" };
	static const uint16_t ports[] = { 22, 80, 443 };
	uint64_t bits = 0;

	for (const uint16_t *port = ports; port < ports + COUNT_OF(ports); port++) {
		for (size_t i = 0; i < COUNT_OF(names); i++)
			bits = bits << 1 |
			       (allowlist_check_name(list, names[i], *port) == VERDICT_ALLOWED);
		for (size_t i = 0; i < 2 * COUNT_OF(addresses); i++)
			bits = bits << 1 |
			       (allowlist_check_address(list, ipv4(addresses[i / 2]), *port,
							i % 2) == VERDICT_ALLOWED);
	}
	return bits;
}

static void no_session_reaches_more_than_it_was_granted(void **state)
{
	unsigned reaching = 0;

	for (int i = 0; i < 3000; i++) {
		AUTO_JSON json_t *limits =
			json_pack("{so so}", "allow", random_hosts(6), "deny", random_hosts(1));
		AUTO_JSON json_t *base =
			json_pack("{sb s{so so}}", "locked", pick(2), "network", "allow",
				  random_hosts(4), "deny", random_hosts(1));
		AUTO_JSON json_t *request =
			json_pack("{s{so}}", "network", "allow", random_hosts(2));
		struct error err;
		AUTO_ENVIRONMENT struct environment *trusted = environment_parse(base, &err);
		AUTO_ENVIRONMENT struct environment *session =
			create(limits, trusted, request, &err);
		struct allowlist *ceiling = ceiling_parse(limits, &err);
		uint64_t granted = reach(trusted->network) | (trusted->locked ? 0 : reach(ceiling));
		uint64_t reached = session ? reach(session->network) : 0;

		allowlist_free(ceiling);
		assert_int_equal(reached & ~granted, 0);
		reaching += reached != 0;
	}
	assert_in_range(reaching, 500, 2500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_ceiling_decides_what_can_be_listed),
		cmocka_unit_test(a_ceiling_holds_at_each_connection),
		cmocka_unit_test(no_session_reaches_more_than_it_was_granted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
