#include "runtime/policy/request_scope.h"
#include "tests/unit/base/quoted_json.h"

#define READ_A "{'host': 'a.example.com', 'methods': ['GET']}"
#define PUT_BELOW "{'host': '*.example.com', 'methods': ['PUT']}"

static int read_rules(struct request_rules *rules, const char *text, struct error *err)
{
	AUTO_JSON json_t *list = quoted_json(text);

	return field_request_rules(list, rules, err);
}

static void rules_are_kept_once_in_one_spelling(void **state)
{
	CLEANUP(request_rules_clear) struct request_rules rules = { 0 };
	AUTO_JSON json_t *expected =
		quoted_json("[{'host': 'a.example', 'methods': ['GET'], 'paths': ['/a/*']}]");
	struct error err;

	assert_int_equal(
		read_rules(&rules,
			   "[{'host': 'A.example.', 'methods': ['get'], 'paths': ['//%61/*']},"
			   " {'host': 'a.example', 'methods': ['GET'], 'paths': ['/a/*']}]",
			   &err),
		0);

	AUTO_JSON json_t *described = request_rules_describe(&rules);
	assert_true(json_equal(described, expected));
}

static void a_mistake_is_explained(void **state)
{
	static const char *const rows[][2] = {
		{ "[{'methods': ['GET']}]", "has no host" },
		{ "[{'host': 'a.example', 'method': ['GET']}]", "method" },
		{ "[{'host': 'a.example', 'methods': []}]", "leave the key out" },
		{ "[{'host': 'a.example', 'methods': ['GET,PUT']}]", "list each by itself" },
		{ "[{'host': 'a.example', 'paths': ['v1/*']}]", "start with a slash" },
		{ "[{'host': 'a.example', 'paths': ['/a?b=c']}]", "no query" },
		{ "[{'host': 'a.example', 'paths': ['/a/**']}]", "every depth" },
		{ "[{'host': 'udp://a.example:53', 'methods': ['GET']}]", "cannot have rules" },
	};
	struct error err;

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		CLEANUP(request_rules_clear) struct request_rules rules = { 0 };

		assert_claim(rows[i][0], read_rules(&rules, rows[i][0], &err) < 0);
		assert_error(rows[i][0], &err, rows[i][1]);
	}
}

static void the_narrowest_entry_governs_every_port(void **state)
{
	static const struct {
		const char *claim, *rules, *host;
		uint16_t port;
		const char *outcome; /* the one rule's method, "anything", or part of the refusal */
	} rows[] = {
		{ "any port", "[" READ_A "]", "a.example.com", 8443, "GET" },
		{ "any spelling", "[" READ_A "]", "A.Example.com.", 443, "GET" },
		{ "another host", "[" READ_A "]", "b.example.com", 443, "anything" },
		{ "a name before a wildcard", "[" READ_A "," PUT_BELOW "]", "a.example.com", 443,
		  "GET" },
		{ "in either order", "[" PUT_BELOW "," READ_A "]", "a.example.com", 443, "GET" },
		{ "a wildcard at any depth", "[" READ_A "," PUT_BELOW "]", "x.a.example.com", 443,
		  "PUT" },
		{ "a broader exemption", "[" READ_A ", {'host': '*'}]", "a.example.com", 443,
		  "GET" },
		{ "an exempt port", "[" READ_A ", {'host': 'a.example.com:22'}]", "a.example.com",
		  22, "anything" },
		{ "beside it", "[" READ_A ", {'host': 'a.example.com:22'}]", "a.example.com", 23,
		  "GET" },
		{ "a port with no rule", "[{'host': 'a.example:443', 'methods': ['GET']}]",
		  "a.example", 80, "for other ports" },
		{ "an address", "[{'host': '*', 'methods': ['GET']}]", "192.0.2.1", 443,
		  "a rule of its own" },
		{ "one with a rule", "[" READ_A ", {'host': '192.0.2.0/24', 'methods': ['PUT']}]",
		  "192.0.2.1", 443, "PUT" },
	};
	struct host_pattern destination;
	struct error err;

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		CLEANUP(request_rules_clear) struct request_rules rules = { 0 };

		assert_int_equal(read_rules(&rules, rows[i].rules, &err), 0);
		assert_true(request_scope_destination(&destination, rows[i].host, rows[i].port));

		AUTO_JSON json_t *selected = request_scope_select(&rules, &destination, &err);
		json_t *methods = json_object_get(json_array_get(selected, 0), "methods");
		const char *method = json_string_value(json_array_get(methods, 0)) ?: "anything";

		assert_claim(rows[i].claim, json_array_size(selected) <= 1);
		assert_holds(rows[i].claim, selected ? method : err.message, rows[i].outcome);
	}
}

static void only_a_narrower_rule_is_within_others(void **state)
{
	static const struct {
		const char *rule;
		bool is_within;
	} rows[] = {
		{ "[{'host': 'a.example.com:443', 'methods': ['GET'], 'paths': ['/v1/a/*']}]",
		  true },
		{ "[{'host': 'example.org'}]", true },
		{ "[{'host': 'a.example.com:22'}]", false },
		{ "[{'host': 'a.example.com', 'methods': ['GET']}]", false },
		{ "[{'host': 'a.example.com', 'methods': ['GET', 'PUT'], 'paths': ['/v1/a']}]",
		  false },
		{ "[{'host': 'a.example.com', 'methods': ['GET'], 'paths': ['/v1/../a']}]", false },
		{ "[{'host': '192.0.2.1'}]", false },
	};
	CLEANUP(request_rules_clear) struct request_rules rules = { 0 };
	struct error err;

	assert_int_equal(
		read_rules(&rules,
			   "[{'host': '*.example.com', 'methods': ['GET'], 'paths': ['/v1/*']}]",
			   &err),
		0);
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		CLEANUP(request_rules_clear) struct request_rules added = { 0 };

		assert_int_equal(read_rules(&added, rows[i].rule, &err), 0);
		assert_claim(rows[i].rule,
			     request_scope_within(&rules, added.items) == rows[i].is_within);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rules_are_kept_once_in_one_spelling),
		cmocka_unit_test(a_mistake_is_explained),
		cmocka_unit_test(the_narrowest_entry_governs_every_port),
		cmocka_unit_test(only_a_narrower_rule_is_within_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
