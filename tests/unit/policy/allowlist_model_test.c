/* Random lists against a model that walks the entries, with fnmatch() and its own address table. */
#include <fnmatch.h>

#include "runtime/policy/allowlist.h"
#include "tests/unit/policy/addresses.h"

#define ROUNDS 2000
#define MOST_ENTRIES 10

static const uint16_t ports[] = { 1, 63, 64, 443, 65535 };
static const char *const names[] = { "a", "b", "a.a", "b.a", "ab.a", "a.b.a", "b.b.a", "a.ab.a" };
static const unsigned lengths[] = { 0, 7, 8, 9, 16, 24, 31, 32 };

/* With the shortest prefix that may grant each. */
static const struct place {
	const char *address;
	unsigned shortest;
} places[] = {
	{ "192.0.2.1", 0 },  { "192.0.2.200", 0 },  { "198.51.100.1", 0 },     { "10.0.0.1", 8 },
	{ "10.200.0.1", 8 }, { "169.254.1.1", 16 }, { "169.254.169.254", 32 },
};

static struct entry {
	enum list_side side;
	char glob[16]; /* empty for a network */
	uint64_t first, size;
	unsigned length;
	uint16_t port;
} entries[MOST_ENTRIES];
static size_t entry_count;
static unsigned seen[VERDICT_SPECIAL_ADDRESS + 1];

static void add_random_entry(struct allowlist *list, struct entry *entry)
{
	unsigned kind = pick(12);
	struct error err;
	char text[64];
	int used;

	*entry = (struct entry){ .side = pick(4) ? LIST_ALLOW : LIST_DENY,
				 .port = pick(2) ? PICK(ports) : 0 };
	if (kind == 0) {
		entry->glob[0] = '*';
		entry->size = 1ULL << 32;
	} else if (kind < 7) {
		snprintf(entry->glob, sizeof(entry->glob), "%s%s", pick(2) ? "*." : "",
			 PICK(names));
	} else {
		entry->length = PICK(lengths);
		entry->size = 1ULL << (32 - entry->length);
		entry->first = ipv4(PICK(places).address) / entry->size * entry->size;
	}
	if (*entry->glob)
		used = snprintf(text, sizeof(text), "%s", entry->glob);
	else
		used = snprintf(text, sizeof(text), "%s/%u",
				inet_ntoa((struct in_addr){ htonl(entry->first) }), entry->length);
	if (entry->port)
		snprintf(text + used, sizeof(text) - used, ":%u", entry->port);
	assert_claim(text, allowlist_add(list, entry->side, text, &err) == 0);
}

/* Judges `name`, or else `address`. */
static enum verdict model(const char *name, uint64_t address, unsigned shortest, uint16_t port)
{
	bool allowed = false, too_wide = false, other_port = false;

	for (const struct entry *entry = entries; entry < entries + entry_count; entry++) {
		bool on_port = entry->port == 0 || entry->port == port;

		if (name ? fnmatch(entry->glob, name, 0) != 0
			 : address - entry->first >= entry->size)
			continue;
		if (entry->side == LIST_DENY && on_port)
			return VERDICT_DENIED;
		if (entry->side == LIST_DENY)
			continue;
		allowed |= on_port && entry->length >= shortest;
		too_wide |= on_port;
		other_port |= entry->length >= shortest;
	}
	if (allowed)
		return VERDICT_ALLOWED;
	if (too_wide)
		return VERDICT_SPECIAL_ADDRESS;
	return other_port ? VERDICT_UNLISTED_PORT : VERDICT_UNLISTED;
}

static void compare_address(const struct allowlist *list, const struct place *place, uint16_t port)
{
	uint32_t address = ipv4(place->address);
	struct in6_addr resolved = mapped(address);
	bool is_local = pick(4) == 0;
	unsigned shortest = is_local ? 32 : place->shortest;
	enum verdict expected = model(NULL, address, shortest, port);

	assert_int_equal(allowlist_check_address(list, address, port, is_local), expected);
	seen[expected]++;

	if (expected != VERDICT_DENIED && expected != VERDICT_ALLOWED)
		expected = shortest ? VERDICT_SPECIAL_ADDRESS : VERDICT_ALLOWED;
	assert_int_equal(allowlist_check_resolved(list, &resolved, port, is_local), expected);
}

static void note_port(void *visited, uint32_t port)
{
	((uint8_t *)visited)[port]++;
}

/* The packet filter opens the visited ports, so they have to agree with the verdicts. */
static void compare_name(const struct allowlist *list, const char *name)
{
	static uint8_t visited[UINT16_MAX + 1];
	size_t count = allowlist_visit_ports(list, name, note_port, visited);

	assert_int_equal(allowlist_visit_ports(list, name, NULL, NULL), count);
	assert_int_equal(visited[0], model(name, 0, 0, 0) == VERDICT_ALLOWED);
	for (const uint16_t *port = ports; port < ports + COUNT_OF(ports); port++) {
		enum verdict expected = model(name, 0, 0, *port);

		assert_int_equal(allowlist_check_name(list, name, *port), expected);
		assert_int_equal(visited[*port], !visited[0] && expected == VERDICT_ALLOWED);
		count -= visited[*port];
		visited[*port] = 0;
	}
	assert_int_equal(count, visited[0]);
	visited[0] = 0;
}

static void every_verdict_is_the_models(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct allowlist *list = allowlist_new();

		entry_count = pick(MOST_ENTRIES + 1);
		for (size_t i = 0; i < entry_count; i++)
			add_random_entry(list, &entries[i]);
		for (size_t i = 0; i < COUNT_OF(names); i++)
			compare_name(list, names[i]);
		for (size_t i = 0; i < COUNT_OF(places); i++)
			compare_address(list, &places[i], PICK(ports));
		allowlist_free(list);
	}
	for (size_t verdict = 0; verdict < COUNT_OF(seen); verdict++)
		assert_true(seen[verdict] > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_verdict_is_the_models) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
