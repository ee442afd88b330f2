/*
 * Whatever happens to a client wakes one pump, which runs the steps below until nothing moves.
 * Each direction has one window, and a full window stops the reading that fills it.
 *
 * The end of a peer's input is passed on as it is. The manager knows whether that is a client gone
 * or half of a tunnel closed.
 */
#include "runtime/api/front/client.h"

#include <poll.h>

#include "runtime/base/clock.h"

#define ROUNDS_A_TURN 16

enum step {
	STEP_CLOSE = -1,
	STEP_STILL,
	STEP_MOVED,
};

static enum step step_from(ssize_t outcome)
{
	if (outcome == ENDPOINT_WAIT)
		return STEP_STILL;
	return outcome < 0 ? STEP_CLOSE : STEP_MOVED;
}

static enum step read_peer(struct client *client)
{
	struct conversation *talk = &client->talk;
	struct error err;

	/* Closing with input unread would reset the connection, and lose the reply. */
	if (talk->phase == PHASE_CLOSING)
		window_drop(&talk->input, window_length(&talk->input));

	size_t room = window_make_room(&talk->input);
	ssize_t length = endpoint_read(&client->peer, window_tail(&talk->input), room);
	if (length == ENDPOINT_NOT_TLS) {
		error_set(&err, ERROR_INVALID, "this port speaks TLS");
		error_remedy(&err, "use https://");
		conversation_refuse(talk, &err);
		return STEP_MOVED;
	}
	if (length > 0 && talk->phase == PHASE_HEAD && client->was_admitted) {
		client->was_admitted = false;
		client->waited_ms = clock_monotonic_ms();
	}
	if (length > 0)
		conversation_received(talk, length);
	client->peer_left |= length == 0;
	return step_from(length);
}

static enum step write_manager(struct client *client)
{
	struct conversation *talk = &client->talk;
	size_t length = conversation_forwardable(talk);

	if (length == 0 && client->peer_left)
		return endpoint_end_output(&client->manager) == 0 ? STEP_MOVED : STEP_STILL;

	ssize_t written = endpoint_write(&client->manager, window_data(&talk->input), length);
	if (written == ENDPOINT_WAIT)
		return STEP_STILL;

	/* If the manager wants no more, its reply is still to be read. */
	conversation_forwarded(talk, written < 0 ? length : (size_t)written);
	client->waited_ms = clock_monotonic_ms();
	return STEP_MOVED;
}

static enum step read_manager(struct client *client)
{
	struct conversation *talk = &client->talk;
	size_t room = conversation_is_with_manager(talk) ? window_make_room(&talk->output) : 0;
	ssize_t length = endpoint_read(&client->manager, window_tail(&talk->output), room);
	struct error err;

	if (length == ENDPOINT_WAIT)
		return STEP_STILL;
	if (length > 0) {
		conversation_replied(talk, length);
	} else if (length < 0 || talk->phase == PHASE_RELAYING) {
		error_set(&err, ERROR_UNAVAILABLE, "the request was cut short: %s",
			  client->peer_left ? "the client closed its side of the connection"
					    : "its token has ended, or the manager is stopping");
		conversation_refuse(talk, &err);
	}
	return STEP_MOVED;
}

static enum step write_peer(struct client *client)
{
	struct window *output = &client->talk.output;

	if (window_length(output) == 0 &&
	    (client->talk.phase == PHASE_CLOSING || client->manager.input_ended))
		return step_from(endpoint_end_output(&client->peer));

	ssize_t written = endpoint_write(&client->peer, window_data(output), window_length(output));
	if (written > 0)
		window_drop(output, written);
	return step_from(written);
}

/* A new phase may need a question asked or withdrawn, or the manager let go. */
static enum step follow_phase(struct client *client)
{
	struct conversation *talk = &client->talk;

	if (client->phase == talk->phase)
		return STEP_STILL;
	client->phase = talk->phase;
	client->waited_ms = clock_monotonic_ms();
	control_withdraw(&client->clients->control, &client->inquiry);
	if (!conversation_is_with_manager(talk)) {
		endpoint_close(&client->manager);
		client->manager_left = false;
	}
	if (talk->phase == PHASE_ASKING) {
		client->was_admitted = false;
		client->inquiry.type = talk->question;
		memcpy(client->inquiry.question.digest, talk->digest, sizeof(talk->digest));
		control_ask(&client->clients->control, &client->inquiry);
	}
	return STEP_MOVED;
}

static enum step move_on(struct client *client)
{
	struct conversation *talk = &client->talk;

	if (talk->phase == PHASE_ANSWERED && window_length(&talk->output) == 0) {
		conversation_next(talk);
		return STEP_MOVED;
	}
	if (talk->phase == PHASE_UPGRADED && client->manager.input_ended && client->manager_left) {
		talk->phase = PHASE_CLOSING;
		return STEP_MOVED;
	}
	if (client->peer.input_ended &&
	    (talk->phase == PHASE_HEAD ||
	     (talk->phase == PHASE_CLOSING && client->peer.output_ended)))
		return STEP_CLOSE;
	return STEP_STILL;
}

/* A full window hides these from read(). */
static enum step notice_hang_ups(struct client *client)
{
	const struct conversation *talk = &client->talk;
	int peer = endpoint_trouble(&client->peer);

	if (peer & POLLERR)
		return STEP_CLOSE;
	if (peer & POLLRDHUP && !client->peer_left && talk->phase == PHASE_RELAYING &&
	    talk->request.progress == HTTP_COMPLETE) {
		client->peer_left = true;
		return STEP_MOVED;
	}
	if (endpoint_trouble(&client->manager) & POLLHUP && !client->manager_left) {
		client->manager_left = true;
		return STEP_MOVED;
	}
	return STEP_STILL;
}

static enum step run_round(struct client *client)
{
	/* follow_phase() comes before each step that could carry a phase away unseen. */
	static enum step (*const steps[])(struct client *) = {
		read_peer,    follow_phase, write_manager, read_manager,
		follow_phase, write_peer,   move_on,       follow_phase,
	};
	enum step round = STEP_STILL;

	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		enum step step = steps[i](client);

		if (step == STEP_CLOSE)
			return step;
		if (step == STEP_MOVED)
			round = step;
	}
	return round == STEP_MOVED ? round : notice_hang_ups(client);
}

static void pump(void *context)
{
	struct client *client = context;
	enum step round = STEP_MOVED;

	for (int i = 0; i < ROUNDS_A_TURN && round == STEP_MOVED; i++)
		round = run_round(client);
	wakeup_stop(&client->again);
	if (round == STEP_CLOSE) {
		client_close(client);
		return;
	}
	roster_set_idle(&client->seat, client->manager.fd < 0 || client->manager_left);
	if (round == STEP_MOVED)
		wakeup_after(&client->again, 0);
}

void client_refuse(struct client *client, const struct error *err)
{
	conversation_refuse(&client->talk, err);
	follow_phase(client);
	pump(client);
}

static void on_answer(void *context, int fd, const struct error *refusal)
{
	struct client *client = context;

	if (refusal) {
		client_refuse(client, refusal);
		return;
	}
	client->was_admitted = fd >= 0;
	if (fd >= 0 &&
	    endpoint_open(&client->manager, client->clients->base, fd, NULL, pump, client) < 0) {
		client_close(client);
		return;
	}
	conversation_approve(&client->talk);
	pump(client);
}

void client_close(struct client *client)
{
	control_withdraw(&client->clients->control, &client->inquiry);
	if (client->seat.source)
		roster_leave(&client->clients->roster, &client->seat);
	wakeup_stop(&client->again);
	endpoint_close(&client->peer);
	endpoint_close(&client->manager);
	conversation_release(&client->talk);
	LIST_REMOVE(client, entry);
	free(client);
}

void client_open(struct clients *clients, int fd, const union front_address *peer)
{
	struct client *client = malloc(sizeof(*client));

	if (!client) {
		close(fd);
		return;
	}
	memset(client, 0, offsetof(struct client, talk));
	client->clients = clients;
	client->seat.owner = client;
	client->manager.fd = -1;
	client->inquiry = (struct inquiry){ .on_answer = on_answer, .context = client };
	client->waited_ms = clock_monotonic_ms();
	LIST_INSERT_HEAD(&clients->all, client, entry);
	wakeup_init(&client->again, clients->base, pump, client);
	client->talk.is_local = clients->control.settings.is_local;
	conversation_start(&client->talk);
	if (endpoint_open(&client->peer, clients->base, fd, clients->control.tls, pump, client) <
		    0 ||
	    roster_join(&clients->roster, &client->seat, peer) < 0) {
		client_close(client);
		return;
	}

	struct seat *surplus = roster_surplus(&clients->roster, &client->seat);
	if (surplus)
		client_close(surplus->owner);
}
