/*
 * What the manager hears from a helper that has been taken over. For session-unpack the input is
 * the plan of an archive. For session-pull and session-front it is steps that are each a type and
 * the start of a payload; and for session-fetch, steps that are the members of its answer.
 */
#include <sys/param.h>

#include "images/digest.h"
#include "images/plan.h"
#include "images/pull/protocol.h"
#include "runtime/api/front_protocol.h"
#include "runtime/api/front_questions.h"
#include "runtime/manager/fetch/protocol.h"
#include "runtime/manager/pull_state.h"
#include "runtime/manager/tool_fetch.h"
#include "runtime/manager/tool_fetch_process.h"
#include "tests/fuzz/api/stage.h"
#include "tests/fuzz/steps.h"
#include "tests/unit/init/memory_file.h"

#define FETCH_LIMIT 64

static int fetch_answer_fd;

/* These four stand in for runtime/manager/tool_fetch_process.c: it has answered, and ended. */
int tool_fetch_process_start(const struct session *session, const struct tool_arguments *arguments,
			     int *answer_fd, struct error *err)
{
	*answer_fd = fetch_answer_fd;
	return dup(fetch_answer_fd);
}

int tool_fetch_field_url(json_t *value, void *member, struct error *err)
{
	return field_string(value, member, err);
}

int tool_fetch_field_method(json_t *value, void *member, struct error *err)
{
	abort();
}

int tool_fetch_field_headers(json_t *value, void *member, struct error *err)
{
	abort();
}

static void read_plan(const uint8_t *data, size_t size)
{
	AUTO_MEMORY_FILE struct memory_file file = memory_file_of(data, size);
	struct error err;
	AUTO_JSON json_t *images = plan_read(file.fd, &err);
	json_t *image, *layer;
	size_t i, j;

	/* Digests become the names of folders, and the manager adds "scratch" itself. */
	json_array_foreach(images, i, image) {
		REQUIRE(digest_digits(json_text(image, "digest", "")));
		REQUIRE(!json_object_get(image, "scratch"));
		json_array_foreach(json_object_get(image, "layers"), j, layer)
			REQUIRE(digest_digits(json_string_value(layer)));
	}
}

static void on_news(void *context, json_t *line)
{
	require_printable(json_text(line, "reason", ""));
	REQUIRE((uint64_t)json_whole(line, "bytes") <= PULL_MAX_BYTES);
	REQUIRE((uint64_t)json_whole(line, "layers") <= PULL_MAX_LAYERS);
}

/* Zeroes fill the payload to the one length that its type can have. */
static int report(struct pull *pull, int fd, const struct step *step, struct error *err)
{
	static const size_t lengths[] = { [PULL_PLAN] = sizeof(struct pull_plan),
					  [PULL_PROGRESS] = sizeof(struct pull_progress),
					  [PULL_RETRY] = sizeof(struct pull_retry),
					  [PULL_FAILED] = sizeof(struct error) };
	uint8_t type = *step->data;
	size_t length = type < COUNT_OF(lengths) ? lengths[type] : 0;
	AUTO_FREE char *payload = calloc(1, length + 1);
	struct message message = {
		.version = PULL_PROTOCOL_VERSION, .type = type, .payload = payload, .length = length
	};

	REQUIRE(payload);
	memcpy(payload, step->data + 1, MIN(length, (size_t)(step->end - step->data - 1)));
	REQUIRE(message_send(fd, &message, MSG_DONTWAIT) == 0);
	return pull_listen(pull, err);
}

static void hear_pull(const char *data, size_t size)
{
	static struct pull pull;
	struct step step = { .next = data };
	struct error err;
	int pair[2];

	REQUIRE(message_pair(pair) == 0);
	memset(&pull, 0, sizeof(pull));
	pull.caller = (struct caller){ .tenant = STAGE_TENANT, .authority = AUTHORITY_TENANT };
	pull.tenant = tenant_find(&stage.manager, STAGE_TENANT, &err);
	pull.hooks.on_news = on_news;
	pull.process.control_fd = pair[0];
	while (step_next(&step, data + size) && step.data < step.end) {
		if (report(&pull, pair[1], &step, &err) == 0)
			continue;
		require_printable(err.message);
		require_printable(err.remedy);
		break;
	}
	REQUIRE(*pull.digest ? digest_digits(pull.digest) != NULL : !pull.is_verified);
	close(pair[0]);
	close(pair[1]);
}

/* The stage has no token, so nobody is admitted. Returns whether the front may go on. */
static bool ask(const int pair[2], const struct step *step)
{
	char payload[sizeof(struct front_question) + 1] = "";
	size_t length = MIN(sizeof(payload), (size_t)(step->end - step->data - 1));
	uint8_t type = *step->data;
	struct message question = { .version = FRONT_PROTOCOL_VERSION,
				    .type = type,
				    .payload = memcpy(payload, step->data + 1, length),
				    .length = length };
	struct front_answer answer;
	struct message reply = { .payload = &answer, .length = sizeof(answer) };
	struct error err;

	REQUIRE(message_send(pair[1], &question, MSG_DONTWAIT) == 0);
	if (front_questions_answer(pair[0], &stage.manager, &stage.service.server, NULL, &err) < 0)
		return false;
	REQUIRE(length == sizeof(struct front_question));
	if (message_receive(pair[1], &reply, MSG_DONTWAIT) < 0) {
		REQUIRE(errno == EAGAIN && type == FRONT_READY);
		return true;
	}
	REQUIRE(memcmp(&answer.serial, payload, sizeof(answer.serial)) == 0);
	REQUIRE(reply.type == (type == FRONT_PING ? FRONT_YES : FRONT_NO));
	if (reply.type == FRONT_NO)
		require_refusal(&answer.refusal);
	return true;
}

static void hear_front(const char *data, size_t size)
{
	struct step step = { .next = data };
	int pair[2];

	REQUIRE(message_pair(pair) == 0);
	while (step_next(&step, data + size) && step.data < step.end && ask(pair, &step))
		continue;
	close(pair[0]);
	close(pair[1]);
}

/* Each member is padded with its step's last byte, so it may have no terminator. */
static int write_fetch_answer(const char *data, size_t size)
{
	static struct fetch_report member;
	const size_t lengths[] = { offsetof(struct fetch_report, host), sizeof(member.host),
				   sizeof(member.url), sizeof(member.content_type),
				   sizeof(member.failure) };
	struct step step = { .next = data };
	int ends[2];

	REQUIRE(pipe2(ends, O_NONBLOCK) == 0);
	for (size_t i = 0; i <= COUNT_OF(lengths) && step_next(&step, data + size); i++) {
		size_t given = step.end - step.data;
		size_t length = i < COUNT_OF(lengths) ? lengths[i] : MIN(given, sizeof(member));

		memset(&member, given ? step.end[-1] : 0, length);
		memcpy(&member, step.data, MIN(given, length));
		REQUIRE(file_write_all(ends[1], &member, length) == 0);
	}
	close(ends[1]);
	return ends[0];
}

static void on_fetched(void *done, const json_t *result, const struct error *err)
{
	AUTO_FREE char *text = json_dumps(result, 0);

	*(bool *)done = true;
	if (result)
		REQUIRE(text && (uint64_t)json_whole(result, "bytes") <= FETCH_LIMIT);
	else
		require_printable(err->message);
}

static void hear_fetch(const char *data, size_t size)
{
	const struct caller caller = { .tenant = STAGE_TENANT, .authority = AUTHORITY_TENANT };
	const struct network_event refusal = {
		.type = NETWORK_REFUSED, .host = "a", .port = 80, .reason = "not listed"
	};
	AUTO_JSON json_t *arguments = json_pack("{ss si}", "url", "http://a", "limit", FETCH_LIMIT);
	bool done = false;
	struct tool_order order = { "fetch", arguments, .on_done = on_fetched, .context = &done };
	struct error err;

	fetch_answer_fd = write_fetch_answer(data, size);

	struct tool_call *call = tool_call_start(stage.session, &caller, &order, &err);
	REQUIRE(call && !call->finished);
	tool_fetch_note_network(stage.session, &refusal);
	stage_run();
	REQUIRE(done);
	tool_call_close(call);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_plan(data, size);
	stage_begin();
	hear_pull((const char *)data, size);
	hear_front((const char *)data, size);
	hear_fetch((const char *)data, size);
	stage_end();
	return 0;
}
