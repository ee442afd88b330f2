#include "runtime/manager/port.h"

#include <sys/socket.h>

#include "runtime/manager/events.h"
#include "runtime/manager/port_socket.h"
#include "runtime/manager/session_state.h"

#define CONNECT_TIMEOUT_S 10
#define READ_SIZE (128 * 1024)

static const struct {
	int family;
	const char *text;
} addresses[] = { { AF_INET, "127.0.0.1" }, { AF_INET6, "::1" } };

struct port {
	const struct port_hooks *hooks;
	void *context;
	struct caller caller;
	char id[IDENTIFIER_SIZE];
	uint16_t number;

	struct session_watch watch; /* its session is NULL once the connection is over */
	size_t addresses_tried;
	int fd;
	bool accepted, output_ended;
	json_int_t bytes_sent, bytes_received;
	struct wakeup reading, writing, deadline;
};

static void hang_up(struct port *port)
{
	wakeup_stop(&port->reading);
	wakeup_stop(&port->writing);
	close_fd(&port->fd);
}

/* `why` is NULL if the caller ended it. */
static void disconnect(struct port *port, const struct error *why)
{
	struct session *session = port->watch.session;

	if (!session)
		return;
	hang_up(port);
	wakeup_stop(&port->deadline);

	/* Nothing follows session.ended in the log. */
	if (session->state != SESSION_ENDED && port->accepted)
		events_note(session, &port->caller, "port.closed",
			    json_pack("{ss si sI sI}", "connection", port->id, "port", port->number,
				      "bytes_sent", port->bytes_sent, "bytes_received",
				      port->bytes_received));
	else if (session->state != SESSION_ENDED)
		events_note(session, &port->caller, "port.failed",
			    json_pack("{si ss}", "port", port->number, "reason",
				      why ? why->message : "the caller did not wait"));
	session->open_ports--;
	session_use_end(session);
	session_unwatch(&port->watch);
}

static void fail(struct port *port, const struct error *why)
{
	disconnect(port, why);
	port->hooks->on_failed(port->context, why);
}

/* Failing from the loop, since no hook may run inside a call. */
static void await(struct port *port, struct wakeup *wakeup, short what)
{
	struct error ignored;

	if (!wakeup_is_armed(wakeup) && wakeup_when_ready(wakeup, port->fd, what, &ignored) < 0)
		wakeup_soon(&port->deadline);
}

static int nothing_listens(const struct port *port, struct error *err)
{
	error_set(err, ERROR_CONFLICT, "nothing listens on port %u in session %s", port->number,
		  port->watch.session->id);
	return error_remedy(err, "start the server first, on 127.0.0.1, ::1 or all addresses");
}

static int dial_next(struct port *port, struct error *err)
{
	hang_up(port);
	while (port->addresses_tried < COUNT_OF(addresses)) {
		port->fd =
			port_socket_dial(port->watch.session->pidfd,
					 addresses[port->addresses_tried++].family, port->number);
		if (port->fd >= 0)
			return wakeup_when_ready(&port->writing, port->fd, EV_WRITE, err);

		/* The host may have no IPv6. */
		if (errno != ECONNREFUSED && errno != EAFNOSUPPORT && errno != EADDRNOTAVAIL &&
		    errno != ENETUNREACH)
			return error_sys(err, "cannot connect to port %u", port->number);
	}
	return nothing_listens(port, err);
}

/* What cannot be recorded is not connected. */
static int follow_dial(struct port *port, struct error *err)
{
	if (session_check_running(port->watch.session, err) < 0)
		return -1;
	if (port_socket_check(port->fd, port->number) < 0)
		return dial_next(port, err);
	if (events_record(port->watch.session, &port->caller, "port.opened",
			  json_pack("{ss si ss}", "connection", port->id, "port", port->number,
				    "address", addresses[port->addresses_tried - 1].text),
			  err) < 0)
		return -1;
	port->accepted = true;
	wakeup_stop(&port->deadline);
	await(port, &port->reading, EV_READ);
	return 0;
}

static void on_writable(void *context)
{
	struct port *port = context;
	struct error err;

	wakeup_stop(&port->writing);
	if (!port->accepted && follow_dial(port, &err) < 0)
		fail(port, &err);
	else if (port->accepted)
		port->hooks->on_writable(port->context);
}

static void on_readable(void *context)
{
	static char data[READ_SIZE];
	struct port *port = context;
	ssize_t length = read(port->fd, data, sizeof(data));
	struct error err;

	if (length < 0 && errno == EAGAIN)
		return;
	if (length < 0) {
		error_sys(&err, "the connection to port %u is lost", port->number);
		fail(port, &err);
		return;
	}
	port->bytes_received += length;
	port->output_ended = length == 0;
	if (port->output_ended)
		wakeup_stop(&port->reading);
	port->hooks->on_output(port->context, data, length);
}

static void on_deadline(void *context)
{
	struct port *port = context;
	struct error err;

	if (port->accepted) {
		error_set(&err, ERROR_UNAVAILABLE, "the connection to port %u is lost",
			  port->number);
	} else {
		error_set(&err, ERROR_UNAVAILABLE, "port %u did not accept within %d s",
			  port->number, CONNECT_TIMEOUT_S);
		error_remedy(&err, "check that its server is accepting connections");
	}
	fail(port, &err);
}

/* The first call, which comes at once, starts the connection. */
static void on_session_change(void *context)
{
	struct port *port = context;
	struct session *session = port->watch.session;
	bool dialled = port->addresses_tried > 0;
	struct error err;

	if (dialled && session->state < SESSION_ENDING)
		return;
	if (session_check_running(session, &err) < 0 || dial_next(port, &err) < 0)
		fail(port, &err);
}

static int check_room(const struct session *session, struct error *err)
{
	if (session->open_ports < PORT_MAX_CONNECTIONS)
		return 0;
	error_set(err, ERROR_LIMIT, "session %s already has %d connections to its ports",
		  session->id, PORT_MAX_CONNECTIONS);
	return error_remedy(err, "close some first");
}

struct port *port_open(struct session *session, const struct caller *caller, uint16_t number,
		       const struct port_hooks *hooks, void *context, struct error *err)
{
	struct event_base *base = session->manager->base;
	AUTO_FREE struct port *port = malloc(sizeof(*port));

	if (!port) {
		error_sys(err, "cannot hold another connection");
		return NULL;
	}
	*port = (struct port){
		.hooks = hooks, .context = context, .caller = *caller, .number = number, .fd = -1
	};
	if (session_check_running(session, err) < 0 || check_room(session, err) < 0 ||
	    identifier_make(port->id, err) < 0)
		return NULL;
	wakeup_init(&port->reading, base, on_readable, port);
	wakeup_init(&port->writing, base, on_writable, port);
	wakeup_init(&port->deadline, base, on_deadline, port);
	wakeup_after(&port->deadline, (int64_t)CONNECT_TIMEOUT_S * 1000);
	session->open_ports++;
	session_use_begin(session);
	session_watch(&port->watch, session, on_session_change, port);
	return take_ptr(&port);
}

size_t port_write(struct port *port, const void *data, size_t length)
{
	ssize_t sent = port->fd < 0 ? 0 : send(port->fd, data, length, MSG_NOSIGNAL);

	if (port->fd < 0 || (sent < 0 && errno != EAGAIN)) {
		/* What the server said before it went is still to be read. */
		if (port->fd >= 0 && port->output_ended)
			wakeup_soon(&port->deadline);
		return length;
	}
	sent = sent < 0 ? 0 : sent;
	port->bytes_sent += sent;
	if ((size_t)sent < length)
		await(port, &port->writing, EV_WRITE);
	return sent;
}

void port_end_input(struct port *port)
{
	if (port->fd >= 0)
		shutdown(port->fd, SHUT_WR);
}

void port_hold_output(struct port *port, bool hold)
{
	if (hold)
		wakeup_stop(&port->reading);
	else if (port->accepted && port->fd >= 0 && !port->output_ended)
		await(port, &port->reading, EV_READ);
}

void port_close(struct port *port)
{
	if (port)
		disconnect(port, NULL);
	free(port);
}
