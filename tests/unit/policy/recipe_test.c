#include "runtime/policy/recipe.h"

#include "runtime/policy/ceiling.h"
#include "runtime/policy/environment_file.h"
#include "runtime/policy/environment_merge.h"
#include "runtime/policy/packages.h"
#include "runtime/policy/recipe_session.h"
#include "tests/unit/policy/settings.h"

static void assert_json(const char *claim, const json_t *got, const char *expected)
{
	AUTO_JSON json_t *wanted = quoted_json(expected);

	if (!json_equal(got, wanted))
		fail_claim(claim, expected, json_dumps(got, JSON_ENCODE_ANY) ?: "nothing");
}

static void each_key_becomes_its_commands_in_order(void **state)
{
	static const struct {
		const char *document, *commands;
	} rows[] = {
		{ "{'setup': [], 'packages': {'apt': [], 'go': null}, 'build': {}}", "[]" },
		{ "{'setup': ['-b'], 'packages': {'gem': ['g:1'], 'pip': ['a[x] >=2', 'b;$(c)']},"
		  " 'build': {'prepare': ['a']}}",
		  "[['/bin/sh', '-ec', '--', 'a'],"
		  " ['python3', '-m', 'pip', 'install', '--no-cache-dir', 'a[x] >=2', 'b;$(c)'],"
		  " ['gem', 'install', '--no-document', 'g:1'], ['/bin/sh', '-ec', '--', '-b']]" },
		{ "{'packages': {'apt': ['jq']}}",
		  "[['apt-get', 'update'], ['apt-get', 'install', '-y', '--no-install-recommends',"
		  " 'jq'], ['apt-get', 'clean']]" },
		{ "{'packages': {'cargo': ['r@1'], 'npm': ['@s/t']}}",
		  "[['npm', 'install', '--global', '@s/t'],"
		  " ['cargo', 'install', '--root', '/usr/local', 'r@1']]" },
		{ "{'packages': {'go': ['a/b', 'c@v1']}}",
		  "[['go', 'install', 'a/b@latest'], ['go', 'install', 'c@v1']]" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct error err;
		AUTO_ENVIRONMENT struct environment *environment = settings(rows[i].document);
		AUTO_JSON json_t *steps = recipe_steps(&environment->recipe, &err);
		AUTO_JSON json_t *commands = json_array();

		for (size_t j = 0; j < json_array_size(steps); j++)
			json_array_append(commands,
					  json_object_get(json_array_get(steps, j), "argv"));
		assert_json(rows[i].document, commands, rows[i].commands);
		assert_claim(rows[i].document, recipe_is_empty(&environment->recipe) == (i == 0));
	}
}

static void a_users_variable_wins_over_a_managers(void **state)
{
	struct error err;
	AUTO_ENVIRONMENT struct environment *environment = settings(
		"{'packages': {'go': ['a']}, 'build': {'env': {'GOBIN': '/b', 'GOCACHE': '/c'}}}");
	AUTO_JSON json_t *steps = recipe_steps(&environment->recipe, &err);

	assert_json("env", json_object_get(json_array_get(steps, 0), "env"),
		    "{'GOMODCACHE': '/tmp/go-modules'}");
}

static void a_bad_recipe_is_refused(void **state)
{
	static const struct refusal rows[] = {
		{ "{'packages': ['jq']}", "packages: expected an object" },
		{ "{'packages': {'pipp': []}}", "\"pip\"" },
		{ "{'packages': {'apt': 'jq'}}", "apt: expected a list" },
		{ "{'packages': {'apt': ['jq', '-oA=b']}}", "item 2: \"-oA=b\" is not" },
		{ "{'packages': {'apt': ['']}}", "is not a package's name" },
		{ "{'packages': {'pip': ['a\\nb']}}", "not printable" },
		{ "{'setup': 'make'}", "setup: expected a list" },
		{ "{'setup': ['']}", "item 1: expected a command" },
		{ "{'build': {'allow': ['a..b']}}", "build: allow: " },
		{ "{'build': {'allow': [{'host': 'a', 'methods': ['GET']}]}}", "build: allow: " },
		{ "{'build': {'env': {'A=': ''}}}", "build: env: " },
		{ "{'build': {'timeout': 0}}", "too short" },
		{ "{'build': {'mounts': []}}", "unknown key" },
	};

	assert_refusals(rows, COUNT_OF(rows));
}

static bool accepts(field_reader *read, const char *key, size_t count, size_t length)
{
	AUTO_JSON json_t *list = json_array();
	json_t *member;
	struct error err;

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, json_sprintf("%0*d", (int)length, 0));

	AUTO_JSON json_t *value = key ? json_pack("{sO}", key, list) : json_incref(list);
	return read(value, &member, &err) == 0;
}

static void limits_hold_to_the_byte(void **state)
{
	assert_true(accepts(field_packages, "apt", PACKAGES_MAX, PACKAGE_MAX_BYTES));
	assert_false(accepts(field_packages, "apt", PACKAGES_MAX + 1, 1));
	assert_false(accepts(field_packages, "apt", 1, PACKAGE_MAX_BYTES + 1));
	assert_true(accepts(field_commands, NULL, RECIPE_MAX_COMMANDS, RECIPE_MAX_COMMAND_BYTES));
	assert_false(accepts(field_commands, NULL, RECIPE_MAX_COMMANDS + 1, 1));
	assert_false(accepts(field_commands, NULL, 1, RECIPE_MAX_COMMAND_BYTES + 1));
}

static char *content_of(const char *text)
{
	struct error err;
	AUTO_ENVIRONMENT struct environment *environment = settings(text);

	return recipe_content(&environment->recipe, &err);
}

static void content_is_the_commands_hosts_and_variables(void **state)
{
	static const struct {
		const char *a, *b;
		bool same;
	} rows[] = {
		{ "{'packages': {'apt': ['a'], 'pip': ['b']}}",
		  "{'packages': {'pip': ['b'], 'npm': [], 'apt': ['a']}}", true },
		{ "{'build': {'env': {'A': '1', 'B': '2'}, 'allow': ['A.example.']}}",
		  "{'build': {'env': {'B': '2', 'A': '1'}, 'allow': ['a.example']}}", true },
		{ "{'build': {'timeout': 9, 'env': {}}, 'env': {'A': '1'}}", "{}", true },
		{ "{'setup': ['a', 'b']}", "{'setup': ['b', 'a']}", false },
		{ "{'packages': {'apt': ['a']}}", "{'packages': {'pip': ['a']}}", false },
		{ "{'build': {'env': {'A': '1'}}}", "{'build': {'env': {'A': '2'}}}", false },
		{ "{'build': {'allow': ['a']}}", "{}", false },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_FREE char *a = content_of(rows[i].a), *b = content_of(rows[i].b);

		assert_claim(rows[i].a, (strcmp(a, b) == 0) == rows[i].same);
	}
}

static void a_description_hides_the_variables(void **state)
{
	assert_described("{'build': {'env': {'A': '1'}, 'scratch': '1M', 'limits': {'pids': 9}}}",
			 "build", "{'scratch': 1048576, 'limits': {'pids': 9}}");
}

static void the_hosted_form_gives_packages(void **state)
{
	struct error err;
	AUTO_JSON json_t *document = quoted_json(
		"{'config': {'packages': {'type': 'packages', 'pip': ['a'], 'go': []}}}");
	AUTO_ENVIRONMENT struct environment *environment =
		environment_parse_written(document, &err);

	assert_non_null(environment);
	assert_json("packages", environment->recipe.packages, "{'pip': ['a']}");
}

static json_t *merge(const char *base_text, const char *request_text, struct error *err)
{
	AUTO_ENVIRONMENT struct environment *base = settings(base_text);
	AUTO_JSON json_t *request = quoted_json(request_text);

	return environment_merge(base, request, err);
}

#define RECIPE                                                                                     \
	"'packages': {'apt': ['a'], 'pip': ['p']}, 'setup': ['one'],"                              \
	" 'build': {'allow': ['m'], 'env': {'A': '1'}}"

static void a_request_adds_to_a_recipe(void **state)
{
	struct error err;
	AUTO_JSON json_t *merged =
		merge("{" RECIPE "}",
		      "{'packages': {'apt': ['b'], 'go': ['g']}, 'setup': ['two'],"
		      " 'build': {'allow': ['n']}}",
		      &err);

	assert_json("packages", json_object_get(merged, "packages"),
		    "{'apt': ['a', 'b'], 'pip': ['p'], 'go': ['g']}");
	assert_json("setup", json_object_get(merged, "setup"), "['one', 'two']");
	assert_json("build", json_object_get(merged, "build"),
		    "{'allow': ['n'], 'env': {'A': '1'}}");
}

static void a_lock_holds_a_recipe(void **state)
{
	static const struct refusal rows[] = {
		{ "{'packages': {'apt': ['b']}}", "packages: the environment is locked" },
		{ "{'config': {'packages': {'gem': ['b']}}}",
		  "packages: the environment is locked" },
		{ "{'setup': ['two']}", "setup: the environment is locked" },
		{ "{'build': {'env': {'A': '1'}}}", "build: the environment is locked" },
	};
	const char *locked = "{'locked': true, 'image': 'i', " RECIPE "}";
	struct error err;

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		assert_claim(rows[i].document, !merge(locked, rows[i].document, &err));
		assert_error(rows[i].document, &err, rows[i].explanation);
	}
	assert_null(merge("{'locked': true, " RECIPE "}", "{'image': 'mine'}", &err));
	assert_error("an image", &err, "image: the environment is locked");

	AUTO_JSON json_t *merged = merge(locked, "{'setup': []}", &err);
	assert_json("setup", json_object_get(merged, "setup"), "['one']");
}

static void the_session_gets_hosts_and_rules_and_nothing_private(void **state)
{
	struct error err;
	AUTO_ENVIRONMENT struct environment *environment = settings(
		"{'packages': {'pip': ['p'], 'npm': ['n']}, 'env': {'E': '1'}, 'secrets': ['S'],"
		" 'mounts': [{'source': '/s', 'target': '/m'}], 'exec': false, 'scratch': '8M',"
		" 'volumes': [{'name': 'v', 'target': '/v'}], 'limits': {'pids': 9, 'memory': "
		"'1G'},"
		" 'network': {'allow': [{'host': 'api', 'methods': ['GET']}], 'deny': ['d'],"
		"  'unlisted': 'ask'},"
		" 'build': {'allow': ['m'], 'env': {'B': '2'}, 'limits': {'memory': '2G'}}}");
	AUTO_JSON json_t *bounds = quoted_json("{'allow': ['*.org'], 'deny': ['pypi.org']}");
	AUTO_ALLOWLIST struct allowlist *ceiling = ceiling_parse(bounds, &err);
	AUTO_JSON json_t *request = recipe_session_request(environment, "i", ceiling, &err);

	assert_int_equal(json_array_size(json_object_get(request, "request_rules")), 1);
	json_object_del(request, "request_rules");
	assert_json("the request", request,
		    "{'image': 'i', 'rootfs': 'ephemeral', 'labels': {'build': 'true'},"
		    " 'network': {'allow': ['m', 'files.pythonhosted.org:443',"
		    "  'registry.npmjs.org:443', 'api'], 'deny': ['d'], 'unlisted': 'refuse'},"
		    " 'limits': {'pids': 9, 'memory': 2147483648}, 'env': {'B': '2'}}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_key_becomes_its_commands_in_order),
		cmocka_unit_test(a_users_variable_wins_over_a_managers),
		cmocka_unit_test(a_bad_recipe_is_refused),
		cmocka_unit_test(limits_hold_to_the_byte),
		cmocka_unit_test(content_is_the_commands_hosts_and_variables),
		cmocka_unit_test(a_description_hides_the_variables),
		cmocka_unit_test(the_hosted_form_gives_packages),
		cmocka_unit_test(a_request_adds_to_a_recipe),
		cmocka_unit_test(a_lock_holds_a_recipe),
		cmocka_unit_test(the_session_gets_hosts_and_rules_and_nothing_private),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
