#include "netns/gateway/control.h"

#include "netns/gateway/hold.h"
#include "netns/gateway/resolver.h"
#include "netns/policy_transfer.h"
#include "netns/watch.h"
#include "runtime/base/log.h"

static struct allowlist *read_list(const struct message *message)
{
	struct error err;
	struct allowlist *list = policy_transfer_read(message->fds[0], &err);

	if (!list)
		log_error(&err);
	return list;
}

static bool attach(struct control *control, const struct message *message)
{
	struct allowlist *policy = read_list(message);

	return policy && session_add(&control->sessions, message->payload, policy) == 0;
}

static struct session *addressee(struct control *control, const struct message *message)
{
	return session_find(&control->sessions, *(const struct link_id *)message->payload);
}

static bool change_policy(struct control *control, const struct message *message)
{
	struct session *session = addressee(control, message);
	struct allowlist *policy = session ? read_list(message) : NULL;

	if (!policy)
		return false;
	allowlist_free(session->policy);
	session->policy = policy;
	session_review(session);
	return true;
}

static bool revoke_approvals(struct control *control, const struct message *message)
{
	struct session *session = addressee(control, message);
	AUTO_ALLOWLIST struct allowlist *revoked = session ? read_list(message) : NULL;

	if (revoked)
		destination_revoke(session, revoked);
	return revoked;
}

static bool decide(struct control *control, const struct message *message)
{
	struct session *session = addressee(control, message);

	if (session)
		hold_decide(session, message->payload);
	return session;
}

static bool use_proxy(struct control *control, const struct message *message)
{
	struct proxy *proxy = &control->sessions.proxy;

	*proxy = (struct proxy){ *(const struct proxy_server *)message->payload,
				 read_list(message) };
	return proxy->exceptions;
}

static bool detach(struct control *control, const struct message *message)
{
	struct session *session = addressee(control, message);

	if (session) {
		resolver_forget_all(session);
		session_remove(session);
	}
	return true;
}

static bool learn_name(struct control *control, const struct message *message)
{
	const struct gateway_name *given = message->payload;
	struct session *session = addressee(control, message);

	if (!session ||
	    (given->address && session_set_name(session, given->name, given->address) < 0))
		return false;
	resolver_learn(session, given->name, given->address);
	return true;
}

static bool serve(struct control *control, const struct message *message)
{
	return intake_start(&control->intake, &control->sessions) == 0;
}

/* Put off, since the intake reads orders too, and may be the caller. */
static bool schedule_flush(struct control *control, const struct message *message)
{
	control->flush_serial = *(const uint64_t *)message->payload;
	event_active(control->flush, 0, 0);
	return true;
}

static void on_flush(int fd, short what, void *context)
{
	struct control *control = context;
	uint64_t serial = control->flush_serial;

	intake_drain(&control->intake);
	meter_settle_all(&control->sessions.unreported);
	report_debts_settle(&control->sessions.debts);
	gateway_channel_send(control->sessions.manager, GATEWAY_FLUSHED, &serial, sizeof(serial),
			     -1);
}

static const struct {
	bool (*obey)(struct control *control, const struct message *message);
	size_t length, fd_count;
} orders[] = {
	[GATEWAY_ATTACH] = { attach, sizeof(struct gateway_attach), 1 },
	[GATEWAY_DETACH] = { detach, sizeof(struct link_id), 0 },
	[GATEWAY_NAME] = { learn_name, sizeof(struct gateway_name), 0 },
	[GATEWAY_SERVE] = { serve, 0, 0 },
	[GATEWAY_FLUSH] = { schedule_flush, sizeof(uint64_t), 0 },
	[GATEWAY_POLICY] = { change_policy, sizeof(struct link_id), 1 },
	[GATEWAY_REVOKE] = { revoke_approvals, sizeof(struct link_id), 1 },
	[GATEWAY_DECISION] = { decide, sizeof(struct gateway_target), 0 },
	[GATEWAY_PROXY] = { use_proxy, sizeof(struct proxy_server), 1 },
};

static bool on_order(void *control, struct message *message)
{
	size_t type = message->type;

	if (message->version == GATEWAY_PROTOCOL_VERSION && type < COUNT_OF(orders) &&
	    orders[type].obey && orders[type].length == message->length &&
	    orders[type].fd_count == message->fd_count && orders[type].obey(control, message))
		return true;
	log_line("cannot carry out the manager's order %zu, of version %u", type, message->version);
	return false;
}

static void on_broken(void *context, const char *why)
{
	struct control *control = context;

	event_base_loopbreak(control->sessions.base);
}

int control_start(struct control *control, struct event_base *base, size_t max_connections,
		  struct error *err)
{
	const struct gateway_channel_options options = { .fd = GATEWAY_CONTROL_FD,
							 .most_fds = 1,
							 .on_message = on_order,
							 .on_broken = on_broken,
							 .context = control };
	struct session_table *sessions = &control->sessions;

	sessions->base = base;
	sessions->spare_connections = max_connections;
	sessions->manager = gateway_channel_new(base, &options);
	control->flush = event_new(base, -1, 0, on_flush, control);
	if (!sessions->manager || !control->flush ||
	    inbox_round_init(&sessions->inboxes, base) < 0 ||
	    report_debts_init(&sessions->debts, base, sessions->manager) < 0)
		return error_sys(err, "cannot listen to the manager");
	return 0;
}
