/*
 * A query never walks the entries. It spells out each pattern that could cover the host (one for
 * each label of a name, or each prefix length in use) and looks that up. The index is a jansson
 * object, whose hash has a random seed, because tenants choose the keys. It has two kinds of key:
 *
 *     "HOST SERVICE"   an entry; SERVICE is 0 for every TCP port
 *     "HOST"           the position of the last entry for HOST, which links to the one before it
 */
#include "runtime/policy/pattern_set.h"

#include <string.h>

#include "runtime/base/json.h"
#include "runtime/base/text.h"
#include "runtime/policy/address.h"

#define KEY_SIZE (HOST_PATTERN_TEXT_SIZE + 8)

struct pattern_entry {
	struct host_pattern pattern;
	size_t previous; /* positions count from 1; 0 ends the chain */
};

static char *host_key(char out[KEY_SIZE], const struct host_pattern *pattern)
{
	struct host_pattern host = *pattern;

	/* The first letter keeps the name "192.0.2.1" apart from that address. */
	out[0] = 'a' + host.kind;
	host.port = 0;
	host.udp = false;
	host_pattern_format(out + 1, &host);
	return out;
}

static char *entry_key(char out[KEY_SIZE], const struct host_pattern *pattern, uint32_t service)
{
	size_t length = strlen(host_key(out, pattern));

	snprintf(out + length, KEY_SIZE - length, " %u", service);
	return out;
}

static size_t last_position(const struct pattern_set *set, const struct host_pattern *host)
{
	char key[KEY_SIZE];

	if (!(set->kinds & 1U << host->kind))
		return 0;
	return json_integer_value(json_object_get(set->index, host_key(key, host)));
}

static bool has_service(const struct pattern_set *set, const struct host_pattern *host,
			uint32_t service)
{
	char key[KEY_SIZE];

	return json_object_get(set->index, entry_key(key, host, service)) != NULL;
}

void pattern_set_clear(struct pattern_set *set)
{
	json_decref(set->index);
	json_decref(set->texts);
	if (set->owners && --*set->owners == 0) {
		free(set->owners);
		free(set->entries);
	}
	*set = (struct pattern_set){ .spans_udp = set->spans_udp };
}

void pattern_set_share(struct pattern_set *set, const struct pattern_set *source)
{
	bool spans_udp = set->spans_udp;

	pattern_set_clear(set);
	*set = *source;
	set->spans_udp = spans_udp;
	json_incref(set->index);
	json_incref(set->texts);
	if (set->owners)
		++*set->owners;
}

json_t *pattern_set_describe(const struct pattern_set *set)
{
	if (set->texts)
		return json_copy(set->texts);

	AUTO_JSON json_t *texts = json_array();
	char text[HOST_PATTERN_TEXT_SIZE];

	for (size_t i = 0; i < set->count; i++) {
		host_pattern_format(text, &set->entries[i].pattern);
		if (json_array_append_new(texts, json_string(text)) < 0)
			return NULL;
	}
	return take_ptr(&texts);
}

bool pattern_set_holds(const struct pattern_set *set, const struct host_pattern *pattern)
{
	return has_service(set, pattern, host_pattern_service(pattern));
}

static int own_storage(struct pattern_set *set)
{
	if (set->owners && *set->owners == 1)
		return 0;

	AUTO_FREE size_t *owners = malloc(sizeof(*owners));
	AUTO_FREE struct pattern_entry *entries = calloc(set->count + 1, sizeof(*entries));
	AUTO_JSON json_t *index = set->index ? json_copy(set->index) : json_object();

	if (!owners || !entries || !index ||
	    json_object_size(index) != json_object_size(set->index))
		return -1;
	if (set->owners) {
		memcpy(entries, set->entries, set->count * sizeof(*entries));
		--*set->owners;
	}
	json_decref(set->index);
	*owners = 1;
	set->owners = take_ptr(&owners);
	set->entries = take_ptr(&entries);
	set->capacity = set->count + 1;
	set->index = take_ptr(&index);
	return 0;
}

static int make_room(struct pattern_set *set)
{
	if (own_storage(set) < 0)
		return -1;
	if (set->count == set->capacity) {
		size_t capacity = set->capacity + set->capacity / 2 + 1;
		struct pattern_entry *entries =
			reallocarray(set->entries, capacity, sizeof(*entries));

		if (!entries)
			return -1;
		set->entries = entries;
		set->capacity = capacity;
	}
	return 0;
}

int pattern_set_add(struct pattern_set *set, const struct host_pattern *pattern)
{
	char entry[KEY_SIZE], host[KEY_SIZE];
	size_t previous = last_position(set, pattern);

	entry_key(entry, pattern, host_pattern_service(pattern));
	host_key(host, pattern);
	if (make_room(set) < 0 || json_object_set_new(set->index, entry, json_true()) < 0)
		return -1;
	if (json_object_set_new(set->index, host, json_integer(set->count + 1)) < 0) {
		json_object_del(set->index, entry);
		return -1;
	}
	set->entries[set->count++] = (struct pattern_entry){ *pattern, previous };
	json_decref(take_ptr(&set->texts));
	set->has_udp |= pattern->udp;
	set->has_all |= pattern->kind == PATTERN_ANY && host_pattern_service(pattern) == 0;
	set->kinds |= 1U << pattern->kind;
	if (pattern->kind == PATTERN_NETWORK)
		set->prefix_lengths |= (uint64_t)1 << pattern->prefix_length;
	return 0;
}

const struct host_pattern *pattern_set_at(const struct pattern_set *set, size_t index)
{
	return index < set->count ? &set->entries[index].pattern : NULL;
}

/* Returns the stronger of `best` and what the entries for exactly `host` say of its port. */
static enum pattern_match improve(enum pattern_match best, const struct pattern_set *set,
				  const struct host_pattern *host)
{
	if (best == MATCH_FULL || !last_position(set, host))
		return best;
	if (host->udp && has_service(set, host, host_pattern_service(host)))
		return MATCH_FULL;
	if (host->udp && !set->spans_udp)
		return MATCH_OTHER_PORT;
	return has_service(set, host, 0) || has_service(set, host, host->port) ? MATCH_FULL
									       : MATCH_OTHER_PORT;
}

/* Steps through a.b.c, *.b.c, *.c and *. Returns false after the last. */
static bool widen(struct host_pattern *host)
{
	const char *dot = strchr(host->name, '.');

	if (host->kind == PATTERN_ANY)
		return false;
	if (dot)
		memmove(host->name, dot + 1, strlen(dot));
	host->kind = dot ? PATTERN_WILDCARD : PATTERN_ANY;
	return true;
}

static enum pattern_match match_names(const struct pattern_set *set, struct host_pattern host)
{
	enum pattern_match best = MATCH_NONE;

	do
		best = improve(best, set, &host);
	while (widen(&host));
	return best;
}

static enum pattern_match match_network(const struct pattern_set *set,
					const struct host_pattern *network, unsigned shortest)
{
	struct host_pattern host = { .kind = PATTERN_ANY,
				     .port = network->port,
				     .udp = network->udp };
	enum pattern_match best = shortest == 0 ? improve(MATCH_NONE, set, &host) : MATCH_NONE;

	host.kind = PATTERN_NETWORK;
	for (unsigned length = shortest; length <= network->prefix_length; length++)
		if (set->prefix_lengths >> length & 1) {
			host.address = network->address & address_mask(length);
			host.prefix_length = length;
			best = improve(best, set, &host);
		}
	return best;
}

enum pattern_match pattern_set_match_name(const struct pattern_set *set, const char *name,
					  uint32_t service)
{
	struct host_pattern host = { .kind = PATTERN_NAME,
				     .port = (uint16_t)service,
				     .udp = service & SERVICE_UDP };

	text_copy(host.name, sizeof(host.name), name);
	return match_names(set, host);
}

enum pattern_match pattern_set_match_address(const struct pattern_set *set, uint32_t address,
					     uint32_t service, unsigned shortest)
{
	struct host_pattern host = { .address = address,
				     .prefix_length = 32,
				     .port = (uint16_t)service,
				     .udp = service & SERVICE_UDP };

	return match_network(set, &host, shortest);
}

bool pattern_set_covers(const struct pattern_set *set, const struct host_pattern *pattern,
			unsigned shortest)
{
	if (set->count == 0)
		return false;
	if (pattern->kind == PATTERN_NETWORK)
		return match_network(set, pattern, shortest) == MATCH_FULL;
	return (set->has_all && !pattern->udp) || match_names(set, *pattern) == MATCH_FULL;
}

void pattern_set_collect_ports(const struct pattern_set *set, const char *name,
			       struct port_set *ports)
{
	struct host_pattern host = { .kind = PATTERN_NAME };

	text_copy(host.name, sizeof(host.name), name);
	do
		for (size_t at = last_position(set, &host); at;
		     at = set->entries[at - 1].previous) {
			uint32_t service = host_pattern_service(&set->entries[at - 1].pattern);

			ports->words[service / 64] |= (uint64_t)1 << service % 64;
		}
	while (widen(&host));
}
