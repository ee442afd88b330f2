/* session-inspector: ends TLS for one tenant's sessions. See docs/request-rules.md. */
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <time.h>

#include "netns/inspector/jail.h"
#include "netns/inspector/passage.h"
#include "netns/inspector/tls.h"
#include "netns/inspector/vault.h"
#include "runtime/base/text.h"
#include "runtime/confine/helper.h"

#define MAX_CONNECTIONS 8192
#define RESERVED_FDS 16

/* Orders go before connections, so that no request gets a value that has been withdrawn. */
#define PRIORITIES 2
#define FIRST_PRIORITY 0

/* It may wait: the manager always reads, and a report must not be lost. */
static void report(const struct terms *terms, enum inspector_message_type type, const char *text)
{
	struct inspector_report payload = { .origin = terms->origin };
	struct message message = { .version = INSPECTOR_PROTOCOL_VERSION,
				   .type = type,
				   .payload = &payload,
				   .length = sizeof(payload) };

	text_copy(payload.text, sizeof(payload.text), text);
	if (message_send(INSPECTOR_CONTROL_FD, &message, 0) < 0)
		_exit(1);
}

static bool obey(const struct passage_options *options, struct message *message)
{
	const union inspector_order *order = message->payload;

	if (!inspector_order_is_sound(message))
		return false;
	if (message->type == INSPECTOR_SECRET)
		return vault_put(&order->secret) == 0;
	if (message->fd_count != 2)
		return false;
	passage_start(options, &order->connection, take_fd(&message->fds[0]),
		      take_fd(&message->fds[1]));
	return true;
}

static void on_order(int fd, short what, void *options)
{
	static union inspector_order order;
	struct message message = { .payload = &order, .length = sizeof(order), .fd_count = 2 };
	int received = message_receive(fd, &message, MSG_DONTWAIT);

	/* Only a connection brings descriptors, and it ends alone when they are lost. */
	if (received < 0 && (errno == EAGAIN || errno == EMFILE))
		return;
	if (received <= 0 || !obey(options, &message))
		_exit(received != 0);
	message_close_fds(&message);
	explicit_bzero(&order, message.length);
}

/* Returns how many connections the descriptors are enough for. */
static ssize_t claim_descriptors(struct error *err)
{
	rlim_t count = 0;

	if (helper_claim_descriptors(&count, err) < 0)
		return -1;
	return MIN((MAX(count, RESERVED_FDS) - RESERVED_FDS) / 2, MAX_CONNECTIONS);
}

static int run(uid_t id, struct error *err)
{
	ssize_t most = claim_descriptors(err);
	struct passage_options options = { .base = event_base_new(),
					   .most = most,
					   .report = report };

	signal(SIGPIPE, SIG_IGN);
	tzset();
	json_object_seed(0);
	if (most < 0 || tls_prepare(INSPECTOR_TRUST_FD, err) < 0)
		return -1;
	if (!options.base || event_base_priority_init(options.base, PRIORITIES) < 0)
		return error_sys(err, "cannot start the event loop");

	struct event *orders = event_new(options.base, INSPECTOR_CONTROL_FD, EV_READ | EV_PERSIST,
					 on_order, &options);
	if (!orders || event_priority_set(orders, FIRST_PRIORITY) < 0 ||
	    event_add(orders, NULL) < 0)
		return error_sys(err, "cannot listen to the manager");
	if (inspector_jail_enter(id, err) < 0)
		return -1;
	event_base_dispatch(options.base);
	return error_sys(err, "the event loop failed");
}

int main(int argc, char **argv)
{
	helper_main(argc, argv, run);
}
