#include "cli/full/wrap_hosts.h"

#include <string.h>

#include "runtime/policy/allowlist.h"

void wrap_hosts_clear(struct wrap_hosts *hosts)
{
	json_decref(hosts->added);
	json_decref(hosts->denied);
	json_decref(hosts->reasons);
}

static bool covers(const struct allowlist *list, const char *host)
{
	struct host_pattern pattern;
	struct error ignored;

	return host_pattern_parse(host, &pattern, &ignored) == 0 &&
	       allowlist_covers(list, LIST_DENY, &pattern);
}

void wrap_hosts_explain(const struct wrap_hosts *hosts, json_t *refusal)
{
	char host[HOST_PATTERN_TEXT_SIZE];
	struct error ignored;
	json_t *entry;
	size_t i;

	if (strcmp(json_text(refusal, "reason", ""), verdict_reason(VERDICT_DENIED)) != 0)
		return;

	/* With a precision of 0, no port is printed as nothing. */
	int port = (int)json_whole(refusal, "port");
	snprintf(host, sizeof(host), "%s%s%.0d", json_text(refusal, "host", ""), port ? ":" : "",
		 port);
	json_array_foreach(hosts->denied, i, entry) {
		json_t *reason = json_object_get(hosts->reasons, json_string_value(entry));
		AUTO_ALLOWLIST struct allowlist *list = reason ? allowlist_new() : NULL;

		if (list &&
		    allowlist_add(list, LIST_DENY, json_string_value(entry), &ignored) == 0 &&
		    covers(list, host)) {
			json_object_set(refusal, "reason", reason);
			return;
		}
	}
}

static int add_uncovered(json_t *out, const json_t *entries, const struct allowlist *denied,
			 struct error *err)
{
	json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry)
		if (!covers(denied, json_string_value(entry)) && json_array_append(out, entry) < 0)
			return error_sys(err, "cannot hold the list of hosts");
	return 0;
}

/* The manager would refuse the whole request for one entry that can never be allowed. */
json_t *wrap_hosts_replacement(const struct wrap_hosts *hosts, const json_t *network,
			       struct error *err)
{
	AUTO_ALLOWLIST struct allowlist *denied = allowlist_new();
	AUTO_JSON json_t *body =
		json_built(denied ? json_pack("{s[] s[]}", "allow", "deny") : NULL, err);
	json_t *allow = json_object_get(body, "allow"), *entry;
	size_t i;

	if (!body)
		return NULL;
	json_array_foreach(hosts->denied, i, entry)
		if (allowlist_add(denied, LIST_DENY, json_string_value(entry), err) < 0)
			return NULL;
	if (add_uncovered(allow, json_object_get(network, "allow"), denied, err) < 0 ||
	    add_uncovered(allow, hosts->added, denied, err) < 0 ||
	    add_uncovered(json_object_get(body, "deny"), json_object_get(network, "deny"), denied,
			  err) < 0)
		return NULL;
	return take_ptr(&body);
}
