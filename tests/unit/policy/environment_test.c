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
	}
}

static void settings_are_read_and_described(void **state)
{
	static const char text[] =
		"{'name': 'job-7', 'image': 'debian', 'labels': {'a/b': 'c'},"
		" 'rootfs': 'Ephemeral', 'env': {'TOKEN': 's3cret', 'log.level': ''},"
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
		{ "{'network': {'unlisted': 'ask'}}", "not offered" },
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
		cmocka_unit_test(limits_on_labels_and_variables_are_exact),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
