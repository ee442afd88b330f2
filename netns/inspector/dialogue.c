#include "netns/inspector/dialogue.h"

#include <string.h>

#include "netns/inspector/judgement.h"
#include "netns/inspector/rewrite.h"
#include "runtime/base/clock.h"
#include "runtime/base/text.h"

#define REPORT_USE_EVERY_MS 60000
#define NO_MEMORY "the inspector is out of memory"

int dialogue_open(struct dialogue *dialogue, const struct terms *terms)
{
	*dialogue = (struct dialogue){
		.terms = terms,
		.from_client = evbuffer_new(),
		.to_server = evbuffer_new(),
		.to_client = evbuffer_new(),
		.held = evbuffer_new(),
		.requests = { .verdict = &dialogue->verdict, .line = evbuffer_new() },
	};
	text_copy(dialogue->verdict.name, sizeof(dialogue->verdict.name), terms->origin.host);
	return dialogue->from_client && dialogue->to_server && dialogue->to_client &&
			       dialogue->held && dialogue->requests.line
		       ? 0
		       : -1;
}

void dialogue_close(struct dialogue *dialogue)
{
	struct evbuffer *buffers[] = { dialogue->from_client, dialogue->to_server,
				       dialogue->to_client, dialogue->held,
				       dialogue->requests.line };

	for (size_t i = 0; i < COUNT_OF(buffers); i++)
		if (buffers[i])
			evbuffer_free(buffers[i]);
}

/* The report goes first, so that the manager has it by the time the client reacts. */
static void answer(struct dialogue *dialogue, enum inspector_message_type type, const char *reason)
{
	const struct inspector_origin *origin = &dialogue->terms->origin;
	const struct awaited_reply *reply = &dialogue->reply;
	bool refused = type == INSPECTOR_REFUSED;
	char text[1024];

	dialogue->terms->report(dialogue->terms, type, reason);
	dialogue->mode = DIALOGUE_OVER;
	if (reply->state != REPLY_NONE && (reply->state != REPLY_AWAITED || reply->has_begun))
		return;

	/* Many clients show only the status line, so the cause is there too. */
	snprintf(text, sizeof(text), "sessiond %s %s:%u: %s", refused ? "refused" : "cannot reach",
		 origin->host, origin->port, reason);
	evbuffer_add_printf(dialogue->to_client,
			    "HTTP/1.1 %d %s\r\nContent-Type: text/plain; charset=utf-8\r\n"
			    "Content-Length: %zu\r\nConnection: close\r\n\r\n",
			    refused ? 403 : 502, text, strlen(text) + 1);
	if (!dialogue->requests.head.is_head)
		evbuffer_add_printf(dialogue->to_client, "%s\n", text);
}

static void refuse(struct dialogue *dialogue, const char *reason)
{
	answer(dialogue, INSPECTOR_REFUSED, reason);
}

static void report_uses(struct dialogue *dialogue, uint64_t used)
{
	const struct terms *terms = dialogue->terms;
	json_t *name;
	size_t i;

	if (clock_monotonic_ms() - dialogue->reported_ms >= REPORT_USE_EVERY_MS) {
		dialogue->reported_ms = clock_monotonic_ms();
		dialogue->reported = 0;
	}
	json_array_foreach(terms->secrets, i, name)
		if ((used & ~dialogue->reported) >> i & 1)
			terms->report(terms, INSPECTOR_USED, json_string_value(name));
	dialogue->reported |= used;
}

static int forward_head(struct dialogue *dialogue, char *head, struct error *err)
{
	struct judgement judgement;
	struct request request;
	uint64_t used = 0;

	if (request_parse(head, &request, err) < 0 ||
	    judgement_pass(dialogue->terms, &request, &judgement, err) < 0)
		return -1;
	if (dialogue->outage) {
		answer(dialogue, INSPECTOR_FAILED, dialogue->outage);
		return 0;
	}
	if (rewrite_head(dialogue->terms, &request, judgement.upgrades, dialogue->to_server, &used,
			 err) < 0)
		return -1;
	report_uses(dialogue, used);
	dialogue->upgrades = judgement.upgrades;
	awaited_reply_start(&dialogue->reply, dialogue->requests.head.is_head);
	return 0;
}

static void finish_head(struct dialogue *dialogue)
{
	struct evbuffer *held = dialogue->held;
	char *head = evbuffer_add(held, "", 1) < 0 ? NULL : (char *)evbuffer_pullup(held, -1);
	struct error err;

	if (!head)
		refuse(dialogue, NO_MEMORY);
	else if (forward_head(dialogue, head, &err) < 0)
		refuse(dialogue, err.message);
	evbuffer_drain(held, evbuffer_get_length(held));
}

static bool is_between_requests(const struct dialogue *dialogue)
{
	return dialogue->requests.part == PART_REQUEST_LINE &&
	       evbuffer_get_length(dialogue->held) == 0;
}

/* Takes the client's bytes up to the end of a line, a chunk or a body. */
static void take_piece(struct dialogue *dialogue)
{
	struct http_requests *requests = &dialogue->requests;
	const char *data = (const char *)evbuffer_pullup(dialogue->from_client, -1);
	bool is_first_line = requests->part == PART_REQUEST_LINE;
	uint64_t heads = requests->heads;

	if (data && is_between_requests(dialogue) && !http_is_token(*data) && *data != '\r') {
		refuse(dialogue, dialogue->terms->rules.count
					 ? DIALOGUE_NOT_HTTP
					 : "TLS to a secret's host must carry HTTP/1");
		return;
	}

	size_t length = data ? http_requests_take(requests, data,
						  evbuffer_get_length(dialogue->from_client))
			     : 0;
	if (!data || evbuffer_add(dialogue->held, data, length) < 0 ||
	    evbuffer_drain(dialogue->from_client, length) < 0)
		refuse(dialogue, NO_MEMORY);
	else if (dialogue->verdict.status == NAME_CHECK_REFUSED)
		refuse(dialogue, dialogue->verdict.reason);
	else if (requests->heads > heads)
		finish_head(dialogue);
	else if (dialogue->verdict.cleared == requests->position && is_first_line)
		evbuffer_drain(dialogue->held, strlen("\r\n"));
	else if (dialogue->verdict.cleared == requests->position)
		evbuffer_add_buffer(dialogue->to_server, dialogue->held);
	else if (evbuffer_get_length(dialogue->held) > REQUEST_MAX_HEAD)
		refuse(dialogue, "the HTTP request's head is longer than 64 KiB");
}

void dialogue_advance(struct dialogue *dialogue)
{
	while (dialogue->mode == DIALOGUE_HTTP && evbuffer_get_length(dialogue->from_client) > 0) {
		if (!is_between_requests(dialogue) || dialogue->reply.state == REPLY_NONE)
			take_piece(dialogue);
		else if (dialogue->reply.state == REPLY_AWAITED)
			return;
		else
			dialogue->mode = DIALOGUE_OVER; /* the client will try a new connection */
	}
	if (dialogue->mode == DIALOGUE_TUNNEL)
		evbuffer_add_buffer(dialogue->to_server, dialogue->from_client);
	else if (dialogue->mode == DIALOGUE_OVER)
		evbuffer_drain(dialogue->from_client, evbuffer_get_length(dialogue->from_client));
}

void dialogue_hear_server(struct dialogue *dialogue, const char *data, size_t length)
{
	if (dialogue->mode == DIALOGUE_OVER)
		return;

	bool is_http = dialogue->mode == DIALOGUE_HTTP;
	size_t taken = is_http ? awaited_reply_take(&dialogue->reply, data, length) : length;

	if (is_http && dialogue->reply.state == REPLY_SWITCHED && !dialogue->upgrades) {
		refuse(dialogue, "the server switched to a protocol that was not asked for");
		return;
	}
	if (dialogue->reply.state == REPLY_SWITCHED)
		dialogue->mode = DIALOGUE_TUNNEL;

	/* Bytes that answer no request, such as an idle server's 408, would answer the next. */
	if (evbuffer_add(dialogue->to_client, data, taken) < 0 || taken < length)
		dialogue->mode = DIALOGUE_OVER;
}
