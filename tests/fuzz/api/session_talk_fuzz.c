/*
 * The manager between a hostile session and hostile clients that hold a token for its use:
 * commands, files and tools, in every style and in E2B's. Whatever either side says, the other gets
 * only what its protocol allows. A step starts with a letter, and concerns the latest client or
 * command:
 *
 *   r REQUEST  a new client     c BYTES  more from it    e  it sends no more    h  it hangs up
 *   m TYPE PAYLOAD  from the monitor     x  which dies   i MESSAGE  from init
 *
 * ID and PID below stand for the latest command's, which are random.
 */
#include "runtime/api/e2b/operands.h"
#include "runtime/init/command_spec.h"
#include "runtime/manager/exec_background.h"
#include "runtime/manager/init_link.h"
#include "tests/fuzz/api/stage_client.h"
#include "tests/fuzz/steps.h"

#define ID "@@@@@@@@@@@@@@@@"
#define PID "##########"
#define MOST 8

static struct talk {
	struct client clients[MOST];
	int monitors[MOST];
	size_t client_count, monitor_count;
	char id[IDENTIFIER_SIZE], pid[sizeof(PID) + 1];
	bool said_exited;
} talk;

static bool play_init(void)
{
	char id[IDENTIFIER_SIZE] = "";
	struct message message = { .payload = id, .length = INIT_EXEC_ID_SIZE, .fd_count = 3 };
	CLEANUP(command_spec_release) struct command_spec spec = { 0 };
	struct error err;

	if (message_receive(stage.init_fd, &message, MSG_DONTWAIT) <= 0)
		return false;
	if (message.type == INIT_EXEC && talk.monitor_count < MOST) {
		AUTO_CLOSE int no_defaults =
			command_writer_finish(&(struct command_writer){ 0 }, &err);
		const struct exec *exec = exec_find(stage.session, id);

		REQUIRE(message.fd_count >= 2);
		REQUIRE(command_spec_read(&spec, no_defaults, message.fds[1], &err) == 0);
		talk.monitors[talk.monitor_count++] = take_fd(&message.fds[0]);
		memcpy(talk.id, id, sizeof(id));
		snprintf(talk.pid, sizeof(talk.pid), "%010u", exec ? e2b_pid(exec) : 0);
	}
	message_close_fds(&message);
	return true;
}

/* A monitor believes the manager. */
static bool play_monitor(int fd)
{
	static uint32_t payload[EXEC_CHUNK_SIZE / sizeof(uint32_t)];
	struct message message = { .payload = payload, .length = sizeof(payload) };
	int received = fd < 0 ? 0 : message_receive(fd, &message, MSG_DONTWAIT);

	REQUIRE(received >= 0 || errno != EPROTO);
	if (received <= 0)
		return false;
	REQUIRE(message.type >= EXEC_INPUT && message.type <= EXEC_CLOSE_OUTPUT);
	REQUIRE(message.type < EXEC_SIGNAL || message.length == sizeof(*payload));
	REQUIRE(message.type != EXEC_SIGNAL || (*payload >= 1 && *payload <= 64));
	REQUIRE(message.type != EXEC_CLOSE_OUTPUT || *payload == 1 || *payload == 2);
	return true;
}

static void settle(void)
{
	for (bool moved = true; moved;) {
		stage_run();
		moved = play_init();
		for (size_t i = 0; i < talk.monitor_count; i++)
			moved |= play_monitor(talk.monitors[i]);
		for (size_t i = 0; i < talk.client_count; i++)
			moved |= client_receive(&talk.clients[i]);
	}
}

static void substitute(char *text, size_t length, const char *mark, const char *value)
{
	for (char *at; *value && (at = memmem(text, length, mark, strlen(mark)));)
		memcpy(at, value, strlen(mark));
}

static void speak_as_monitor(int fd, char *data, size_t length)
{
	struct message message = { .version = INIT_PROTOCOL_VERSION,
				   .type = (uint8_t)*data,
				   .payload = data + 1,
				   .length = length - 1 };

	if (message_send(fd, &message, MSG_DONTWAIT) == 0 && message.type == EXEC_EXITED)
		talk.said_exited |= message.length == sizeof(struct exec_exit);
}

static void speak_as_init(const char *data, size_t length)
{
	struct init_news news;

	if (!session_by_id(&stage.manager, STAGE_SESSION) ||
	    send(stage.init_fd, data, length, MSG_DONTWAIT) < 0 ||
	    init_link_hear(stage.session, &news) <= 0)
		return;
	REQUIRE(strlen(news.exec_id) <= INIT_EXEC_ID_SIZE && news.fd < 0);
	if (news.type == INIT_HELD)
		exec_background_reconnect(stage.session, news.exec_id, -1);
}

static void take_step(char kind, char *data, size_t length)
{
	static const struct caller agent = { .tenant = STAGE_TENANT,
					     .authority = AUTHORITY_USE,
					     .session = STAGE_SESSION };
	struct client *client = talk.client_count ? &talk.clients[talk.client_count - 1] : NULL;
	int *monitor = talk.monitor_count ? &talk.monitors[talk.monitor_count - 1] : NULL;

	substitute(data, length, ID, talk.id);
	substitute(data, length, PID, talk.pid);
	if (kind == 'r' && talk.client_count < MOST)
		talk.clients[talk.client_count++] = client_ask(&agent, data, data + length);
	else if (kind == 'c' && client)
		client_send(client, data, data + length);
	else if (kind == 'e' && client)
		shutdown(client->fd, SHUT_WR);
	else if (kind == 'h' && client)
		close_fd(&client->fd);
	else if (kind == 'm' && monitor && length > 0)
		speak_as_monitor(*monitor, data, length);
	else if (kind == 'x' && monitor)
		close_fd(monitor);
	else if (kind == 'i')
		speak_as_init(data, length);
	settle();
}

/* Nothing of an earlier message, which may be another session's, is taken for an exit status. */
static void require_no_stale_exit(const struct client *client)
{
	static const char notice[] = "\"cause\":\"scratch\"";

	REQUIRE(talk.said_exited ||
		evbuffer_search(client->received, notice, strlen(notice), NULL).pos < 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct step step = { .next = (const char *)data };

	talk = (struct talk){ 0 };
	stage_begin();
	while (step_next(&step, (const char *)data + size)) {
		size_t length = step.end - step.data;
		AUTO_FREE char *copy = malloc(length + 1);

		REQUIRE(copy);
		memcpy(copy, step.data, length);
		if (length > 0)
			take_step(*copy, copy + 1, length - 1);
	}
	for (size_t i = 0; i < talk.monitor_count; i++) {
		close_fd(&talk.monitors[i]);
		settle();
	}
	for (size_t i = 0; i < talk.client_count; i++) {
		if (!memmem(data, size, "cause", 5))
			require_no_stale_exit(&talk.clients[i]);
		client_finish(&talk.clients[i]);
	}
	stage_end();
	return 0;
}
