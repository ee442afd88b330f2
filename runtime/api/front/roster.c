#include "runtime/api/front/roster.h"

#include <search.h>
#include <string.h>

#define SOURCE_SHARE 4
#define PREFIX_BYTES 8

struct source {
	struct in6_addr key;
	TAILQ_ENTRY(source) entry;
	size_t count, idle_count;
	TAILQ_HEAD(, seat) idle; /* oldest first */
};

static int compare(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct in6_addr));
}

static struct in6_addr key_of(const union front_address *peer)
{
	struct in6_addr key = { .s6_addr = { [10] = 0xff, 0xff } };

	if (peer->any.sa_family == AF_INET) {
		key.s6_addr32[3] = peer->v4.sin_addr.s_addr;
		return key;
	}
	key = peer->v6.sin6_addr;
	if (!IN6_IS_ADDR_V4MAPPED(&key))
		memset(key.s6_addr + PREFIX_BYTES, 0, sizeof(key) - PREFIX_BYTES);
	return key;
}

static struct source *source_of(struct roster *roster, const union front_address *peer)
{
	struct in6_addr key = key_of(peer);
	struct source **known = tfind(&key, &roster->index, compare);

	if (known)
		return *known;

	AUTO_FREE struct source *source = malloc(sizeof(*source));
	if (!source)
		return NULL;
	*source = (struct source){ .key = key };
	TAILQ_INIT(&source->idle);
	if (!tsearch(source, &roster->index, compare))
		return NULL;
	TAILQ_INSERT_TAIL(&roster->sources, source, entry);
	return take_ptr(&source);
}

void roster_init(struct roster *roster, size_t most)
{
	*roster =
		(struct roster){ .most = most,
				 .most_idle_per_source = (most + SOURCE_SHARE - 1) / SOURCE_SHARE };
	TAILQ_INIT(&roster->sources);
}

void roster_set_idle(struct seat *seat, bool is_idle)
{
	struct source *source = seat->source;

	if (seat->is_idle == is_idle)
		return;
	seat->is_idle = is_idle;
	if (is_idle) {
		TAILQ_INSERT_TAIL(&source->idle, seat, entry);
		source->idle_count++;
	} else {
		TAILQ_REMOVE(&source->idle, seat, entry);
		source->idle_count--;
	}
}

int roster_join(struct roster *roster, struct seat *seat, const union front_address *peer)
{
	seat->source = source_of(roster, peer);
	if (!seat->source)
		return -1;
	seat->is_idle = false;
	roster_set_idle(seat, true);
	seat->source->count++;
	roster->count++;
	return 0;
}

void roster_leave(struct roster *roster, struct seat *seat)
{
	struct source *source = seat->source;

	roster_set_idle(seat, false);
	seat->source = NULL;
	roster->count--;
	if (--source->count > 0)
		return;
	tdelete(source, &roster->index, compare);
	TAILQ_REMOVE(&roster->sources, source, entry);
	free(source);
}

struct seat *roster_surplus(const struct roster *roster, const struct seat *newcomer)
{
	const struct source *source, *heaviest = TAILQ_FIRST(&roster->sources);

	if (newcomer->source->idle_count > roster->most_idle_per_source)
		return TAILQ_FIRST(&newcomer->source->idle);
	if (roster->count <= roster->most)
		return NULL;
	TAILQ_FOREACH(source, &roster->sources, entry)
		if (source->idle_count > heaviest->idle_count)
			heaviest = source;
	return TAILQ_FIRST(&heaviest->idle);
}
