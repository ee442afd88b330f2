#include "runtime/policy/bundle.h"

#include "tests/unit/policy/settings.h"

#define AUTO_BUNDLE CLEANUP(bundle_clear) struct bundle
#define WITH(members) "{'root': {'path': 'rootfs'}, " members "}"
#define RESOURCES(members) WITH("'linux': {'resources': {" members "}}")

static int try_bundle(const char *quoted, struct bundle *bundle, struct error *err)
{
	AUTO_JSON json_t *document = quoted_json(quoted);
	AUTO_FREE char *text = json_dumps(document, 0);

	return bundle_parse(text, strlen(text), bundle, err);
}

static void assert_document(const char *claim, const json_t *got, const char *expected)
{
	AUTO_JSON json_t *wanted = quoted_json(expected);

	if (!json_equal(got, wanted))
		fail_claim(claim, expected, json_dumps(got, 0));
}

static void what_is_honoured_is_carried_over_and_the_rest_is_named(void **state)
{
	static const char plain[] = "{'rootfs': 'ephemeral', 'env': {}, 'limits': {}}";
	static const struct {
		const char *config, *session, *exec, *warnings;
	} rows[] = {
		{ "{'root': {'path': 'rootfs', 'readonly': true}}",
		  "{'rootfs': 'read-only', 'env': {}, 'limits': {}}", "{}", "[]" },
		{ WITH("'process': {'args': ['sh', ''], 'cwd': '/a', 'env': ['A=1', 'B=', "
		       "'A=b=c']}"),
		  "{'rootfs': 'ephemeral', 'env': {'A': 'b=c', 'B': ''}, 'limits': {}}",
		  "{'argv': ['sh', ''], 'cwd': '/a'}", "[]" },
		{ WITH("'process': {'args': [], 'cwd': '', 'user': {'uid': 7}, 'terminal': true}"),
		  plain, "{'user': '7:0', 'terminal': true}", "[]" },
		{ WITH("'process': {'terminal': true, 'consoleSize': {'height': 3, 'width': 4}}"),
		  plain, "{'terminal': {'rows': 3, 'columns': 4}}", "[]" },
		{ WITH("'process': {'terminal': false, 'consoleSize': {'height': 3}}"), plain, "{}",
		  "[]" },
		{ RESOURCES("'memory': {'limit': 9000000}, 'pids': {'limit': 9}, "
			    "'cpu': {'quota': 5000, 'period': 10000}"),
		  "{'rootfs': 'ephemeral', 'env': {}, "
		  "'limits': {'memory': 9000000, 'pids': 9, 'cpus': 0.5}}",
		  "{}", "[]" },
		{ RESOURCES("'cpu': {'quota': 150000, 'period': 0}"),
		  "{'rootfs': 'ephemeral', 'env': {}, 'limits': {'cpus': 1.5}}", "{}", "[]" },
		{ RESOURCES("'memory': {'limit': -1}, 'pids': {'limit': 0}, 'cpu': {'quota': -1}"),
		  plain, "{}", "[]" },
		{ WITH("'ociVersion': '1.0.2', 'annotations': {'a': 'b'}, 'hooks': {}, 'vm': null, "
		       "'hostname': '', 'process': {'noNewPrivileges': true, 'rlimits': []}"),
		  plain, "{}", "[]" },
		{ WITH("'hooks': {'prestart': []}, 'linux': {'resources': {'memory': {'swap': "
		       "1}}}, "
		       "'process': {'noNewPrivileges': false, 'user': {'additionalGids': [4]}}"),
		  plain, "{}",
		  "['hooks is not honoured', 'linux.resources.memory.swap is not honoured', "
		  "'process.noNewPrivileges is not honoured', "
		  "'process.user.additionalGids is not honoured']" },
		{ WITH("'mounts': [{'destination': '/proc', 'type': 'proc'}, 7, "
		       "{'destination': '/dev', 'type': 'bind', 'source': '/dev'}]"),
		  plain, "{}",
		  "['mounts: one with no destination is not honoured', "
		  "'mounts: /dev is not honoured']" },
		{ WITH("'root.readonly': true, 'a\\u001b': 1"), plain, "{}",
		  "['root.readonly is not honoured', 'a\\\\x1b is not honoured']" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_BUNDLE bundle = { 0 };
		struct error err;

		if (try_bundle(rows[i].config, &bundle, &err) < 0)
			fail_claim(rows[i].config, "success", err.message);
		assert_same(rows[i].config, bundle.root, "rootfs");
		assert_document(rows[i].config, bundle.session, rows[i].session);
		assert_document(rows[i].config, bundle.exec, rows[i].exec);
		assert_document(rows[i].config, bundle.warnings, rows[i].warnings);
	}
}

static void a_bad_value_is_refused_by_its_key(void **state)
{
	static const struct refusal rows[] = {
		{ "{}", "root.path is missing" },
		{ "{'root': {'path': ''}}", "root.path is missing" },
		{ "{'root': 'rootfs'}", "root: expected an object" },
		{ "{'root': {'path': '..'}}", "inside the bundle" },
		{ "{'root': {'path': 'a//../../b'}}", "inside the bundle" },
		{ "{'root': {'path': 'a\\u0000'}}", "root.path" },
		{ WITH("'process': {'args': 'sh'}"), "process.args" },
		{ WITH("'process': {'env': ['A=1', 'B']}"), "process.env: item 2" },
		{ WITH("'process': {'env': ['=1']}"), "process.env" },
		{ WITH("'process': {'user': {'uid': 65536}}"), "process.user.uid" },
		{ WITH("'process': {'user': {'gid': -1}}"), "process.user.gid" },
		{ RESOURCES("'memory': {'limit': '1G'}"), "linux.resources.memory.limit" },
		{ RESOURCES("'pids': {'limit': -2}"), "linux.resources.pids.limit" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_BUNDLE bundle = { 0 };
		struct error err;

		assert_claim(rows[i].document, try_bundle(rows[i].document, &bundle, &err) < 0);
		assert_error(rows[i].document, &err, rows[i].explanation);
	}
}

static void warnings_and_size_are_bounded(void **state)
{
	AUTO_JSON json_t *document = quoted_json("{'root': {'path': '..a/b..'}}");
	AUTO_BUNDLE bundle = { 0 }, large = { 0 };
	struct error err;
	char key[16];

	for (int i = 0; i < BUNDLE_MAX_WARNINGS + 6; i++) {
		snprintf(key, sizeof(key), "k%d", i);
		json_object_set_new(document, key, json_true());
	}

	AUTO_FREE char *text = json_dumps(document, 0);
	assert_int_equal(bundle_parse(text, strlen(text), &bundle, &err), 0);
	assert_int_equal(json_array_size(bundle.warnings), BUNDLE_MAX_WARNINGS + 1);
	assert_string_equal(json_string_value(json_array_get(bundle.warnings, BUNDLE_MAX_WARNINGS)),
			    "6 more are not honoured");

	AUTO_FREE char *zeros = calloc(1, BUNDLE_MAX_BYTES + 1);
	assert_int_equal(bundle_parse(zeros, BUNDLE_MAX_BYTES + 1, &large, &err), -1);
	assert_int_equal(err.code, ERROR_TOO_LARGE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_honoured_is_carried_over_and_the_rest_is_named),
		cmocka_unit_test(a_bad_value_is_refused_by_its_key),
		cmocka_unit_test(warnings_and_size_are_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
