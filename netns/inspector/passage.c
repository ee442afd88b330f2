/*
 * A passage goes through up to three stages:
 *
 *   1. the first byte tells TLS from the rest, and so whether there is anything to inspect
 *   2. both handshakes, side by side
 *   3. bytes move through the dialogue, and a side is read only while the other keeps up
 */
#include "netns/inspector/passage.h"

#include <string.h>

#include "netns/inspector/dialogue.h"
#include "netns/inspector/side.h"
#include "netns/inspector/tls.h"
#include "netns/watch.h"

#define HANDSHAKE_MS 30000
#define ROUNDS_PER_TURN 16

/* A client that is still sending would get a reset in place of the last reply. */
#define LINGER_MS 5000

enum step {
	STEP_WAIT,
	STEP_AGAIN,
	STEP_END
};

struct passage {
	struct terms terms;
	struct authority_key key;
	struct side client, server;
	struct dialogue dialogue;
	enum step (*stage)(struct passage *passage);
	struct event *next_turn, *deadline;
	char outage[200];
};

static size_t open_passages;

static void end(struct passage *passage)
{
	side_close(&passage->client);
	side_close(&passage->server);
	watch_free(&passage->next_turn);
	watch_free(&passage->deadline);
	dialogue_close(&passage->dialogue);
	terms_clear(&passage->terms);
	explicit_bzero(&passage->key, sizeof(passage->key));
	free(passage);
	open_passages--;
}

static enum step give_up(struct passage *passage, enum inspector_message_type type, const char *why)
{
	passage->terms.report(&passage->terms, type, why);
	return STEP_END;
}

static bool has_room(const struct evbuffer *buffer)
{
	return evbuffer_get_length(buffer) < SIDE_BLOCK;
}

static bool is_empty(const struct evbuffer *buffer)
{
	return evbuffer_get_length(buffer) == 0;
}

static bool move_requests(struct passage *passage)
{
	struct dialogue *dialogue = &passage->dialogue;
	char block[SIDE_BLOCK];
	size_t length = has_room(dialogue->from_client) ? side_read(&passage->client, block) : 0;

	if (evbuffer_add(dialogue->from_client, block, length) < 0)
		dialogue->mode = DIALOGUE_OVER;

	size_t waiting = evbuffer_get_length(dialogue->from_client);
	if (has_room(dialogue->to_server))
		dialogue_advance(dialogue);
	return side_write(&passage->server, dialogue->to_server) || length > 0 ||
	       evbuffer_get_length(dialogue->from_client) < waiting;
}

static bool move_replies(struct passage *passage)
{
	struct dialogue *dialogue = &passage->dialogue;
	char block[SIDE_BLOCK];
	size_t length = has_room(dialogue->to_client) ? side_read(&passage->server, block) : 0;

	if (length > 0)
		dialogue_hear_server(dialogue, block, length);
	return side_write(&passage->client, dialogue->to_client) || length > 0;
}

/* Passes on the end of each stream, once all before it has gone. */
static enum step pass_ends(struct passage *passage)
{
	struct dialogue *dialogue = &passage->dialogue;
	struct side *client = &passage->client, *server = &passage->server;
	bool client_is_done = client->input_ended && is_empty(dialogue->from_client) &&
			      is_empty(dialogue->to_server);
	bool server_is_done = server->input_ended && (!dialogue->outage || client_is_done);

	if (client->was_cut ||
	    (client->output_ended && !server_is_done && dialogue->mode != DIALOGUE_OVER))
		return STEP_END;
	if (client_is_done)
		side_end_output(server, true);
	if ((server_is_done || dialogue->mode == DIALOGUE_OVER) && is_empty(dialogue->to_client))
		side_end_output(client, !server->was_cut || dialogue->outage);
	if (!client->output_ended)
		return STEP_WAIT;
	if (client_is_done)
		return STEP_END;
	if (dialogue->mode == DIALOGUE_TUNNEL && !server->was_cut)
		return STEP_WAIT;
	if (server->fd < 0 && evtimer_pending(passage->deadline, NULL))
		return STEP_WAIT;
	dialogue->mode = DIALOGUE_OVER;
	side_close(server);
	return watch_for_ms(passage->deadline, LINGER_MS) < 0 ? STEP_END : STEP_AGAIN;
}

static enum step relay(struct passage *passage)
{
	bool moved = move_requests(passage);

	moved |= move_replies(passage);

	enum step step = pass_ends(passage);
	return step == STEP_WAIT && moved ? STEP_AGAIN : step;
}

/* The client still gets its handshake, so that it can be told why in a 502. */
static void lose_server(struct passage *passage, const char *why)
{
	snprintf(passage->outage, sizeof(passage->outage), "no verified TLS with the server: %s",
		 why);
	passage->dialogue.outage = passage->outage;
	side_close(&passage->server);
}

static enum step shake_hands(struct passage *passage)
{
	char why[200];
	int client = side_shake_hands(&passage->client);

	if (client < 0) {
		snprintf(why, sizeof(why), "the client's TLS with the inspector failed: %s",
			 tls_failure(passage->client.tls));
		return give_up(passage, INSPECTOR_FAILED, why);
	}

	int server = passage->dialogue.outage ? 1 : side_shake_hands(&passage->server);
	if (server < 0)
		lose_server(passage, tls_failure(passage->server.tls));
	if (client == 0 || server == 0)
		return STEP_WAIT;
	passage->terms.is_verified = !passage->dialogue.outage &&
				     SSL_get0_peer_certificate(passage->server.tls) &&
				     SSL_get_verify_result(passage->server.tls) == X509_V_OK;
	if (!passage->terms.is_verified && !passage->dialogue.outage)
		lose_server(passage, "it showed no certificate");
	event_del(passage->deadline);
	passage->stage = relay;
	return STEP_AGAIN;
}

static enum step start_tls(struct passage *passage)
{
	if (side_start_tls(&passage->client, tls_as_server(&passage->terms, &passage->key)) < 0 ||
	    side_start_tls(&passage->server, tls_as_client(&passage->terms)) < 0 ||
	    watch_for_ms(passage->deadline, HANDSHAKE_MS) < 0)
		return give_up(passage, INSPECTOR_FAILED, "the inspector cannot start TLS");
	passage->stage = shake_hands;
	return STEP_AGAIN;
}

static enum step await_first_byte(struct passage *passage)
{
	bool has_rules = passage->terms.rules.count > 0;
	int first = side_peek(&passage->client);

	if (first == SSL3_RT_HANDSHAKE && (has_rules || terms_offer_secret(&passage->terms)))
		return start_tls(passage);
	if (first < 0 && !passage->client.input_ended) {
		if (side_peek(&passage->server) < 0 && !passage->server.input_ended)
			return STEP_WAIT;
		if (has_rules && !passage->server.input_ended)
			return give_up(passage, INSPECTOR_REFUSED, DIALOGUE_NOT_HTTP);
	}
	if (!has_rules)
		passage->dialogue.mode = DIALOGUE_TUNNEL;
	passage->stage = relay;
	return STEP_AGAIN;
}

static void take_turn(int fd, short what, void *context)
{
	struct passage *passage = context;
	enum step step = STEP_AGAIN;

	for (int round = 0; step == STEP_AGAIN && round < ROUNDS_PER_TURN; round++)
		step = passage->stage(passage);
	if (step == STEP_END || (step == STEP_AGAIN && watch_for_ms(passage->next_turn, 0) < 0))
		end(passage);
}

static void on_deadline(int fd, short what, void *context)
{
	struct passage *passage = context;

	if (passage->stage == shake_hands)
		give_up(passage, INSPECTOR_FAILED, "the TLS handshakes took more than 30 s");
	end(passage);
}

static int open_passage(struct passage *passage, const struct passage_options *options,
			const struct inspector_connection *order, struct error *err)
{
	struct event_base *base = options->base;

	if (terms_read(&passage->terms, order, err) < 0)
		return -1;
	if (open_passages > options->most)
		return error_set(err, ERROR_LIMIT, "this tenant has %zu inspected connections open",
				 options->most);
	passage->next_turn = evtimer_new(base, take_turn, passage);
	passage->deadline = evtimer_new(base, on_deadline, passage);
	if (!passage->next_turn || !passage->deadline ||
	    dialogue_open(&passage->dialogue, &passage->terms) < 0 ||
	    side_open(&passage->client, base, passage->client.fd, take_turn, passage) < 0 ||
	    side_open(&passage->server, base, passage->server.fd, take_turn, passage) < 0)
		return error_sys(err, "the inspector cannot take the connection");
	return 0;
}

void passage_start(const struct passage_options *options, const struct inspector_connection *order,
		   int client_fd, int server_fd)
{
	struct passage *passage = malloc(sizeof(*passage));
	struct error err;

	if (!passage) {
		close(client_fd);
		close(server_fd);
		return;
	}
	open_passages++;
	*passage = (struct passage){ .terms.report = options->report,
				     .key = order->key,
				     .client.fd = client_fd,
				     .server.fd = server_fd,
				     .stage = await_first_byte };
	if (open_passage(passage, options, order, &err) < 0) {
		give_up(passage, INSPECTOR_FAILED, err.message);
		end(passage);
	}
}
