/*
 * Each line is an entry, after - to revoke it, ! to approve it or anything else to allow it; or =
 * and a replacement's {allow, deny}. No sequence gets past a deny entry or the ceiling, a
 * revocation opens nothing, a replacement leaves open only what it names, and each list can be
 * stored.
 */
#include "runtime/policy/live_change.h"
#include "runtime/policy/network_settings.h"
#include "tests/fuzz/target.h"

#define MAX_STEPS 16

static const char start[] =
	"{\"allow\": [\"*.org\", \"udp://*.org:7\"], \"deny\": [\"no.org\"], \"ceiling\":"
	" [\"*.org\", \"a.net:1\", \"udp://*.org:7\", \"10.0.0.0/8\"]}";

static struct allowlist *list_of(json_t *network)
{
	struct allowlist *list = allowlist_new();
	struct error err;

	REQUIRE(field_network(network, &list, &err) == 0);
	json_decref(network);
	return list;
}

static bool opens(const struct allowlist *list, const char *name, uint32_t service)
{
	return allowlist_check_name(list, name, service) == VERDICT_ALLOWED;
}

static void check_name(const struct allowlist *before, const struct live_change *change,
		       live_changer *changer, const char *name, uint32_t service)
{
	bool is_named = allowlist_check_name(change->named, name, service) == VERDICT_DENIED;
	bool was_open = opens(before, name, service), is_open = opens(change->list, name, service);

	if (changer == live_change_replace)
		REQUIRE(is_named || !is_open);
	else if (!is_named)
		REQUIRE(is_open == was_open);
	else
		REQUIRE(changer == live_change_revoke ? !is_open : is_open || !was_open);
}

static void check(const struct allowlist *before, const struct live_change *change,
		  live_changer *changer)
{
	static const char *const names[] = { "a.org", "b.a.org", "a.net" };
	static const uint32_t services[] = { 1, 7, SERVICE_UDP | 7 };

	for (size_t n = 0; n < COUNT_OF(names); n++)
		for (size_t s = 0; s < COUNT_OF(services); s++)
			check_name(before, change, changer, names[n], services[s]);
	REQUIRE(!opens(change->list, "no.org", 1) && !opens(change->list, "a.net", 7));
}

static live_changer *changer_of(char sign)
{
	switch (sign) {
	case '-':
		return live_change_revoke;
	case '!':
		return live_change_approve;
	case '=':
		return live_change_replace;
	default:
		return live_change_allow;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ALLOWLIST struct allowlist *list = list_of(json_loads(start, 0, NULL));
	AUTO_FREE char *text = strndup((const char *)data, size);
	char *rest = text, *line;

	for (int step = 0; step < MAX_STEPS && (line = strsep(&rest, "\n")) && *line; step++) {
		CLEANUP(live_change_clear) struct live_change change = { 0 };
		AUTO_JSON json_t *hosts =
			*line == '=' ? json_loads(line + 1, 0, NULL) : json_pack("[s]", line + 1);
		live_changer *changer = changer_of(*line);
		struct error err;

		if (changer(list, false, hosts, &change, &err) < 0) {
			require_refusal(&err);
			continue;
		}
		check(list, &change, changer);
		allowlist_free(list);
		list = list_of(network_settings_describe(change.list));
	}
	return 0;
}
