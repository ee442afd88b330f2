/*
 * Addresses are tried in order, the next one as soon as the last has failed or has been silent for
 * a quarter of a second, and the first to answer wins. IPv6 addresses are looked up only when the
 * IPv4 ones have run out.
 */
#include "netns/gateway/dial.h"

#include <string.h>

#include "netns/gateway/host_route.h"
#include "netns/gateway/ip_address.h"
#include "netns/gateway/lookup.h"
#include "netns/tcp_socket.h"
#include "netns/watch.h"

#define STAGGER_MS 250
#define DEADLINE_MS 30000
#define MAX_ATTEMPTS 3 /* at once; a further one replaces the oldest */

struct attempt {
	struct dial *dial;
	size_t number;
	struct in6_addr address;
	int fd;
	struct event *connected;
};

struct dial {
	const struct session *session;
	const struct destination *to;
	struct lookup *lookup;
	int family; /* to look up next; AF_UNSPEC when none is left */
	struct lookup_result found;
	size_t next;
	struct attempt attempts[MAX_ATTEMPTS];
	size_t dialled;
	struct event *stagger, *deadline;
	struct dial_outcome outcome; /* so far */
	void (*done)(void *context, const struct dial_outcome *outcome);
	void *context;
};

static void advance(struct dial *dial);

static void conclude(struct dial *dial)
{
	const struct dial_outcome outcome = dial->outcome;

	dial->done(dial->context, &outcome);
}

static void note_failure(struct dial *dial, const struct in6_addr *address, int errnum)
{
	dial->outcome.type = NETWORK_FAILED;
	if (address)
		ip_address_format(dial->outcome.address, address);
	snprintf(dial->outcome.reason, sizeof(dial->outcome.reason), "cannot connect: %s",
		 strerror(errnum));
}

static void abandon(struct attempt *attempt)
{
	watch_free(&attempt->connected);
	close_fd(&attempt->fd);
}

static void on_connected(int fd, short what, void *context)
{
	struct attempt *attempt = context;
	struct dial *dial = attempt->dial;
	int errnum = EIO;

	getsockopt(fd, SOL_SOCKET, SO_ERROR, &errnum, &(socklen_t){ sizeof(errnum) });
	if (errnum) {
		note_failure(dial, &attempt->address, errnum);
		abandon(attempt);
		advance(dial);
		return;
	}
	dial->outcome =
		(struct dial_outcome){ .type = NETWORK_ALLOWED, .fd = take_fd(&attempt->fd) };
	ip_address_format(dial->outcome.address, &attempt->address);
	conclude(dial);
}

/* One that is idle, or else the oldest. */
static struct attempt *choose_attempt(struct dial *dial)
{
	struct attempt *oldest = dial->attempts;

	for (size_t i = 0; i < MAX_ATTEMPTS; i++) {
		if (!dial->attempts[i].connected)
			return &dial->attempts[i];
		if (dial->attempts[i].number < oldest->number)
			oldest = &dial->attempts[i];
	}
	return oldest;
}

static int start_attempt(struct dial *dial, const struct in6_addr *address)
{
	struct attempt *attempt = choose_attempt(dial);
	union socket_address peer;
	socklen_t length = ip_address_to_socket(address, dial->to->port, &peer);
	AUTO_CLOSE int fd =
		socket(peer.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	dial->dialled++;
	if (fd < 0 || tcp_socket_tune(fd) < 0 ||
	    (connect(fd, &peer.any, length) < 0 && errno != EINPROGRESS))
		return -1;
	abandon(attempt);
	attempt->number = dial->dialled;
	attempt->address = *address;
	attempt->fd = take_fd(&fd);
	attempt->connected =
		event_new(dial->session->table->base, attempt->fd, EV_WRITE, on_connected, attempt);
	return attempt->connected ? event_add(attempt->connected, NULL) : -1;
}

static bool permits(struct dial *dial, const struct in6_addr *address)
{
	enum verdict verdict = allowlist_check_resolved(
		dial->session->policy, address, dial->to->port, host_route_is_local(address));

	if (verdict == VERDICT_ALLOWED)
		return true;

	/* Entries name IPv4 addresses only, so IPv6 must not become a way round one. */
	dial->family = AF_UNSPEC;
	if (dial->dialled == 0) {
		dial->outcome.type = NETWORK_REFUSED;
		ip_address_format(dial->outcome.address, address);
		snprintf(dial->outcome.reason, sizeof(dial->outcome.reason), "it leads to %s: %s",
			 dial->outcome.address, verdict_reason(verdict));
	}
	return false;
}

static void on_found(void *context, const struct lookup_result *result)
{
	struct dial *dial = context;

	lookup_free(take_ptr(&dial->lookup));
	dial->found = *result;
	dial->next = 0;
	if (!result->answered)
		dial->family = AF_UNSPEC;
	if (result->count == 0 && dial->dialled == 0)
		snprintf(dial->outcome.reason, sizeof(dial->outcome.reason), "%s", result->failure);
	advance(dial);
}

static void look_further(struct dial *dial)
{
	if (dial->lookup || dial->family == AF_UNSPEC)
		return;
	dial->lookup = lookup_start(dial->session->table->base, dial->to->host, dial->family,
				    on_found, dial);
	dial->family = dial->family == AF_INET ? AF_INET6 : AF_UNSPEC;
	if (!dial->lookup)
		note_failure(dial, NULL, errno);
}

/* An address that has yet to answer, or NULL. */
static const struct in6_addr *awaited(const struct dial *dial)
{
	for (size_t i = 0; i < MAX_ATTEMPTS; i++)
		if (dial->attempts[i].connected)
			return &dial->attempts[i].address;
	return NULL;
}

static void advance(struct dial *dial)
{
	while (dial->next < dial->found.count) {
		const struct in6_addr *address = &dial->found.addresses[dial->next++];

		if (!permits(dial, address))
			continue;
		if (start_attempt(dial, address) == 0) {
			watch_for_ms(dial->stagger, STAGGER_MS);
			return;
		}
		/* "Network is unreachable" over IPv6 would hide why IPv4 failed. */
		if (dial->dialled == 1 || errno != ENETUNREACH)
			note_failure(dial, address, errno);
	}
	look_further(dial);
	if (!dial->lookup && !awaited(dial))
		conclude(dial);
}

static void on_stagger(int fd, short what, void *dial)
{
	advance(dial);
}

static void on_deadline(int fd, short what, void *context)
{
	struct dial *dial = context;

	note_failure(dial, awaited(dial), ETIMEDOUT);
	conclude(dial);
}

struct dial *dial_start(const struct session *session, const struct destination *to,
			void (*done)(void *context, const struct dial_outcome *outcome),
			void *context)
{
	struct dial *dial = malloc(sizeof(*dial));

	if (!dial)
		return NULL;
	*dial = (struct dial){ .session = session,
			       .to = to,
			       .family = to->named ? AF_INET : AF_UNSPEC,
			       .stagger = evtimer_new(session->table->base, on_stagger, dial),
			       .deadline = evtimer_new(session->table->base, on_deadline, dial),
			       .outcome = { .type = NETWORK_FAILED, .fd = -1 },
			       .done = done,
			       .context = context };
	for (size_t i = 0; i < MAX_ATTEMPTS; i++)
		dial->attempts[i] = (struct attempt){ .dial = dial, .fd = -1 };
	if (!to->named)
		dial->found.addresses[dial->found.count++] = ip_address_from_ipv4(to->address);
	if (!dial->stagger || !dial->deadline || watch_for_ms(dial->deadline, DEADLINE_MS) < 0) {
		dial_free(dial);
		return NULL;
	}
	event_active(dial->stagger, EV_TIMEOUT, 0);
	return dial;
}

void dial_free(struct dial *dial)
{
	if (!dial)
		return;
	lookup_free(dial->lookup);
	for (size_t i = 0; i < MAX_ATTEMPTS; i++)
		abandon(&dial->attempts[i]);
	watch_free(&dial->stagger);
	watch_free(&dial->deadline);
	free(dial);
}
