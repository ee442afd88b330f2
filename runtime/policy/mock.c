#include "runtime/policy/mock.h"

#include "runtime/base/json.h"

int mock_add(struct allowlist *list, const char *host, int64_t port, struct error *err)
{
	struct host_pattern pattern;
	char key[HOST_PATTERN_TEXT_SIZE];

	if (host_pattern_parse(host, &pattern, err) < 0)
		return -1;
	host_pattern_format(key, &pattern);
	if (pattern.kind != PATTERN_NAME || pattern.udp) {
		error_set(err, ERROR_INVALID, "a mock stands in for one name over TCP, not for %s",
			  key);
		return error_remedy(err, "write NAME or NAME:PORT");
	}
	if (port < 1 || port > UINT16_MAX)
		return error_set(err, ERROR_INVALID, "the port of a mock is from 1 to 65535");

	json_t *mocks = allowlist_mocks(list);
	if (json_object_size(mocks) >= MOCKS_MAX && !json_object_get(mocks, key))
		return error_set(err, ERROR_LIMIT, "a session has at most %d mocks", MOCKS_MAX);
	if (allowlist_set_mock(list, key, port) < 0)
		return error_sys(err, "cannot hold the mock");
	return 0;
}

int mock_add_all(struct allowlist *list, json_t *mocks, struct error *err)
{
	const char *host;
	json_t *port;

	json_object_foreach(mocks, host, port)
		if (mock_add(list, host, json_integer_value(port), err) < 0)
			return -1;
	return 0;
}

uint16_t mock_find(const struct allowlist *list, const char *name, uint16_t port)
{
	const json_t *mocks = allowlist_mocks(list);
	char key[HOST_PATTERN_TEXT_SIZE];

	if (!mocks)
		return 0;
	snprintf(key, sizeof(key), "%s:%u", name, port);
	return json_whole(mocks, key) ?: json_whole(mocks, name);
}
