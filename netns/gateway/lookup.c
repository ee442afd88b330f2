/*
 * Each lookup has a c-ares channel of its own. That costs tens of microseconds, and in return it
 * reads the host's current resolv.conf, has a fresh source port, shares no state with another
 * session's lookups and can be abandoned alone.
 */
#include "netns/gateway/lookup.h"

#include <ares.h>
#include <limits.h>
#include <netdb.h>
#include <sys/param.h>

#include "netns/gateway/session.h"
#include "netns/watch.h"
#include "runtime/base/embedded_address.h"

#define FIRST_TIMEOUT_MS 2000
#define TRIES 2

/* UDP and TCP to each of a few servers. */
#define MAX_SOCKETS 8

struct lookup {
	struct session *session;
	ares_channel channel;
	struct event *sockets[MAX_SOCKETS];
	size_t opened; /* each but the first has borrowed room from the session */
	struct event *timer;
	bool finished;
	struct lookup_result result;
	void (*done)(void *context, const struct lookup_result *result);
	void *context;
};

int lookup_prepare(struct error *err)
{
	int status = ares_library_init(ARES_LIB_INIT_ALL);

	if (status != ARES_SUCCESS)
		return error_set(err, ERROR_INTERNAL, "cannot start c-ares: %s",
				 ares_strerror(status));
	return 0;
}

static void set_timer(struct lookup *lookup)
{
	struct timeval longest = clock_timeval(lookup->finished ? 0 : FIRST_TIMEOUT_MS), next;

	event_add(lookup->timer, ares_timeout(lookup->channel, &longest, &next));
}

static void on_activity(int fd, short what, void *context)
{
	struct lookup *lookup = context;

	ares_process_fd(lookup->channel, what & EV_READ ? fd : ARES_SOCKET_BAD,
			what & EV_WRITE ? fd : ARES_SOCKET_BAD);
	if (!lookup->finished) {
		set_timer(lookup);
		return;
	}

	const struct lookup_result result = lookup->result;
	lookup->done(lookup->context, &result);
}

/* A socket that cannot be watched is left to time out. */
static void on_socket_state(void *context, ares_socket_t fd, int readable, int writable)
{
	struct lookup *lookup = context;
	struct event **vacant = NULL;

	for (struct event **slot = lookup->sockets; slot < lookup->sockets + MAX_SOCKETS; slot++) {
		if (*slot && event_get_fd(*slot) == fd)
			watch_free(slot);
		if (!*slot)
			vacant = slot;
	}
	if (!vacant || (!readable && !writable))
		return;
	*vacant = event_new(lookup->session->table->base, fd,
			    EV_PERSIST | (readable ? EV_READ : 0) | (writable ? EV_WRITE : 0),
			    on_activity, lookup);
	if (*vacant)
		event_add(*vacant, NULL);
}

/* c-ares keeps its socket to a silent server while it asks the next. One that fails is skipped. */
static int on_new_socket(ares_socket_t fd, int type, void *context)
{
	struct lookup *lookup = context;

	if (lookup->opened && !session_borrow_room(lookup->session))
		return -1;
	lookup->opened++;
	return ARES_SUCCESS;
}

static void add_address(struct lookup_result *result, const struct sockaddr *any)
{
	const struct sockaddr_in *ipv4 = (const void *)any;
	const struct sockaddr_in6 *ipv6 = (const void *)any;

	if (result->count == LOOKUP_MAX_ADDRESSES)
		return;
	if (any->sa_family == AF_INET)
		result->addresses[result->count++] =
			address_from_ipv4(ntohl(ipv4->sin_addr.s_addr));
	else if (any->sa_family == AF_INET6)
		result->addresses[result->count++] = ipv6->sin6_addr;
}

static void on_result(void *context, int status, int timeouts, struct ares_addrinfo *found)
{
	struct lookup *lookup = context;
	struct lookup_result *result = &lookup->result;

	result->ttl_s = INT_MAX;
	for (const struct ares_addrinfo_node *node = found ? found->nodes : NULL; node;
	     node = node->ai_next) {
		add_address(result, node->ai_addr);
		result->ttl_s = MIN(result->ttl_s, node->ai_ttl);
	}
	for (const struct ares_addrinfo_cname *alias = found ? found->cnames : NULL; alias;
	     alias = alias->next)
		result->ttl_s = MIN(result->ttl_s, alias->ttl);
	if (found)
		ares_freeaddrinfo(found);
	result->answered =
		status == ARES_SUCCESS || status == ARES_ENOTFOUND || status == ARES_ENODATA;
	result->failure = result->answered
				  ? "the name does not resolve"
				  : "the name does not resolve: the host's DNS gave no answer";
	lookup->finished = true;
}

/* No search domains: "db" on the list must not lead to db.corp.example. */
static int open_channel(struct lookup *lookup)
{
	struct ares_options options = { .flags = ARES_FLAG_NOSEARCH | ARES_FLAG_NOALIASES,
					.timeout = FIRST_TIMEOUT_MS,
					.tries = TRIES,
					.lookups = (char[]){ "fb" },
					.sock_state_cb = on_socket_state,
					.sock_state_cb_data = lookup };

	return ares_init_options(&lookup->channel, &options,
				 ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES |
					 ARES_OPT_DOMAINS | ARES_OPT_LOOKUPS |
					 ARES_OPT_SOCK_STATE_CB);
}

struct lookup *lookup_start(struct session *session, const char *name, int family,
			    void (*done)(void *context, const struct lookup_result *result),
			    void *context)
{
	const struct ares_addrinfo_hints hints = { .ai_family = family,
						   .ai_flags = ARES_AI_NOSORT };
	struct lookup *lookup = malloc(sizeof(*lookup));

	if (!lookup)
		return NULL;
	*lookup = (struct lookup){ .session = session,
				   .timer = evtimer_new(session->table->base, on_activity, lookup),
				   .done = done,
				   .context = context };
	if (!lookup->timer || open_channel(lookup) != ARES_SUCCESS) {
		lookup_free(lookup);
		return NULL;
	}
	ares_set_socket_configure_callback(lookup->channel, on_new_socket, lookup);
	ares_getaddrinfo(lookup->channel, name, NULL, &hints, on_result, lookup);
	set_timer(lookup);
	return lookup;
}

void lookup_free(struct lookup *lookup)
{
	if (!lookup)
		return;
	if (lookup->channel)
		ares_destroy(lookup->channel);
	for (size_t i = 0; i < MAX_SOCKETS; i++)
		watch_free(&lookup->sockets[i]);
	while (lookup->opened-- > 1)
		session_return_room(lookup->session);
	watch_free(&lookup->timer);
	free(lookup);
}
