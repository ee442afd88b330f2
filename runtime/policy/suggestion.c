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

static int compare(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static json_t *sorted_true_keys(json_t *object)
{
	AUTO_FREE const char **keys = calloc(json_object_size(object) + 1, sizeof(*keys));
	AUTO_JSON json_t *list = json_array();
	size_t count = 0;
	const char *key;
	json_t *value;

	if (!keys)
		return NULL;
	json_object_foreach(object, key, value)
		if (json_is_true(value))
			keys[count++] = key;
	qsort(keys, count, sizeof(*keys), compare);
	for (size_t i = 0; i < count; i++)
		if (json_array_append_new(list, json_string(keys[i])) < 0)
			return NULL;
	return take_ptr(&list);
}

json_t *suggestion_from_events(const json_t *events)
{
	AUTO_JSON json_t *wanted = json_object(); /* false once a person has denied it */
	json_t *event;
	size_t i;

	json_array_foreach(events, i, event) {
		const char *reason = json_text(event, "reason", "");
		bool denied = strcmp(reason, verdict_reason(VERDICT_NOT_APPROVED)) == 0;
		char entry[HOST_PATTERN_TEXT_SIZE];

		if (spell_entry(entry, event) &&
		    (denied || (wants_an_entry(reason) && !json_object_get(wanted, entry))) &&
		    json_object_set_new(wanted, entry, json_boolean(!denied)) < 0)
			return NULL;
	}
	return sorted_true_keys(wanted);
}
