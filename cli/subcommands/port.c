/*
 * port: a listener on the caller's loopback. Each connection is carried by a child process of its
 * own, so one that is slow to open or to read holds up no other. The session's events tell us when
 * it ends; following them does not count as using it.
 */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "cli/client/event_stream.h"
#include "cli/client/tunnel.h"
#include "cli/commands.h"
#include "cli/records.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#define MAX_CONNECTIONS 256 /* as many as a session takes; more wait to be accepted */
#define LAST_BYTES_MS 2000
#define RETRY_MS 10

struct forwarding {
	const struct invocation *call;
	const char *session;
	int port;
	int listener;
	struct exchange *events;
	size_t children;
	bool session_ended;
};

struct ports {
	long local; /* 0 for any free one */
	long remote;
};

static struct ports read_ports(const char *text)
{
	const char *colon = strchr(text, ':');
	const char *remote = colon ? colon + 1 : text;

	return (struct ports){ colon ? units_parse_port(text, colon - text) : 0,
			       units_parse_port(remote, strlen(remote)) };
}

static int check_port(const struct invocation *call, struct error *err)
{
	struct ports ports = read_ports(call->operands[1]);

	if (ports.local >= 0 && ports.remote > 0)
		return 0;
	error_set(err, ERROR_INVALID, "expected PORT or LOCAL:PORT, not \"%s\"", call->operands[1]);
	return error_remedy(err, "ports are 1 to 65535; the address is always 127.0.0.1");
}

/* Sets `port` to the one that it got. */
static int listen_on_loopback(long *port, struct error *err)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(*port),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	const int on = 1;

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
	    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) < 0 ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(fd, SOMAXCONN) < 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }) < 0)
		return error_sys(err, "cannot listen on 127.0.0.1:%ld", *port);
	*port = ntohs(address.sin_port);
	return take_fd(&fd);
}

static _Noreturn void carry(const struct forwarding *self, int fd, pid_t parent)
{
	struct client client = self->call->client;
	struct error err;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(self->listener);
	close(self->events->transport.fd);
	client.start_manager = NULL;

	AUTO_EXCHANGE struct exchange *tunnel =
		getppid() == parent ? tunnel_open(&client, self->session, self->port, &err) : NULL;
	if (tunnel && tunnel_carry(tunnel, fd, &err) == 0)
		_exit(STATUS_OK);

	/* A reset, so that the failure does not pass for the server's end of output. */
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = 1 },
		   sizeof(struct linger));
	if (getppid() == parent && !self->call->quiet)
		print_note("%s", err.message);
	_exit(STATUS_FAILED);
}

static void accept_one(struct forwarding *self)
{
	AUTO_CLOSE int fd = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC);
	pid_t parent = getpid();
	pid_t child = fd < 0 ? -1 : fork();

	if (child == 0)
		carry(self, fd, parent);
	if (child > 0) {
		self->children++;
	} else if (errno != EAGAIN && errno != ECONNABORTED) {
		print_note("cannot take a connection: %s", strerror(errno));
		poll(NULL, 0, 10 * RETRY_MS);
	}
}

static void reap(struct forwarding *self)
{
	while (self->children > 0 && waitpid(-1, NULL, WNOHANG) > 0)
		self->children--;
}

static int note_event(json_t *event, void *context, struct error *err)
{
	struct forwarding *self = context;

	if (strcmp(json_text(event, "type", ""), "session.ended") != 0)
		return 0;
	self->session_ended = true;
	if (!self->call->quiet)
		print_note("the session has ended (%s)", json_text(event, "reason", "?"));
	return 0;
}

static int serve(struct forwarding *self, struct error *err)
{
	for (;;) {
		if (event_stream_parse(&self->events->reply.body, note_event, self, err) < 0)
			return -1;
		if (self->session_ended)
			return 0;
		if (self->events->reply.complete)
			return error_set(err, ERROR_UNAVAILABLE, "it ended the stream of events");
		reap(self);

		bool has_room = self->children < MAX_CONNECTIONS;
		struct pollfd watch[] = { { self->events->transport.fd, POLLIN, 0 },
					  { has_room ? self->listener : -1, POLLIN, 0 } };

		poll(watch, COUNT_OF(watch), has_room ? -1 : RETRY_MS);
		if (watch[0].revents && exchange_receive_ready(self->events, err) < 0)
			return -1;
		if (watch[1].revents)
			accept_one(self);
	}
}

/* The server's last words may still be on their way to a client. */
static void await_children(struct forwarding *self)
{
	int64_t end = clock_monotonic_ms() + LAST_BYTES_MS;

	for (reap(self); self->children > 0 && clock_monotonic_ms() < end; reap(self))
		poll(NULL, 0, RETRY_MS);
}

static int announce(const struct invocation *call, const char *session, struct ports ports,
		    struct error *err)
{
	json_t *record =
		json_pack("{so ss si}", "address", json_sprintf("127.0.0.1:%ld", ports.local),
			  "session", session, "port", (int)ports.remote);

	return records_print(call, json_built(record, err), "address") < 0 ? -1 : print_flush(err);
}

/* By id from here on: a name may pass to another session. */
static int forward(const struct invocation *call, const char *id, struct error *err)
{
	struct ports ports = read_ports(call->operands[1]);
	struct url url;
	AUTO_EXCHANGE struct exchange *events =
		event_stream_open(&call->client, url_init(&url, "/v1/sessions/*/events", id), err);
	AUTO_CLOSE int listener = events ? listen_on_loopback(&ports.local, err) : -1;
	struct forwarding self = { call, id, ports.remote, .listener = listener, .events = events };

	if (listener < 0 || announce(call, id, ports, err) < 0)
		return -1;
	signal(SIGCHLD, SIG_DFL);
	if (serve(&self, err) < 0)
		return error_prefix(err, "lost the manager");
	shutdown(listener, SHUT_RDWR);
	await_children(&self);
	return STATUS_OK;
}

static int command_port(struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *session = records_call(call, "GET", "/v1/sessions/*", NULL, err);

	if (!session)
		return -1;
	if (strcmp(json_text(session, "state", ""), "ended") == 0)
		return error_set(err, ERROR_SESSION_ENDED, "session %s has ended (%s)",
				 call->operands[0], json_text(session, "end_reason", "?"));
	return forward(call, json_text(session, "id", ""), err);
}

const struct command commands_port[] = {
	{
		.name = "port",
		.operands = { "SESSION [LOCAL:]PORT", 2, 2 },
		.option_sets = SET_QUIET | SET_JSON,
		.check = check_port,
		.run = command_port,
		.summary = "Reach a server in a session from 127.0.0.1, and print the address",
		.examples = "sessionctl port job-7 8080\n"
			    "sessionctl port job-7 15432:5432",
	},
	{ 0 },
};
