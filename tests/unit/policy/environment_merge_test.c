#include "runtime/policy/environment_merge.h"

#include "tests/unit/policy/settings.h"

#define BASE                                                                                       \
	"'name': 'base', 'image': 'debian', 'labels': {'a': '1'}, 'env': {'A': '1'},"              \
	" 'network': {'allow': ['*.example.org:443', '10.0.0.0/8'], 'deny': ['x.example.org']},"   \
	" 'limits': {'memory': '4G', 'cpus': 2}, 'ttl': '1h', 'idle_timeout': 60,"                 \
	" 'mounts': [{'source': '/s', 'target': '/m', 'mode': 'cow'}],"                            \
	" 'volumes': [{'name': 'v', 'target': '/v', 'size': '1G'},"                                \
	"  {'name': 'r', 'target': '/r', 'mode': 'ro'}]"
#define OPEN "{" BASE "}"
#define LOCKED "{'locked': true, " BASE "}"
#define MOUNT(keys) "{'mounts': [{" keys "}]}"
#define VOLUME(keys) "{'volumes': [{" keys "}]}"

struct outcome {
	const char *request, *key, *expected;
};

static struct environment *merge(const char *base_text, const char *request_text, struct error *err)
{
	AUTO_ENVIRONMENT struct environment *base = base_text ? settings(base_text) : NULL;
	AUTO_JSON json_t *request = quoted_json(request_text);
	AUTO_JSON json_t *document = environment_merge(base, request, err);

	return document ? environment_parse(document, err) : NULL;
}

static void assert_outcomes(const char *base, const struct outcome *rows, size_t count)
{
	for (const struct outcome *row = rows; row < rows + count; row++) {
		struct error err;
		AUTO_ENVIRONMENT struct environment *merged = merge(base, row->request, &err);

		if (!merged)
			fail_claim(row->request, "success", err.message);

		AUTO_JSON json_t *document = environment_canonical(merged);
		AUTO_JSON json_t *wanted = quoted_json(row->expected);

		if (!json_equal(json_object_get(document, row->key) ?: json_null(), wanted))
			fail_claim(row->request, row->expected, json_dumps(document, 0));
	}
}

static void assert_refused(const char *base, const struct refusal *rows, size_t count,
			   enum error_code code)
{
	for (const struct refusal *row = rows; row < rows + count; row++) {
		struct error err;

		assert_claim(row->document, !merge(base, row->document, &err));
		assert_error(row->document, &err, row->explanation);
		assert_claim(row->document, err.code == code);
	}
}

static void a_request_adds_to_its_environment(void **state)
{
	static const struct outcome rows[] = {
		{ "{}", "name", "null" },
		{ "{'image': 'other'}", "image", "'other'" },
		{ "{'ttl': null}", "ttl", "3600" },
		{ "{'scratch': '3G'}", "scratch", "3221225472" },
		{ "{'env': {'A': '2', 'B': '3'}}", "env", "{'A': '2', 'B': '3'}" },
		{ "{'labels': {'b': '2'}}", "labels", "{'a': '1', 'b': '2'}" },
		{ "{'limits': {'pids': 9, 'cpus': null}}", "limits",
		  "{'memory': 4294967296, 'cpus': 2, 'pids': 9}" },
		{ "{'network': {'allow': ['a'], 'deny': []}}", "network",
		  "{'allow': ['a', '*.example.org:443', '10.0.0.0/8'], 'deny': ['x.example.org'], "
		  "'unlisted': 'refuse'}" },
		{ MOUNT("'source': '/t', 'target': '/m/'"), "mounts",
		  "[{'source': '/t', 'target': '/m', 'mode': 'ro'}]" },
		{ MOUNT("'source': '/t', 'target': '/n'"), "mounts",
		  "[{'source': '/s', 'target': '/m', 'mode': 'cow'}, {'source': '/t', 'target': "
		  "'/n', 'mode': 'ro'}]" },
	};

	assert_outcomes(OPEN, rows, COUNT_OF(rows));
}

static void a_bad_request_is_refused_whatever_its_environment(void **state)
{
	static const struct refusal rows[] = {
		{ "[]", "expected an object" },
		{ "{'netwrok': null}", "unknown key" },
		{ "{'network': []}", "network: expected an object" },
		{ "{'network': {'allow': 'a'}}", "expected a list" },
		{ "{'network': {'deny': ['a', 'b..c']}}", "item 2" },
		{ "{'network': {'ceiling': ['10.0.0.0/8']}}", "only the manager" },
		{ "{'network': {'lock': []}}", "only the manager" },
		{ "{'env': {'A': null}}", "env: A: expected a string" },
		{ "{'mounts': [7]}", "item 1: expected an object" },
	};

	assert_refused(NULL, rows, COUNT_OF(rows), ERROR_INVALID);
	assert_refused(OPEN, rows, COUNT_OF(rows), ERROR_INVALID);
	assert_refused(LOCKED, rows, COUNT_OF(rows), ERROR_INVALID);
}

static void a_lock_lets_a_caller_narrow(void **state)
{
	static const struct outcome rows[] = {
		{ "{}", "env", "{'A': '1'}" },
		{ "{'image': 'debian', 'env': {}, 'name': 'mine'}", "name", "'mine'" },
		{ "{'ttl': '1h', 'idle_timeout': 59}", "idle_timeout", "59" },
		{ "{'labels': {'b': '2'}}", "labels", "{'a': '1', 'b': '2'}" },
		{ "{'limits': {'memory': '1G', 'cpus': 1}}", "limits",
		  "{'memory': 1073741824, 'cpus': 1}" },
		{ "{'network': {'allow': ['a.example.org:443'], 'deny': ['b']}}", "network",
		  "{'allow': ['a.example.org:443'], 'deny': ['b', 'x.example.org'], 'unlisted': "
		  "'refuse', 'lock': ['*.example.org:443', '10.0.0.0/8']}" },
		{ MOUNT("'source': '/s', 'target': '/m'"), "mounts",
		  "[{'source': '/s', 'target': '/m', 'mode': 'ro'}]" },
		{ VOLUME("'name': 'v', 'target': '/v', 'size': '64M', 'mode': 'ro'"), "locked",
		  "true" },
	};
	static const struct outcome unset[] = {
		{ "{'image': 'any'}", "image", "'any'" },
		{ "{'ttl': '1d', 'limits': {'cpus': 64}}", "ttl", "86400" },
		{ "{'rootfs': 'read-only'}", "rootfs", "'read-only'" },
	};

	assert_outcomes(LOCKED, rows, COUNT_OF(rows));
	assert_outcomes("{'locked': true, 'rootfs': 'ephemeral'}", unset, COUNT_OF(unset));
}

static void a_lock_refuses_all_that_widens(void **state)
{
	static const struct refusal rows[] = {
		{ "{'locked': false}", "locked: " },
		{ "{'image': 'other'}", "image: " },
		{ "{'network': {'unlisted': 'ask'}}", "unlisted: " },
		{ "{'rootfs': 'ephemeral'}", "rootfs: " },
		{ "{'limits': {'memory': '5G'}}", "limits: memory: " },
		{ "{'limits': {'cpus': 2.01}}", "limits: cpus: " },
		{ "{'limits': {'pids': 1025}}", "limits: pids: " },
		{ "{'scratch': '3G'}", "scratch: " },
		{ "{'ttl': '61m'}", "ttl: " },
		{ "{'idle_timeout': 61}", "idle_timeout: " },
		{ "{'env': {'B': '1'}}", "env: " },
		{ "{'env': {'A': '1'}}", "env: " },
		{ "{'labels': {'a': '2'}}", "labels: a: " },
		{ "{'network': {'allow': ['a.example.org']}}", "a.example.org would widen" },
		{ "{'network': {'allow': ['example.org:443']}}", "allow: " },
		{ "{'config': {'networking': {'type': 'unrestricted'}}}", "* would widen" },
		{ MOUNT("'source': '/s', 'target': '/m', 'mode': 'rw'"), "mounts: " },
		{ MOUNT("'source': '/s/sub', 'target': '/m'"), "mounts: " },
		{ MOUNT("'source': '/s', 'target': '/n'"), "mounts: " },
		{ VOLUME("'name': 'w', 'target': '/v', 'size': '1G'"), "volumes: " },
		{ VOLUME("'name': 'v', 'target': '/v', 'size': '2G'"), "volumes: " },
		{ VOLUME("'name': 'v', 'target': '/v'"), "volumes: " },
		{ VOLUME("'name': 'r', 'target': '/r'"), "volumes: " },
	};

	assert_refused(LOCKED, rows, COUNT_OF(rows), ERROR_FORBIDDEN);
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct error err;
		AUTO_ENVIRONMENT struct environment *merged = merge(OPEN, rows[i].document, &err);

		assert_claim(rows[i].document, merged);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_adds_to_its_environment),
		cmocka_unit_test(a_bad_request_is_refused_whatever_its_environment),
		cmocka_unit_test(a_lock_lets_a_caller_narrow),
		cmocka_unit_test(a_lock_refuses_all_that_widens),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
