#include "runtime/api/front/deadlines.h"

#include "runtime/base/clock.h"
#include "runtime/base/units.h"

/* One who has shown a token gets this many times as long. */
#define ADMITTED_FACTOR 4

/* A holder of a token may read at any pace, and a command may be quiet for ever. */
static bool is_excused(const struct client *client)
{
	const struct conversation *talk = &client->talk;

	if (talk->phase == PHASE_UPGRADED)
		return true;
	if (talk->phase == PHASE_RELAYING)
		return talk->request.progress == HTTP_COMPLETE || conversation_forwardable(talk);
	return client->was_admitted &&
	       (window_length(&talk->output) > 0 || endpoint_has_backlog(&client->peer));
}

static void give_up(struct client *client, int64_t patience_ms)
{
	char patience[UNITS_TEXT_SIZE];
	struct error err;

	units_format_duration(patience, patience_ms);
	if (client->talk.phase == PHASE_ASKING) {
		error_set(&err, ERROR_UNAVAILABLE, "the manager has not answered for %s", patience);
		client_refuse(client, &err);
	} else if (client->talk.phase == PHASE_RELAYING) {
		error_set(&err, ERROR_INVALID, "no more of the request's body came for %s",
			  patience);
		client_refuse(client, &err);
	} else {
		client_close(client);
	}
}

void deadlines_enforce(struct clients *clients)
{
	int64_t timeout_ms = clients->control.settings.timeout_ms;
	int64_t now = clock_monotonic_ms();

	for (struct client *client = LIST_FIRST(&clients->all), *next; client; client = next) {
		int64_t patience_ms = timeout_ms * (client->was_admitted ? ADMITTED_FACTOR : 1);

		next = LIST_NEXT(client, entry);
		if (endpoint_is_dead(&client->peer, timeout_ms))
			client_close(client);
		else if (is_excused(client))
			client->waited_ms = now;
		else if (now - client->waited_ms >= patience_ms)
			give_up(client, patience_ms);
	}
}
