/*
 * The session chose these hosts, so nothing is generalized: a wildcard or an entry with no port
 * would open what it never asked for, and a special address is for a person to write.
 */
#include "runtime/policy/suggestion.h"

#include <arpa/inet.h>
#include <string.h>

#include "runtime/base/json.h"
#include "runtime/policy/address.h"
#include "runtime/policy/allowlist.h"

static bool wants_an_entry(const char *reason)
{
	static const enum verdict verdicts[] = { VERDICT_UNLISTED, VERDICT_UNLISTED_PORT,
						 VERDICT_NOT_DECIDED, VERDICT_TOO_MANY_REQUESTS };

	for (size_t i = 0; i < COUNT_OF(verdicts); i++)
		if (strcmp(reason, verdict_reason(verdicts[i])) == 0)
			return true;
	return false;
}

static bool is_plain(const char *host)
{
	struct in_addr address;

	if (inet_pton(AF_INET, host, &address) == 1)
		return address_classify(ntohl(address.s_addr)) == ADDRESS_PUBLIC;
	return !host_name_is_numeric(host);
}

static bool spell_entry(char out[HOST_PATTERN_TEXT_SIZE], const json_t *event)
{
	const char *host = json_text(event, "host", ""),
		   *protocol = json_text(event, "protocol", "");
	bool udp = strcmp(protocol, "udp") == 0;
	int64_t port = json_whole(event, "port");
	char name[HOST_NAME_SIZE];

	if (strcmp(json_text(event, "type", ""), "net.refused") != 0 ||
	    (!udp && strcmp(protocol, "tcp") != 0) || port < 1 || port > UINT16_MAX ||
	    !host_name_normalize(name, host, strlen(host)) || !is_plain(name))
		return false;
	snprintf(out, HOST_PATTERN_TEXT_SIZE, "%s%s:%u", udp ? "udp://" : "", name, (uint16_t)port);
	return true;
}

json_t *suggestion_from_events(const json_t *events)
{
	AUTO_JSON json_t *wanted = json_object();
	AUTO_JSON json_t *denied = json_object();
	json_t *event;
	size_t i;

	json_array_foreach(events, i, event) {
		const char *reason = json_text(event, "reason", "");
		char entry[HOST_PATTERN_TEXT_SIZE];

		if (!spell_entry(entry, event))
			continue;
		if (strcmp(reason, verdict_reason(VERDICT_NOT_APPROVED)) == 0) {
			json_object_del(wanted, entry);
			if (json_object_set_new(denied, entry, json_true()) < 0)
				return NULL;
		} else if (wants_an_entry(reason) && !json_object_get(denied, entry) &&
			   json_object_set_new(wanted, entry, json_true()) < 0) {
			return NULL;
		}
	}
	return json_sorted_keys(wanted);
}
