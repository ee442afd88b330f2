/*
 * Whatever happens to a connection wakes one pump, which sends, receives and calls the hooks until
 * nothing moves. So hooks never nest, and a connection is freed in one place.
 */
#include "runtime/api/http_state.h"

#include <event2/buffer.h>
#include <sys/socket.h>

#define READ_SIZE ((size_t)128 * 1024)
#define STEPS_A_TURN 16

/* After an early reply, the rest of the upload is discarded for this long, so the reply is read. */
#define LINGER_MS 30000

static void end_exchange(struct http_connection *http)
{
	struct http_exchange *exchange = &http->exchange;

	exchange->reply = REPLY_FINISHED;
	if (exchange->hooks && exchange->hooks->on_close)
		exchange->hooks->on_close(exchange->context);
	if (exchange->call)
		http->server->service->release(exchange->call);
	*exchange = (struct http_exchange){ 0 };
}

static void free_buffer(struct evbuffer *buffer)
{
	if (buffer)
		evbuffer_free(buffer);
}

void http_connection_close(struct http_connection *http)
{
	end_exchange(http);
	wakeup_stop(&http->ready);
	wakeup_stop(&http->again);
	wakeup_stop(&http->deadline);
	close(http->fd);
	http_parser_release(&http->parser);
	free_buffer(http->unparsed);
	free_buffer(http->input);
	free_buffer(http->output);
	LIST_REMOVE(http, entry);
	free(http);
}

/* Each of the steps below returns 1 if something moved, 0 if not, and -1 to close. */

static int send_output(struct http_connection *http)
{
	if (!http->writable || evbuffer_get_length(http->output) == 0)
		return 0;
	if (evbuffer_write(http->output, http->fd) >= 0)
		return 1;
	http->writable = false;
	if (errno == EAGAIN)
		return 0;
	if (!http_is_tunnel(http))
		return -1;

	/* Its last bytes can still be delivered, unless their reader is waiting to write. */
	if (!wakeup_is_armed(&http->deadline))
		wakeup_after(&http->deadline, LINGER_MS);
	return 0;
}

static int parse(struct http_connection *http, const char *data, size_t length)
{
	struct error err;
	ssize_t used = http_parser_feed(&http->parser, data, length, &err);

	if (used >= 0) {
		http->exchange.input_news = true;
		return evbuffer_add(http->unparsed, data + used, length - used) < 0 ? -1 : 1;
	}
	http_reply_error(http, &err);
	return 1;
}

static int start_next_exchange(struct http_connection *http)
{
	size_t length = evbuffer_get_length(http->unparsed);
	AUTO_FREE char *pipelined = length ? malloc(length) : NULL;
	struct error err;

	evbuffer_drain(http->input, evbuffer_get_length(http->input));
	if (http_parser_reset(&http->parser, http->input, &err) < 0 || (length && !pipelined))
		return -1;
	return length ? parse(http, pipelined, evbuffer_remove(http->unparsed, pipelined, length))
		      : 1;
}

static int follow_output(struct http_connection *http)
{
	struct http_exchange *exchange = &http->exchange;
	bool closes = exchange->closes || http->is_remote;

	if (evbuffer_get_length(http->output) > 0)
		return 0;
	if (exchange->tunnel_output == TUNNEL_ENDING) {
		exchange->tunnel_output = TUNNEL_ENDED;
		return shutdown(http->fd, SHUT_WR) < 0 ? -1 : 1;
	}
	if (exchange->reply != REPLY_FINISHED) {
		if (!exchange->owes_drained || !exchange->hooks || !exchange->hooks->on_drained)
			return 0;
		exchange->owes_drained = false;
		exchange->hooks->on_drained(exchange->context);
		return 1;
	}
	end_exchange(http);
	if (!closes)
		return start_next_exchange(http);
	http->lingering = true;
	wakeup_after(&http->deadline, LINGER_MS);
	return shutdown(http->fd, SHUT_WR) < 0 ? -1 : 1;
}

static bool wants_input(const struct http_connection *http)
{
	const struct http_exchange *exchange = &http->exchange;

	if (http->at_end || exchange->reply == REPLY_FINISHED)
		return false;
	if (http->lingering || http->parser.progress == HTTP_IN_HEAD)
		return true;
	if (http->parser.progress == HTTP_COMPLETE && exchange->reply != REPLY_UPGRADED)
		return false;
	return exchange->hooks && evbuffer_get_length(http->input) < exchange->hooks->window;
}

static int receive(struct http_connection *http)
{
	static char data[READ_SIZE];

	if (!http->readable || !wants_input(http))
		return 0;

	ssize_t length = read(http->fd, data, sizeof(data));

	/* A reset says that output went unread. All the input has been read by then. */
	if (length < 0 && errno == ECONNRESET)
		length = 0;
	if (length < 0) {
		http->readable = false;
		return errno == EAGAIN ? 0 : -1;
	}
	http->at_end = length == 0;
	if (http->lingering)
		return http->at_end ? -1 : 1;
	if (http->exchange.reply != REPLY_UPGRADED)
		return http->at_end ? -1 : parse(http, data, length);
	http->exchange.input_news = true;
	return evbuffer_add(http->input, data, length) < 0 ? -1 : 1;
}

static int deliver(struct http_connection *http)
{
	struct http_exchange *exchange = &http->exchange;

	if (http->lingering || http->parser.progress == HTTP_IN_HEAD ||
	    exchange->reply == REPLY_FINISHED)
		return 0;
	if (!exchange->dispatched) {
		exchange->dispatched = true;
		exchange->call = http->server->service->open(http->server->context, http);
		if (exchange->call)
			http->server->service->dispatch(exchange->call);
		return 1;
	}
	if (!exchange->input_news || !exchange->hooks || !exchange->hooks->on_input)
		return 0;
	exchange->input_news = false;
	exchange->hooks->on_input(exchange->context, http->input,
				  exchange->reply == REPLY_UPGRADED
					  ? http->at_end
					  : http->parser.progress == HTTP_COMPLETE);
	return 1;
}

static int step(struct http_connection *http)
{
	int (*const steps[])(struct http_connection *) = { send_output, follow_output, deliver,
							   receive };
	int moved = 0;

	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		int outcome = http->broken ? -1 : steps[i](http);

		if (outcome < 0)
			return -1;
		moved |= outcome;
	}
	if (moved)
		return 1;
	return !wants_input(http) && http_hang_up_noticed(http) ? -1 : 0;
}

static void pump(void *context)
{
	struct http_connection *http = context;
	int moved = 1;

	for (int i = 0; i < STEPS_A_TURN && moved > 0; i++)
		moved = step(http);
	wakeup_stop(&http->again);
	if (moved < 0)
		http_connection_close(http);
	else if (moved)
		wakeup_after(&http->again, 0);
}

static void on_ready(void *context)
{
	struct http_connection *http = context;

	http->readable = http->writable = http->stirred = true;
	pump(http);
}

static void on_deadline(void *context)
{
	http_connection_close(context);
}

void http_connection_stir(struct http_connection *http)
{
	wakeup_soon(&http->again);
}

struct http_connection *http_connection_open(struct http_server *server, int fd,
					     const struct caller *remote)
{
	struct http_connection *http = malloc(sizeof(*http));
	struct error err;

	if (!http) {
		close(fd);
		return NULL;
	}
	*http = (struct http_connection){ .server = server,
					  .fd = fd,
					  .caller = remote ? *remote : CALLER_LOCAL,
					  .is_remote = remote != NULL,
					  .unparsed = evbuffer_new(),
					  .input = evbuffer_new(),
					  .output = evbuffer_new() };
	LIST_INSERT_HEAD(&server->connections, http, entry);
	wakeup_init(&http->ready, server->base, on_ready, http);
	wakeup_init(&http->again, server->base, pump, http);
	wakeup_init(&http->deadline, server->base, on_deadline, http);
	if (http->unparsed && http->input && http->output &&
	    http_parser_reset(&http->parser, http->input, &err) == 0 &&
	    wakeup_when_ready(&http->ready, fd, EV_READ | EV_WRITE | EV_ET, &err) == 0)
		return http;
	http_connection_close(http);
	return NULL;
}

const struct http_head *http_request(const struct http_connection *http)
{
	return &http->parser.head;
}

const struct caller *http_caller(const struct http_connection *http)
{
	return &http->caller;
}

void http_resume_input(struct http_connection *http)
{
	http->exchange.input_news = true;
	http_connection_stir(http);
}

void http_serve(struct http_connection *http, const struct http_hooks *hooks, void *context)
{
	static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
	struct http_exchange *exchange = &http->exchange;

	exchange->hooks = hooks;
	exchange->context = context;
	if (hooks && hooks->on_input && !exchange->continue_sent &&
	    exchange->reply == REPLY_NOT_BEGUN && http->parser.progress == HTTP_IN_BODY &&
	    http_header_has(&http->parser.head, "expect", "100-continue")) {
		exchange->continue_sent = true;
		http->broken |= evbuffer_add(http->output, go_on, sizeof(go_on) - 1) < 0;
	}
	http_resume_input(http);
}
