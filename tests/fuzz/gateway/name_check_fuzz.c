/*
 * The input is a conversation: the client starts, and each TURN passes the word to the other side.
 * Its verdict must not depend on how it is split, nor on whether the check sees what it calls
 * skippable. A lenient server must find no other Host in the requests that were cleared, and a
 * ClientHello that was cleared must spell the name.
 */
#include <ctype.h>
#include <llhttp.h>
#include <strings.h>
#include <sys/param.h>

#include "netns/gateway/name_check.h"
#include "tests/fuzz/target.h"

#define NAME "a.example"
#define TURN "<>"
#define RECORD_HEADER 5

struct relay {
	struct name_check *check;
	enum name_check_status status;
	char *sent; /* by the client */
	size_t length;
	uint64_t cleared;
	uint64_t loan,
		missed; /* of the server's bytes: those that may yet go unseen, and that did */
};

/* As with a pump, the client can speak before the check hears what it missed. */
static bool skip_byte(struct relay *relay, uint64_t longest_loan)
{
	if (relay->loan == 0) {
		name_check_skip_server(relay->check, relay->missed);
		relay->missed = 0;
		relay->loan = MIN(name_check_skippable(relay->check), longest_loan);
	}
	if (relay->loan == 0)
		return false;
	relay->loan--;
	relay->missed++;
	return true;
}

static void feed(struct relay *relay, bool from_client, const char *data, size_t length)
{
	enum name_check_status before = relay->status;

	if (from_client) {
		memcpy(relay->sent + relay->length, data, length);
		relay->length += length;
		relay->status = name_check_feed(relay->check, data, length);
	} else {
		relay->status = name_check_feed_server(relay->check, data, length);
	}

	uint64_t cleared = name_check_cleared(relay->check);
	REQUIRE(cleared >= relay->cleared && cleared <= relay->length);
	REQUIRE(before == NAME_CHECK_MORE || relay->status == before);
	REQUIRE(before != NAME_CHECK_REFUSED || cleared == relay->cleared);
	REQUIRE(relay->status == NAME_CHECK_REFUSED ||
		relay->length - cleared < NAME_CHECK_MAX_HELD);
	relay->cleared = cleared;
}

/* Loans need a `step` of 1. */
static struct relay converse(uint16_t port, const char *data, size_t size, size_t step,
			     uint64_t longest_loan)
{
	struct relay relay = { .check = name_check_new(NAME, port), .sent = calloc(1, size + 1) };
	bool from_client = true;

	for (size_t at = 0; at < size; at += strlen(TURN), from_client = !from_client) {
		const char *turn = memmem(data + at, size - at, TURN, strlen(TURN));
		size_t end = turn ? (size_t)(turn - data) : size;

		for (size_t length; (length = MIN(step, end - at)) > 0; at += length)
			if (from_client || !skip_byte(&relay, longest_loan))
				feed(&relay, from_client, data + at, length);
	}
	REQUIRE((relay.status == NAME_CHECK_REFUSED) == (*name_check_reason(relay.check) != '\0'));
	require_printable(name_check_claimed_name(relay.check));
	return relay;
}

static int on_header_field(llhttp_t *parser, const char *at, size_t length)
{
	if (strncasecmp(at, "Host:", 5) != 0)
		return 0;
	at += 5 + strspn(at + 5, " \t");
	REQUIRE(strncasecmp(at, NAME, strlen(NAME)) == 0);
	at += strlen(NAME);
	REQUIRE(at[strspn(at, ".:0123456789 \t")] == '\r');
	return 0;
}

/* This server declines every upgrade. */
static void serve(const char *requests, size_t length)
{
	static const llhttp_settings_t settings = { .on_header_field = on_header_field };
	const char *end = requests + length;
	llhttp_t parser;

	llhttp_init(&parser, HTTP_REQUEST, &settings);
	llhttp_set_lenient_headers(&parser, true);
	llhttp_set_lenient_chunked_length(&parser, true);
	llhttp_set_lenient_keep_alive(&parser, true);
	while (llhttp_execute(&parser, requests, end - requests) == HPE_PAUSED_UPGRADE) {
		requests = llhttp_get_error_pos(&parser);
		llhttp_resume_after_upgrade(&parser);
	}
}

/* The name may be split between records. */
static void require_name_in_records(const uint8_t *records, size_t length)
{
	AUTO_FREE char *joined = malloc(length);
	size_t used = 0;

	for (size_t at = 0; at + RECORD_HEADER <= length;) {
		size_t end = at + RECORD_HEADER + (records[at + 3] << 8 | records[at + 4]);

		for (at += RECORD_HEADER; at < MIN(end, length); at++)
			joined[used++] = (char)tolower(records[at]);
	}
	REQUIRE(memmem(joined, used, NAME, strlen(NAME)));
}

static void release(struct relay *relay)
{
	name_check_free(relay->check);
	free(relay->sent);
}

static void require_same(const struct relay *seen, struct relay skipped)
{
	name_check_skip_server(skipped.check, skipped.missed);
	REQUIRE(skipped.status == seen->status && skipped.cleared == seen->cleared);
	REQUIRE(name_check_skippable(skipped.check) == name_check_skippable(seen->check));
	release(&skipped);
}

static void check_port(uint16_t port, const char *data, size_t size)
{
	struct relay whole = converse(port, data, size, size, 0),
		     bytes = converse(port, data, size, 1, 0);

	REQUIRE(whole.status == bytes.status);
	REQUIRE(name_check_protocol(whole.check) == name_check_protocol(bytes.check));

	/* Off the web's ports, bytes pass for as long as the protocol is unknown. */
	REQUIRE(port == 80 ? whole.cleared == bytes.cleared : whole.cleared <= bytes.cleared);
	if (whole.status != NAME_CHECK_DONE)
		serve(bytes.sent, bytes.cleared);
	if (port == 80 && name_check_protocol(whole.check) == NAME_CHECK_TLS && whole.cleared > 0)
		require_name_in_records((const uint8_t *)whole.sent, whole.cleared);
	require_same(&bytes, converse(port, data, size, 1, 3));
	require_same(&bytes, converse(port, data, size, 1, UINT64_MAX));
	release(&whole);
	release(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	check_port(80, (const char *)data, size);
	check_port(8080, (const char *)data, size);
	return 0;
}
