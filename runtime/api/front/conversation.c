#include "runtime/api/front/conversation.h"

#include "runtime/api/credential.h"
#include "runtime/api/front/admission.h"
#include "runtime/api/front/console_files.h"
#include "runtime/api/http_status.h"

#define HEALTHY "{\"status\":\"ok\",\"version\":\"" VERSION "\"}"

static bool is_head_request(const struct conversation *talk)
{
	return talk->request.head.method && strcmp(talk->request.head.method, "HEAD") == 0;
}

static bool may_keep_alive(const struct conversation *talk)
{
	return talk->request.progress == HTTP_COMPLETE && talk->request.head.keep_alive;
}

static void reply_ourselves(struct conversation *talk, int status, const char *json)
{
	size_t room = window_make_room(&talk->output);
	int length =
		snprintf(window_tail(&talk->output), room,
			 "HTTP/1.1 %d %s\r\nContent-Type: application/json\r\n" HTTP_COMMON_HEADERS
			 "Content-Length: %zu\r\n%s%s\r\n%s%s",
			 status, http_status_phrase(status), strlen(json) + 1,
			 talk->phase == PHASE_CLOSING ? "Connection: close\r\n" : "",
			 status == 401 ? "WWW-Authenticate: Bearer realm=\"sessiond\"\r\n" : "",
			 is_head_request(talk) ? "" : json, is_head_request(talk) ? "" : "\n");

	if ((size_t)length < room)
		talk->output.end += length;
	else
		talk->phase = PHASE_CLOSING;
}

void conversation_refuse(struct conversation *talk, const struct error *err)
{
	int status = error_http_status(err->code);

	/* A proxy repeats a create after a 503, but the manager may have acted on this one. */
	if (status == 503 && conversation_is_with_manager(talk))
		status = 502;

	AUTO_JSON json_t *body =
		credential_is_e2b(&talk->request.head)
			? json_pack("{si ss}", "code", status, "message", err->message)
			: json_from_error(err);
	AUTO_FREE char *json = json_dumps(body, JSON_COMPACT);

	talk->phase = PHASE_CLOSING;
	if (json && !talk->reply.is_midway)
		reply_ourselves(talk, status, json);
}

static int parse(struct conversation *talk, struct error *err)
{
	size_t held = window_length(&talk->input);
	ssize_t used = http_parser_feed(&talk->request, window_data(&talk->input) + talk->parsed,
					held - talk->parsed, err);

	if (used < 0)
		return -1;
	talk->parsed += used;
	if (talk->phase != PHASE_HEAD)
		return 0;
	if (talk->request.progress == HTTP_IN_HEAD)
		return held < WINDOW_SIZE ? 0 : http_parser_head_too_large(err);
	if (talk->is_local && admission_check_local_host(&talk->request.head, err) < 0)
		return -1;
	if (console_files_match(&talk->request.head)) {
		talk->phase = may_keep_alive(talk) ? PHASE_ANSWERED : PHASE_CLOSING;
		console_files_reply(&talk->request.head, !may_keep_alive(talk), &talk->output);
		return 0;
	}

	int question = admission_question(&talk->request.head, talk->digest, err);
	if (question < 0)
		return -1;
	talk->question = question;
	talk->phase = PHASE_ASKING;
	return 0;
}

void conversation_received(struct conversation *talk, size_t length)
{
	struct error err;

	if (talk->phase == PHASE_CLOSING)
		return;
	talk->input.end += length;
	if (talk->phase != PHASE_UPGRADED && parse(talk, &err) < 0)
		conversation_refuse(talk, &err);
}

void conversation_approve(struct conversation *talk)
{
	if (talk->question == FRONT_ADMIT) {
		talk->phase = PHASE_RELAYING;
		reply_watch_start(&talk->reply, is_head_request(talk));
	} else {
		talk->phase = may_keep_alive(talk) ? PHASE_ANSWERED : PHASE_CLOSING;
		reply_ourselves(talk, 200, HEALTHY);
	}
}

size_t conversation_forwardable(const struct conversation *talk)
{
	if (talk->phase == PHASE_UPGRADED)
		return window_length(&talk->input);
	return talk->phase == PHASE_RELAYING ? talk->parsed : 0;
}

void conversation_forwarded(struct conversation *talk, size_t length)
{
	window_drop(&talk->input, length);
	if (talk->phase == PHASE_RELAYING)
		talk->parsed -= length;
}

void conversation_replied(struct conversation *talk, size_t length)
{
	const char *news = window_tail(&talk->output);

	talk->output.end += length;
	if (talk->phase != PHASE_RELAYING)
		return;

	enum reply_outcome outcome = reply_watch_feed(&talk->reply, news, length);
	if (outcome == REPLY_UPGRADES)
		talk->phase = PHASE_UPGRADED;
	else if (outcome == REPLY_KEEPS_ALIVE && may_keep_alive(talk))
		talk->phase = PHASE_ANSWERED;
	else if (outcome != REPLY_PENDING)
		talk->phase = PHASE_CLOSING;
}

void conversation_next(struct conversation *talk)
{
	struct error err;

	window_drop(&talk->input, talk->parsed);
	talk->parsed = 0;
	talk->phase = PHASE_HEAD;
	reply_watch_start(&talk->reply, false);
	if (http_parser_reset(&talk->request, NULL, &err) < 0 || parse(talk, &err) < 0)
		conversation_refuse(talk, &err);
}

void conversation_start(struct conversation *talk)
{
	talk->request = (struct http_parser){ 0 };
	talk->parsed = 0;
	talk->input.start = talk->input.end = 0;
	talk->output.start = talk->output.end = 0;
	conversation_next(talk);
}

void conversation_release(struct conversation *talk)
{
	http_parser_release(&talk->request);
}
