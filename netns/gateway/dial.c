/*
 * Addresses are tried in order, the next one as soon as the last has failed or has been silent for
 * a quarter of a second, and the first to answer wins. IPv6 addresses are looked up only when the
 * IPv4 ones have run out.
 */
#include "netns/gateway/dial.h"

#include <string.h>

#include "netns/gateway/ip_address.h"
#include "netns/gateway/recent_lookups.h"
#include "netns/gateway/tunnel.h"
#include "netns/watch.h"
#include "runtime/base/embedded_address.h"
#include "runtime/base/text.h"
#include "runtime/confine/host_route.h"

#define STAGGER_MS 250
#define DEADLINE_MS 30000
#define MAX_ATTEMPTS 3 /* at once; a further one replaces the oldest */

struct attempt {
	struct dial *dial;
	size_t number;
	struct in6_addr address;
	int fd;
	struct event *connected;
	struct tunnel *tunnel; /* in its place, through the proxy */
};

struct dial {
	struct session *session;
	const struct destination *to;
	struct pacer_ticket ticket;
	bool by_name;       /* the proxy is yet to be given the name */
	uint16_t mock_port; /* on loopback, in place of the destination; or 0 */
	struct lookup *lookup;
	int family; /* to look up next; AF_UNSPEC when none is left */
	struct lookup_result found;
	size_t next;
	struct attempt attempts[MAX_ATTEMPTS];
	bool races; /* it has the descriptors for more than one of them */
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

	pacer_finish(&dial->ticket);
	dial->done(dial->context, &outcome);
}

static void note_failure(struct dial *dial, const struct in6_addr *address, const char *why)
{
	dial->outcome.type = NETWORK_FAILED;
	if (address)
		ip_address_format(dial->outcome.address, address);
	snprintf(dial->outcome.reason, sizeof(dial->outcome.reason), "cannot connect: %s", why);
}

static void abandon(struct attempt *attempt)
{
	tunnel_free(take_ptr(&attempt->tunnel));
	watch_free(&attempt->connected);
	close_fd(&attempt->fd);
}

static bool is_busy(const struct attempt *attempt)
{
	return attempt->connected || attempt->tunnel;
}

/* An address that has yet to answer, or NULL. */
static const struct in6_addr *awaited(const struct dial *dial)
{
	for (size_t i = 0; i < MAX_ATTEMPTS; i++)
		if (is_busy(&dial->attempts[i]))
			return &dial->attempts[i].address;
	return NULL;
}

/* The policy may have changed since the address was checked. */
static void succeed(struct attempt *attempt)
{
	struct dial *dial = attempt->dial;
	const char *refusal = destination_review(dial->session, dial->to, &attempt->address);

	dial->outcome = (struct dial_outcome){ .type = refusal ? NETWORK_REFUSED : NETWORK_ALLOWED,
					       .fd = refusal ? -1 : take_fd(&attempt->fd),
					       .peer = attempt->address };
	text_copy(dial->outcome.reason, sizeof(dial->outcome.reason), refusal ?: "");
	ip_address_format(dial->outcome.address, &attempt->address);
	conclude(dial);
}

static void fail(struct attempt *attempt, const char *why)
{
	note_failure(attempt->dial, &attempt->address, why);
	abandon(attempt);
	advance(attempt->dial);
}

static void on_connected(int fd, short what, void *attempt)
{
	int errnum = EIO;

	getsockopt(fd, SOL_SOCKET, SO_ERROR, &errnum, &(socklen_t){ sizeof(errnum) });
	if (errnum)
		fail(attempt, strerror(errnum));
	else
		succeed(attempt);
}

static void on_tunnelled(void *context, int fd, const char *failure)
{
	struct attempt *attempt = context;

	attempt->fd = fd;
	if (fd < 0)
		fail(attempt, failure);
	else
		succeed(attempt);
}

/* One that is idle, or else the oldest. */
static struct attempt *choose_attempt(struct dial *dial)
{
	struct attempt *oldest = dial->attempts;

	if (!dial->races && awaited(dial))
		dial->races = session_borrow_room(dial->session);
	for (size_t i = 0; i < (dial->races ? MAX_ATTEMPTS : 1); i++) {
		if (!is_busy(&dial->attempts[i]))
			return &dial->attempts[i];
		if (dial->attempts[i].number < oldest->number)
			oldest = &dial->attempts[i];
	}
	return oldest;
}

static bool may_use_proxy(const struct session *session, const struct destination *to)
{
	return !to->udp && !destination_mock(session, to) &&
	       proxy_carries_name(&session->table->proxy, to->named ? to->host : NULL, to->port);
}

static int start_tunnel(struct attempt *attempt, const char *host)
{
	const struct dial *dial = attempt->dial;

	attempt->tunnel = tunnel_start(dial->session, host, dial->to->port, on_tunnelled, attempt);
	return attempt->tunnel ? 0 : -1;
}

static int start_attempt(struct dial *dial, const struct in6_addr *address)
{
	const struct destination *to = dial->to;
	bool proxied = may_use_proxy(dial->session, to) &&
		       proxy_carries_address(&dial->session->table->proxy, address, to->port,
					     host_route_is_local(address));
	int fd = proxied ? -1
			 : ip_address_connect(address, dial->mock_port ?: to->port,
					      to->udp ? SOCK_DGRAM : SOCK_STREAM);
	struct attempt *attempt = choose_attempt(dial);
	char text[INET6_ADDRSTRLEN];

	dial->dialled++;
	if (!proxied && fd < 0)
		return -1;
	abandon(attempt);
	*attempt = (struct attempt){
		.dial = dial, .number = dial->dialled, .address = *address, .fd = fd
	};
	if (proxied) {
		ip_address_format(text, address);
		return start_tunnel(attempt, text);
	}
	attempt->connected =
		event_new(dial->session->table->base, fd, EV_WRITE, on_connected, attempt);
	return attempt->connected ? event_add(attempt->connected, NULL) : -1;
}

static bool permits(struct dial *dial, const struct in6_addr *address)
{
	enum verdict verdict = allowlist_check_resolved(dial->session->policy, address,
							destination_service(dial->to),
							host_route_is_local(address));

	if (verdict == VERDICT_ALLOWED || dial->mock_port)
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
	if (dial->family == AF_INET6)
		recent_lookups_keep(&dial->session->recent_lookups, dial->to->host, result,
				    clock_monotonic_ms());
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
	dial->lookup = lookup_start(dial->session, dial->to->host, dial->family, on_found, dial);
	dial->family = dial->family == AF_INET ? AF_INET6 : AF_UNSPEC;
	if (!dial->lookup)
		note_failure(dial, NULL, strerror(errno));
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
			note_failure(dial, address, strerror(errno));
	}
	look_further(dial);
	if (!dial->lookup && !awaited(dial))
		conclude(dial);
}

/* A name that any resolver reads as an address, or as loopback, is checked here instead. */
static bool leaves_name_to_proxy(const struct session *session, const struct destination *to)
{
	const char *dot = strrchr(to->host, '.');

	return to->named && session->table->proxy.server.resolves && may_use_proxy(session, to) &&
	       !host_name_is_numeric(to->host) &&
	       strcmp(dot ? dot + 1 : to->host, "localhost") != 0;
}

static void skip_recent_lookup(struct dial *dial)
{
	const struct lookup_result *recent = recent_lookups_find(
		dial->session->recent_lookups, dial->to->host, clock_monotonic_ms());

	if (recent && dial->family == AF_INET) {
		dial->found = *recent;
		dial->family = AF_INET6;
	}
}

static void on_stagger(int fd, short what, void *context)
{
	struct dial *dial = context;

	if (dial->by_name && start_tunnel(dial->attempts, dial->to->host) < 0)
		note_failure(dial, NULL, strerror(errno));
	dial->by_name = false;
	advance(dial);
}

static void on_deadline(int fd, short what, void *context)
{
	struct dial *dial = context;

	note_failure(dial, awaited(dial), strerror(ETIMEDOUT));
	conclude(dial);
}

struct dial *dial_start(struct session *session, const struct destination *to,
			void (*done)(void *context, const struct dial_outcome *outcome),
			void *context)
{
	bool by_name = leaves_name_to_proxy(session, to);
	uint16_t mock_port = destination_mock(session, to);
	struct dial *dial = malloc(sizeof(*dial));

	if (!dial)
		return NULL;
	*dial = (struct dial){ .session = session,
			       .to = to,
			       .by_name = by_name,
			       .mock_port = mock_port,
			       .family = to->named && !by_name && !mock_port ? AF_INET : AF_UNSPEC,
			       .stagger = evtimer_new(session->table->base, on_stagger, dial),
			       .deadline = evtimer_new(session->table->base, on_deadline, dial),
			       .outcome = { .type = NETWORK_FAILED, .fd = -1 },
			       .done = done,
			       .context = context };
	for (size_t i = 0; i < MAX_ATTEMPTS; i++)
		dial->attempts[i] = (struct attempt){ .dial = dial, .fd = -1 };
	if (!to->named || mock_port)
		dial->found.addresses[dial->found.count++] =
			address_from_ipv4(mock_port ? INADDR_LOOPBACK : to->address);
	if (!dial->stagger || !dial->deadline || watch_for_ms(dial->deadline, DEADLINE_MS) < 0) {
		dial_free(dial);
		return NULL;
	}
	skip_recent_lookup(dial);
	pacer_join(&session->dials, &dial->ticket, dial->stagger);
	return dial;
}

void dial_free(struct dial *dial)
{
	if (!dial)
		return;
	if (dial->races)
		session_return_room(dial->session);
	pacer_leave(&dial->ticket);
	lookup_free(dial->lookup);
	for (size_t i = 0; i < MAX_ATTEMPTS; i++)
		abandon(&dial->attempts[i]);
	watch_free(&dial->stagger);
	watch_free(&dial->deadline);
	free(dial);
}
