#include "tests/unit/policy/settings.h"

static void the_defaults_are_closed(void **state)
{
	static const char *const empty[] = { "{}", "{'network': {'allow': null}, 'rootfs': null}" };

	for (size_t i = 0; i < COUNT_OF(empty); i++) {
		assert_described(empty[i], "network",
				 "{'allow': [], 'deny': [], 'unlisted': 'refuse'}");
		assert_described(empty[i], "rootfs", "'read-only'");
		assert_described(empty[i], "mounts", "[]");
		assert_described(empty[i], "env", "[]");
		assert_described(empty[i], "volumes", "[]");
		assert_described(empty[i], "ttl", "null");
		assert_described(empty[i], "locked", "false");
	}
}

static void settings_are_read_and_described(void **state)
{
	static const char text[] =
		"{'name': 'job-7', 'image': 'debian', 'labels': {'a/b': 'c'},"
		" 'rootfs': 'Ephemeral', 'env': {'log.level': '', 'TOKEN': 's3cret'},"
		" 'network': {'allow': ['A.example.', 'a.example', '*:443'], 'deny': "
		"['10.0.0.0/8']}}";
	AUTO_ENVIRONMENT struct environment *environment = settings(text);

	assert_string_equal(environment->name, "job-7");
	assert_string_equal(environment->image, "debian");
	assert_string_equal(json_text(environment->labels, "a/b", ""), "c");
	assert_string_equal(json_text(environment->env, "TOKEN", ""), "s3cret");
	assert_described(text, "rootfs", "'ephemeral'");
	assert_described(text, "env", "['TOKEN', 'log.level']");
	assert_described(
		text, "network",
		"{'allow': ['a.example', '*:443'], 'deny': ['10.0.0.0/8'], 'unlisted': 'refuse'}");
}

static void mistakes_name_their_key(void **state)
{
	static const struct refusal rows[] = {
		{ "[]", "expected an object, not a list" },
		{ "{'netwrok': {}}", "nearest valid key is \"network\"" },
		{ "{'network': {'alow': []}}", "network: unknown key \"alow\"" },
		{ "{'network': {'allow': 'a.example'}}", "network: allow: expected a list" },
		{ "{'network': {'deny': ['a', 'b..c']}}", "deny: item 2: invalid host \"b..c\"" },
		{ "{'network': {'allow': ['a\\u0000.b']}}", "NUL" },
		{ "{'network': {'unlisted': 'allow'}}", "unlisted: unknown value" },
		{ "{'network': {'ask_timeout': '2h'}}", "ask_timeout: expected whole seconds" },
		{ "{'rootfs': 'rw'}", "use one of: read-only, ephemeral" },
		{ "{'image': ''}", "image: expected 1 to 512" },
		{ "{'name': ''}", "not a valid name" },
		{ "{'name': '-rf'}", "not a valid name" },
		{ "{'name': 'a/../b'}", "not a valid name" },
		{ "{'name': 'a\\n\\u001b[2J'}", "\"a\\x0a\\x1b[2J\"" },
		{ "{'labels': {'a b': ''}}", "not a valid label key" },
		{ "{'labels': {'a': null}}", "labels: a: expected a string" },
		{ "{'env': ['A=b']}", "env: expected an object" },
		{ "{'env': {'PORT': 80}}", "in quotes" },
		{ "{'env': {'': 'b'}}", "not a valid variable name" },
		{ "{'env': {'A ': 'b'}}", "not a valid variable name" },
		{ "{'env': {'TOKEN=s3cret': ''}}", "\"TOKEN=...\" is not" },
		{ "{'env': {'A': 'b\\u0000'}}", "env: A: the text holds a NUL" },
	};

	assert_refusals(rows, COUNT_OF(rows));
}

static void a_host_view_stands_alone(void **state)
{
	static const struct refusal rows[] = {
		{ "{'host_view': {}, 'image': 'read-only'}", "image: cannot be combined" },
		{ "{'host_view': {}, 'rootfs': 'ephemeral'}", "rootfs: cannot be combined" },
		{ "{'host_view': {}, 'build': {'prepare': ['a']}}", "prepare: cannot be combined" },
		{ "{'host_view': {}, 'secrets': ['A']}", "secrets: cannot be combined" },
		{ "{'host_view': {}, 'network': {'allow': [{'host': 'a', 'methods': ['GET']}]}}",
		  "request_rules: cannot be combined" },
	};

	assert_refusals(rows, COUNT_OF(rows));
	assert_described("{'host_view': {}, 'rootfs': 'Read-Only', 'mounts': []}", "rootfs",
			 "'read-only'");
}

static void a_host_that_resembles_a_preset_can_have_rules(void **state)
{
	static const struct refusal rows[] = {
		{ "{'request_rules': [{'host': 'preset:pip'}]}", "cannot have rules" },
	};

	assert_refusals(rows, COUNT_OF(rows));
	assert_described("{'request_rules': [{'host': 'a.preset:443'}]}", "request_rules",
			 "[{'host': 'a.preset:443', 'methods': null, 'paths': null}]");
}

static void lifetimes_and_volumes_are_read(void **state)
{
	static const char text[] =
		"{'ttl': '1h', 'idle_timeout': 1.5, 'mounts': [{'source': '/a', 'target': '/wo'}],"
		" 'volumes': [{'name': 'a', 'target': '/work//'},"
		"  {'name': 'b', 'target': '/works', 'size': '64M', 'mode': 'RO'}]}";
	AUTO_ENVIRONMENT struct environment *environment = settings(text);

	assert_int_equal(environment->ttl_ms, 3600000);
	assert_int_equal(environment->idle_timeout_ms, 1500);
	assert_described(text, "idle_timeout", "1.5");
	assert_described(text, "volumes",
			 "[{'name': 'a', 'target': '/work', 'size': null, 'mode': 'rw'},"
			 " {'name': 'b', 'target': '/works', 'size': 67108864, 'mode': 'ro'}]");
}

#define VOLUME_AT_W "{'volumes': [{'name': 'a', 'target': '/w/x'}"
#define AND_MOUNT(target) VOLUME_AT_W "], 'mounts': [{'source': '/s', 'target': '" target "'}]}"

static void bad_lifetimes_and_volumes_are_refused(void **state)
{
	static const struct refusal rows[] = {
		{ "{'ttl': 0}", "ttl: the duration is too short" },
		{ "{'idle_timeout': '3651d'}", "idle_timeout: the duration is too long" },
		{ "{'volumes': {}}", "expected a list" },
		{ "{'volumes': [{'name': 'a'}]}", "item 1: \"target\" is missing" },
		{ "{'volumes': [{'name': '..', 'target': '/w'}]}", "not a valid name" },
		{ "{'volumes': [{'name': 'a', 'target': '/proc/1'}]}", "nothing can be mounted" },
		{ "{'volumes': [{'name': 'a', 'target': '/w', 'mode': 'cow'}]}", "one of: ro, rw" },
		{ "{'volumes': [{'name': 'a', 'target': '/w', 'size': 0}]}", "too small" },
		{ VOLUME_AT_W ", {'name': 'a', 'target': '/v'}]}", "given twice" },
		{ VOLUME_AT_W ", {'name': 'b', 'target': '/w/x/'}]}", "clashes" },
		{ AND_MOUNT("/w/./x"), "clashes" },
		{ AND_MOUNT("/w"), "clashes" },
		{ AND_MOUNT("/w/x/y"), "clashes" },
	};

	assert_refusals(rows, COUNT_OF(rows));
}

static void every_lifetime_survives_its_description_as_text(void **state)
{
	for (int i = 0; i < 2000; i++) {
		struct error err;
		char text[64];

		snprintf(text, sizeof(text), "{'ttl': '%ud%ums'}", pick(2) * pick(3649),
			 1 + pick(99999));

		AUTO_ENVIRONMENT struct environment *first = settings(text);
		AUTO_JSON json_t *description = environment_describe(first);

		json_object_del(description, "env");

		AUTO_FREE char *stored = json_dumps(description, 0);
		AUTO_ENVIRONMENT struct environment *second = try_settings(stored, &err);

		assert_claim(text, second && second->ttl_ms == first->ttl_ms);
	}
}

static bool have_one_content(const char *a, const char *b)
{
	AUTO_ENVIRONMENT struct environment *first = settings(a);
	AUTO_ENVIRONMENT struct environment *second = settings(b);
	AUTO_JSON json_t *one = environment_canonical(first);
	AUTO_JSON json_t *other = environment_canonical(second);

	return json_equal(one, other);
}

static void the_canonical_form_ignores_only_spelling(void **state)
{
	assert_true(have_one_content("{}", "{'env': {}, 'scratch': null, 'locked': false}"));
	assert_true(have_one_content("{'ttl': '1m', 'network': {'allow': ['A.example.']}}",
				     "{'network': {'allow': ['a.example']}, 'ttl': 60}"));
	assert_false(have_one_content("{'env': {'A': '1'}}", "{'env': {'A': '2'}}"));
	assert_false(have_one_content("{}", "{'limits': {'memory': '1G'}}"));
	assert_false(have_one_content("{}", "{'scratch': '512M'}"));
}

/* Whether `key` may hold `count` values of `length` bytes, whose names have 5 characters. */
static bool fits(const char *key, int count, size_t length)
{
	AUTO_FREE char *value = memset(calloc(1, length + 1), 'x', length);
	AUTO_JSON json_t *document = json_pack("{s{}}", key);
	struct error err;

	for (int i = 0; i < count; i++) {
		char name[16];

		snprintf(name, sizeof(name), "K%04d", i);
		json_object_set_new(json_object_get(document, key), name, json_string(value));
	}

	AUTO_ENVIRONMENT struct environment *environment = environment_parse(document, &err);
	if (!environment)
		assert_error(key, &err, "the most is");
	return environment;
}

static void limits_on_labels_and_variables_are_exact(void **state)
{
	const size_t longest = VARIABLE_MAX_BYTES - sizeof("K0000=");

	assert_true(fits("labels", LABELS_MAX, LABEL_MAX_VALUE));
	assert_false(fits("labels", LABELS_MAX + 1, 1));
	assert_false(fits("labels", 1, LABEL_MAX_VALUE + 1));
	assert_true(fits("env", VARIABLES_MAX, 1));
	assert_false(fits("env", VARIABLES_MAX + 1, 1));
	assert_true(fits("env", 8, longest));
	assert_false(fits("env", 9, longest));
	assert_false(fits("env", 1, longest + 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_defaults_are_closed),
		cmocka_unit_test(settings_are_read_and_described),
		cmocka_unit_test(mistakes_name_their_key),
		cmocka_unit_test(a_host_view_stands_alone),
		cmocka_unit_test(a_host_that_resembles_a_preset_can_have_rules),
		cmocka_unit_test(lifetimes_and_volumes_are_read),
		cmocka_unit_test(bad_lifetimes_and_volumes_are_refused),
		cmocka_unit_test(every_lifetime_survives_its_description_as_text),
		cmocka_unit_test(the_canonical_form_ignores_only_spelling),
		cmocka_unit_test(limits_on_labels_and_variables_are_exact),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
