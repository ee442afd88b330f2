/*
 * Calls start in the order in which they came, each once the one before it has been answered,
 * so a read that is sent after a write sees it. Only commands and fetches are not waited for.
 */
#include "cli/mcp/server.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/queue.h>

#include "cli/mcp/protocol.h"
#include "cli/mcp/result.h"
#include "runtime/base/file.h"

#define MAX_RUNNING 8

/* With this much waiting, no more input is read. */
#define MAX_CALLS 256
#define MAX_CALL_BYTES (2 * PROTOCOL_MAX_LINE)

struct call {
	TAILQ_ENTRY(call) entry;
	struct protocol_ticket ticket;
	const struct catalog_tool *tool;
	json_t *arguments;
	size_t bytes;
	struct exchange *exchange; /* once it has started */
};

struct server {
	struct server_options options;
	struct protocol protocol;
	TAILQ_HEAD(, call) calls;
	size_t call_count, call_bytes;
	bool input_ended, output_ended;
};

static void send_message(void *context, const json_t *message)
{
	struct server *server = context;
	AUTO_FREE char *text = server->output_ended ? NULL : json_dumps(message, JSON_COMPACT);
	size_t length = text ? strlen(text) : 0;

	if (text)
		text[length] = '\n';
	if (!text || file_write_all(STDOUT_FILENO, text, length + 1) < 0)
		server->output_ended = true;
}

static void add_call(void *context, const struct protocol_ticket *ticket,
		     const struct catalog_tool *tool, json_t *arguments)
{
	struct server *server = context;
	struct call *call = malloc(sizeof(*call));

	if (!call) {
		struct protocol_ticket unheld = *ticket;

		protocol_answer(&server->protocol, &unheld, NULL);
		return;
	}
	*call = (struct call){ .ticket = *ticket,
			       .tool = tool,
			       .arguments = json_incref(arguments),
			       .bytes = json_dumpb(arguments, NULL, 0, JSON_COMPACT) };
	TAILQ_INSERT_TAIL(&server->calls, call, entry);
	server->call_count++;
	server->call_bytes += call->bytes;
}

/* The manager cancels a call whose connection closes. */
static void remove_call(struct server *server, struct call *call)
{
	TAILQ_REMOVE(&server->calls, call, entry);
	server->call_count--;
	server->call_bytes -= call->bytes;
	exchange_free(&call->exchange);
	protocol_drop(&server->protocol, &call->ticket);
	json_decref(call->arguments);
	free(call);
}

static void cancel_call(void *context, const json_t *id)
{
	struct server *server = context;
	struct call *call;

	TAILQ_FOREACH(call, &server->calls, entry) {
		if (json_equal(call->ticket.id, id)) {
			remove_call(server, call);
			return;
		}
	}
}

static void answer_call(struct server *server, struct call *call, json_t *answer,
			const struct error *failure)
{
	protocol_answer(&server->protocol, &call->ticket, result_make(call->tool, answer, failure));
	remove_call(server, call);
}

/* A tool that is not offered goes to the manager too, which counts, records and refuses it. */
static struct exchange *begin_call(const struct server *server, const struct call *call,
				   struct error *err)
{
	struct url url;
	struct request request = { .method = "POST", .url = &url, .body = call->arguments };

	url_init(&url, "/v1/sessions/*/tools", server->options.session);
	url_add_route(&url, "/*", call->tool->name + strlen(CATALOG_PREFIX));
	if (!catalog_offers(server->options.tools, call->tool))
		url_add_query(&url, "withheld", "true");
	return exchange_begin(server->options.client, &request, err);
}

/* Starts it if need be. Returns whether it is still under way. */
static bool advance_call(struct server *server, struct call *call)
{
	struct error err;

	if (!call->exchange)
		call->exchange = begin_call(server, call, &err);

	int progress = call->exchange ? 1 : -1;
	while (progress > 0 && !call->exchange->reply.complete)
		progress = exchange_receive_ready(call->exchange, &err);
	if (progress == 0)
		return true;

	AUTO_JSON json_t *answer = progress < 0 ? NULL : exchange_finish(call->exchange, &err);
	answer_call(server, call, answer, &err);
	return false;
}

/* Those that have started come first in the list. Returns how many are in `running`. */
static size_t advance_calls(struct server *server, struct pollfd running[MAX_RUNNING])
{
	struct call *call, *next = TAILQ_FIRST(&server->calls);
	size_t count = 0;

	while ((call = next) && count < MAX_RUNNING && !server->output_ended) {
		next = TAILQ_NEXT(call, entry);
		if (!advance_call(server, call))
			continue;
		running[count++] = (struct pollfd){ call->exchange->transport.fd, POLLIN, 0 };
		if (!call->tool->slow)
			break;
	}
	return count;
}

static int read_input(struct server *server, struct error *err)
{
	static char data[64 * 1024];
	ssize_t length = read(STDIN_FILENO, data, sizeof(data));

	if (length < 0 && errno != ECONNRESET)
		return errno == EAGAIN || errno == EINTR ? 0 : error_sys(err, "cannot read input");
	server->input_ended = length <= 0;
	if (server->input_ended)
		protocol_feed(&server->protocol, "\n", 1);
	else
		protocol_feed(&server->protocol, data, length);
	return 0;
}

/* If the session has ended, the next call says so and why. */
static void drain_hold(struct server *server)
{
	struct exchange *hold = server->options.hold;
	struct error ignored;

	if (exchange_receive_ready(hold, &ignored) < 0 || hold->reply.complete)
		server->options.hold = NULL;
	buffer_consume(&hold->reply.body, hold->reply.body.length);
}

static int serve(struct server *server, struct error *err)
{
	enum {
		INPUT,
		OUTPUT,
		HOLD,
		RUNNING
	};
	struct pollfd fds[RUNNING + MAX_RUNNING];

	for (;;) {
		size_t running = advance_calls(server, fds + RUNNING);
		bool is_full =
			server->call_count >= MAX_CALLS || server->call_bytes >= MAX_CALL_BYTES;
		const struct exchange *hold = server->options.hold;

		if (server->output_ended || (server->input_ended && server->call_count == 0))
			return 0;
		fds[INPUT] = (struct pollfd){ server->input_ended || is_full ? -1 : STDIN_FILENO,
					      POLLIN, 0 };
		fds[OUTPUT] = (struct pollfd){ STDOUT_FILENO, 0, 0 };
		fds[HOLD] = (struct pollfd){ hold ? hold->transport.fd : -1, POLLIN, 0 };
		if (poll(fds, RUNNING + running, -1) < 0 && errno != EINTR)
			return error_sys(err, "cannot wait for input");
		if (fds[OUTPUT].revents)
			return 0;
		if (hold && fds[HOLD].revents)
			drain_hold(server);
		if (fds[INPUT].revents && read_input(server, err) < 0)
			return -1;
	}
}

int server_run(const struct server_options *options, struct error *err)
{
	static const struct protocol_hooks hooks = { send_message, add_call, cancel_call };
	struct server server = {
		.options = *options,
		.protocol = { .hooks = &hooks, .context = &server, .tools = options->tools }
	};

	signal(SIGPIPE, SIG_IGN);
	TAILQ_INIT(&server.calls);

	int outcome = serve(&server, err);
	for (struct call *call, *next = TAILQ_FIRST(&server.calls); (call = next);) {
		next = TAILQ_NEXT(call, entry);
		remove_call(&server, call);
	}
	protocol_release(&server.protocol);
	return outcome;
}
