/*
 * One good ClientHello is not enough. A client can provoke a HelloRetryRequest and put another
 * name in its second hello, and some servers go by that one. So the check lasts until the server's
 * first hello: an ordinary one ends it, and a retry request makes one more ClientHello due.
 * Meanwhile early data passes, and any other handshake message is refused.
 */
#include "netns/gateway/name_check_tls.h"

#include <string.h>

#include "netns/gateway/name_check_hello.h"

/* A HelloRetryRequest is a ServerHello with this random (RFC 8446, 4.1.3). */
static const uint8_t retry_random[TLS_RANDOM_SIZE] = {
	0xcf, 0x21, 0xad, 0x74, 0xe5, 0x9a, 0x61, 0x11, 0xbe, 0x1d, 0x8c,
	0x02, 0x1e, 0x65, 0xb8, 0x91, 0xc2, 0xa2, 0x11, 0x16, 0x7a, 0xbb,
	0x8c, 0x5e, 0x07, 0x9e, 0x09, 0xe2, 0xc8, 0xa8, 0x33, 0x9c,
};

static void clear_held(struct tls_check *check)
{
	size_t length = evbuffer_get_length(check->held);

	check->verdict->cleared += length;
	evbuffer_drain(check->held, length);
}

static void end_handshake_record(struct tls_check *check)
{
	const uint8_t *start = check->client.handshake;
	uint64_t whole = TLS_MESSAGE_HEADER_SIZE + (start[1] << 16 | start[2] << 8 | start[3]);

	if (check->client.handshake_length < TLS_MESSAGE_HEADER_SIZE ||
	    check->client.handshake_length < whole)
		return;

	/* OpenSSL would stop at the hello's end, and never see what shares its record. */
	if (check->client.handshake_length > whole) {
		name_verdict_refuse(check->verdict, HELLO_MALFORMED);
		return;
	}

	const void *records = evbuffer_pullup(check->held, -1);

	if (!records) {
		name_verdict_refuse(check->verdict, NAME_VERDICT_NO_MEMORY);
		return;
	}
	if (!hello_check(check->verdict, records, evbuffer_get_length(check->held)))
		return;
	clear_held(check);
	check->client.handshake_length = 0;
	if (check->phase == TLS_SECOND_HELLO)
		check->verdict->status = NAME_CHECK_DONE;
	check->phase = TLS_AWAITING_SERVER;
}

static void judge_record(struct tls_check *check)
{
	bool is_handshake = tls_records_type(&check->client) == TLS_HANDSHAKE;
	bool in_hello = check->phase == TLS_FIRST_HELLO || check->client.handshake_length > 0;

	if (!tls_records_is_valid(&check->client) || (in_hello && !is_handshake))
		name_verdict_refuse(check->verdict, "the TLS handshake is malformed");
	else if (!is_handshake)
		clear_held(check);
	else if (check->phase == TLS_AWAITING_SERVER)
		name_verdict_refuse(check->verdict,
				    "the TLS handshake went on before the server had answered");
	else if (check->client.left == 0)
		end_handshake_record(check);
}

void tls_check_client(struct tls_check *check, const char *data, size_t length)
{
	while (length > 0 && check->verdict->status == NAME_CHECK_MORE) {
		size_t taken = tls_records_take(&check->client, data, length);

		if (evbuffer_add(check->held, data, taken) < 0)
			name_verdict_refuse(check->verdict, NAME_VERDICT_NO_MEMORY);
		else if (tls_records_has_header(&check->client))
			judge_record(check);
		data += taken;
		length -= taken;
	}
}

static void judge_server_hello(struct tls_check *check)
{
	const uint8_t *hello = check->server.handshake;
	const uint8_t *random = hello + TLS_HELLO_START_SIZE - TLS_RANDOM_SIZE;

	if (hello[0] == TLS_SERVER_HELLO && memcmp(random, retry_random, TLS_RANDOM_SIZE) == 0)
		check->phase = TLS_SECOND_HELLO;
	else
		check->verdict->status = NAME_CHECK_DONE;
}

void tls_check_server(struct tls_check *check, const char *data, size_t length)
{
	struct tls_records *server = &check->server;

	while (length > 0 && check->phase == TLS_AWAITING_SERVER &&
	       check->verdict->status == NAME_CHECK_MORE) {
		/* A server that does not speak TLS never ends the check. */
		if (tls_records_has_header(server) && !tls_records_is_valid(server))
			return;

		size_t taken = tls_records_take(server, data, length);

		if (server->handshake_length >= TLS_HELLO_START_SIZE)
			judge_server_hello(check);
		data += taken;
		length -= taken;
	}
}
