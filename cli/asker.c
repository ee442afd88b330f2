#include "cli/asker.h"

#include <fcntl.h>
#include <string.h>

#include "cli/client/event_stream.h"
#include "cli/print.h"
#include "cli/question.h"
#include "cli/terminal.h"
#include "runtime/base/clock.h"
#include "runtime/base/text.h"

/* A quick command is over before this, and so pays for no further request. */
#define FIRST_LOOK_MS 100

/* For output that is on its way to the terminal, through a pipeline perhaps, to get there first. */
#define SETTLE_MS 150

#define FOREGROUND_CHECK_MS 100
#define LEFT_WAITING "not answered; see \"sessionctl approvals\""

enum stage {
	STAGE_STARTING, /* until `due` */
	STAGE_WATCHING,
	STAGE_SETTLING, /* until `due` */
	STAGE_ASKING,   /* about the first of `requests` */
	STAGE_OVER,
};

struct asker {
	const struct client *client;
	char session[64]; /* its id */
	char label[64];   /* its name, if it has one */
	enum stage stage;
	int64_t due;
	struct exchange *events;
	json_t *requests; /* by id, oldest first */
	struct question question;
};

struct asker *asker_new(const struct client *client, const char *session_id)
{
	if (!isatty(STDIN_FILENO) && !isatty(STDERR_FILENO))
		return NULL;

	AUTO_CLOSE int fd = open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC);
	struct asker *self = fd < 0 ? NULL : calloc(1, sizeof(*self));
	if (!self)
		return NULL;
	self->client = client;
	self->due = clock_monotonic_ms() + FIRST_LOOK_MS;
	self->requests = json_object();
	self->question.fd = take_fd(&fd);
	text_copy(self->session, sizeof(self->session), session_id);
	return self;
}

static void stop(struct asker *self, const char *outcome)
{
	question_close(&self->question, outcome);
	exchange_free(&self->events);
	self->stage = STAGE_OVER;
}

void asker_free(struct asker **asker)
{
	if (!*asker)
		return;
	stop(*asker, "not answered: the command has ended");
	json_decref((*asker)->requests);
	close_fd(&(*asker)->question.fd);
	free(take_ptr(asker));
}

bool asker_holds_output(const struct asker *self)
{
	return self && (self->stage == STAGE_SETTLING || self->stage == STAGE_ASKING);
}

bool asker_holds_keys(const struct asker *self)
{
	return self && self->stage == STAGE_ASKING;
}

void asker_dismiss(struct asker *self)
{
	if (!asker_holds_output(self))
		return;
	question_close(&self->question, LEFT_WAITING);
	json_object_clear(self->requests);
	self->stage = STAGE_WATCHING;
}

/* The list says where in the events it was made, so no request is missed or seen twice. */
static int start_watching(struct asker *self, struct error *err)
{
	struct url url;
	char seq[24];
	json_t *request;
	size_t i;

	AUTO_JSON json_t *session = client_call(
		self->client, "GET", url_init(&url, "/v1/sessions/*", self->session), NULL, err);
	if (!session)
		return -1;
	self->stage = STAGE_OVER;
	if (strcmp(json_text(json_object_get(session, "network"), "unlisted", ""), "ask") != 0)
		return 0;
	text_copy(self->label, sizeof(self->label), json_text(session, "name", self->session));

	url_init(&url, "/v1/approvals", NULL);
	url_add_query(&url, "session", self->session);
	AUTO_JSON json_t *list = client_call(self->client, "GET", &url, NULL, err);
	if (!list)
		return -1;
	json_array_foreach(json_object_get(list, "data"), i, request)
		json_object_set(self->requests, json_text(request, "id", ""), request);

	snprintf(seq, sizeof(seq), "%lld", (long long)json_whole(list, "seq"));
	url_init(&url, "/v1/sessions/*/events", self->session);
	url_add_query(&url, "after", seq);
	self->events = event_stream_open(self->client, &url, err);
	self->stage = STAGE_WATCHING;
	return self->events ? 0 : -1;
}

static const char *first_id(const struct asker *self)
{
	return json_object_iter_key(json_object_iter(self->requests));
}

static void finish_question(struct asker *self, const char *outcome)
{
	question_close(&self->question, outcome);
	json_object_del(self->requests, first_id(self));
	self->stage = STAGE_WATCHING;
}

static const char *describe_decision(const char *decision)
{
	static const char *const words[][2] = {
		{ "once", "allowed once" },
		{ "session", "allowed for the session" },
		{ "timed_out", "refused: no answer came in time" },
	};

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strcmp(words[i][0], decision) == 0)
			return words[i][1];
	return decision;
}

static int take_event(json_t *event, void *context, struct error *err)
{
	struct asker *self = context;
	const char *type = json_text(event, "type", "");
	const char *id = json_text(event, "approval", "");

	if (strcmp(type, "approval.requested") == 0)
		json_object_set(self->requests, id, event);
	if (strcmp(type, "approval.decided") != 0)
		return 0;
	if (asker_holds_output(self) && strcmp(id, first_id(self)) == 0)
		finish_question(self, describe_decision(json_text(event, "decision", "")));
	else
		json_object_del(self->requests, id);
	return 0;
}

static int take_events(struct asker *self, bool readable, struct error *err)
{
	if ((readable && exchange_receive_ready(self->events, err) < 0) ||
	    event_stream_parse(&self->events->reply.body, take_event, self, err) < 0)
		return -1;
	if (self->events->reply.complete)
		stop(self, "not answered: the session has ended");
	return 0;
}

static int decide(struct asker *self, enum answer answer, struct error *err)
{
	bool is_yes = answer == ANSWER_ONCE || answer == ANSWER_SESSION;
	AUTO_JSON json_t *scope =
		json_pack("{ss}", "scope", answer == ANSWER_SESSION ? "session" : "once");
	struct url url;

	url_init(&url, is_yes ? "/v1/approvals/*/approve" : "/v1/approvals/*/deny", first_id(self));
	AUTO_JSON json_t *reply =
		client_call(self->client, "POST", &url, is_yes ? scope : NULL, err);
	if (reply)
		finish_question(self, describe_decision(json_text(reply, "decision", "")));
	else if (err->code == ERROR_NOT_FOUND)
		finish_question(self, "it had been decided already");
	else
		return -1;
	return 0;
}

static int advance(struct asker *self, struct error *err)
{
	int64_t now = clock_monotonic_ms();
	const char *id = first_id(self);
	bool can_ask = id && !terminal_is_in_background(self->question.fd);

	if (self->stage == STAGE_WATCHING && can_ask) {
		self->stage = STAGE_SETTLING;
		self->due = now + SETTLE_MS;
	} else if (asker_holds_output(self) && !can_ask) {
		question_close(&self->question, LEFT_WAITING);
		self->stage = STAGE_WATCHING;
	} else if (self->stage == STAGE_SETTLING && now >= self->due) {
		self->stage = STAGE_ASKING;
		return question_open(&self->question, self->label,
				     json_object_get(self->requests, id), err);
	}
	return 0;
}

static int step(struct asker *self, const struct pollfd *watch, enum answer *answer,
		struct error *err)
{
	if (self->stage == STAGE_STARTING && clock_monotonic_ms() >= self->due &&
	    start_watching(self, err) < 0)
		return -1;
	if (self->stage == STAGE_ASKING && watch[ASKER_KEYS].revents)
		*answer = question_read(&self->question);

	/* Ctrl-C decides nothing: a refusal could overtake the signal, and let a script go on. */
	if (*answer == ANSWER_INTERRUPT)
		asker_dismiss(self);
	else if (*answer == ANSWER_HANG_UP)
		stop(self, LEFT_WAITING);
	else if (*answer != ANSWER_NONE && decide(self, *answer, err) < 0)
		return -1;
	if (self->events && take_events(self, watch[ASKER_EVENTS].revents, err) < 0)
		return -1;
	return self->events ? advance(self, err) : 0;
}

bool asker_step(struct asker *self, const struct pollfd watch[ASKER_WATCH_COUNT])
{
	enum answer answer = ANSWER_NONE;
	struct error err;

	if (self && step(self, watch, &answer, &err) < 0) {
		/* Before `label` is set, nothing says that this session asks at all. */
		if (!self->question.is_open && self->label[0] && err.code != ERROR_SESSION_ENDED)
			print_note("cannot ask about hosts here: %s", err.message);
		stop(self, err.message);
	}
	return answer == ANSWER_INTERRUPT;
}

int asker_plan(const struct asker *self, struct pollfd watch[ASKER_WATCH_COUNT])
{
	int events_fd = self && self->events ? self->events->transport.fd : -1;
	int keys_fd = asker_holds_keys(self) ? self->question.fd : -1;

	watch[ASKER_EVENTS] = (struct pollfd){ events_fd, POLLIN, 0 };
	watch[ASKER_KEYS] = (struct pollfd){ keys_fd, POLLIN, 0 };
	if (!self)
		return -1;
	if (self->stage == STAGE_STARTING || self->stage == STAGE_SETTLING) {
		int64_t left = self->due - clock_monotonic_ms();

		return left > 0 ? (int)left : 0;
	}
	return self->stage == STAGE_WATCHING && first_id(self) ? FOREGROUND_CHECK_MS : -1;
}
