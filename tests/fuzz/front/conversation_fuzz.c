/*
 * Whatever a peer sends, in whatever pieces, each socket to the manager carries one request at
 * most, and that request bears a token. The first byte gives the size of a piece.
 */
#include "tests/fuzz/target.h"

#include <sys/param.h>

#include "runtime/api/front/conversation.h"

static struct conversation talk;
static struct http_parser manager;

static void play_manager(void)
{
	static const char reply[] = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";
	size_t length = conversation_forwardable(&talk);
	struct error err;

	REQUIRE(http_parser_feed(&manager, window_data(&talk.input), length, &err) ==
		(ssize_t)length);
	REQUIRE(strncasecmp(http_header(&manager.head, "authorization"), "bearer ", 7) == 0 ||
		*http_header(&manager.head, "x-api-key") ||
		*http_header(&manager.head, "x-access-token"));
	conversation_forwarded(&talk, length);
	if (manager.progress != HTTP_COMPLETE)
		return;
	memcpy(window_tail(&talk.output), reply, sizeof(reply) - 1);
	conversation_replied(&talk, sizeof(reply) - 1);
}

static void settle(void)
{
	struct error err;

	for (;;) {
		REQUIRE(talk.phase == PHASE_RELAYING || conversation_forwardable(&talk) == 0);
		window_drop(&talk.output, window_length(&talk.output));
		if (talk.phase == PHASE_ASKING) {
			REQUIRE(http_parser_reset(&manager, NULL, &err) == 0);
			conversation_approve(&talk);
		} else if (talk.phase == PHASE_ANSWERED) {
			conversation_next(&talk);
		} else if (conversation_forwardable(&talk)) {
			play_manager();
		} else {
			return;
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	conversation_start(&talk);
	for (size_t at = 1, length; at < size && talk.phase != PHASE_CLOSING; at += length) {
		size_t room = window_make_room(&talk.input);

		REQUIRE(room > 0);
		length = MIN(MIN(size - at, data[0] + 1U), room);
		memcpy(window_tail(&talk.input), data + at, length);
		conversation_received(&talk, length);
		settle();
	}
	conversation_release(&talk);
	http_parser_release(&manager);
	return 0;
}
