/*
 * The first bytes go to a sniffer, and are kept. Once it knows the protocol they are given again to
 * that protocol's check, which from then on moves `cleared` forward, or refuses.
 *
 * Off the web's ports, bytes pass while the sniffer is unsure, since a client of some other
 * protocol may send "hello" and wait for an answer. What passes so is never a whole request line,
 * nor more than a TLS record's header.
 */
#include "netns/gateway/name_check.h"

#include <sys/param.h>

#include "netns/gateway/name_check_http.h"
#include "netns/gateway/name_check_sniff.h"
#include "netns/gateway/name_check_tls.h"
#include "netns/layout.h"
#include "runtime/base/text.h"

#define TOO_LONG "over 64 KiB came before the server's name could be checked"

struct name_check {
	struct name_verdict verdict;
	enum name_check_protocol protocol;
	uint64_t fed;
	uint64_t sniffed; /* passed while the protocol was unknown */
	uint64_t checked; /* given to the protocol's check */
	struct sniffer sniffer;
	struct evbuffer *first;
	struct evbuffer *held;
	struct evbuffer *waiting;
	struct tls_check tls;
	struct http_check http;
};

struct name_check *name_check_new(const char *name, uint16_t port)
{
	struct name_check *check = calloc(1, sizeof(*check));

	if (!check)
		return NULL;
	check->first = evbuffer_new();
	check->held = evbuffer_new();
	check->waiting = evbuffer_new();
	if (!check->first || !check->held || !check->waiting) {
		name_check_free(check);
		return NULL;
	}
	check->verdict = (struct name_verdict){ .web_port = is_web_port(port), .reason = "" };
	text_copy(check->verdict.name, sizeof(check->verdict.name), name);
	check->tls = (struct tls_check){ .verdict = &check->verdict, .held = check->held };
	check->http = (struct http_check){ .requests = { .verdict = &check->verdict,
							 .line = check->held },
					   .waiting = check->waiting };
	return check;
}

static void free_buffer(struct evbuffer *buffer)
{
	if (buffer)
		evbuffer_free(buffer);
}

void name_check_free(struct name_check *check)
{
	if (!check)
		return;
	free_buffer(check->first);
	free_buffer(check->held);
	free_buffer(check->waiting);
	free(check);
}

/* In slices, so that the limit on held bytes strikes at the same byte however they arrive. */
static void check_bytes(struct name_check *check, const char *data, size_t length)
{
	struct name_verdict *verdict = &check->verdict;

	while (length > 0 && verdict->status == NAME_CHECK_MORE) {
		size_t slice =
			MIN(length, NAME_CHECK_MAX_HELD - (check->checked - verdict->cleared));

		if (check->protocol == NAME_CHECK_TLS)
			tls_check_client(&check->tls, data, slice);
		else
			http_check_client(&check->http, data, slice);
		check->checked += slice;
		data += slice;
		length -= slice;
		if (verdict->status == NAME_CHECK_MORE &&
		    check->checked - verdict->cleared == NAME_CHECK_MAX_HELD)
			name_verdict_refuse(verdict, TOO_LONG);
	}
}

static void start_protocol(struct name_check *check)
{
	size_t length = evbuffer_get_length(check->first);
	const char *first = (const char *)evbuffer_pullup(check->first, -1);

	if (check->protocol == NAME_CHECK_OTHER && check->verdict.web_port)
		name_verdict_refuse(&check->verdict, "ports 80 and 443 carry only TLS and HTTP");
	else if (check->protocol == NAME_CHECK_OTHER)
		check->verdict.status = NAME_CHECK_DONE;
	else if (!first)
		name_verdict_refuse(&check->verdict, NAME_VERDICT_NO_MEMORY);
	else
		check_bytes(check, first, length);
	evbuffer_drain(check->first, length);
}

/* Returns how many of the bytes it took. */
static size_t sniff(struct name_check *check, const char *data, size_t length)
{
	size_t room = NAME_CHECK_MAX_HELD - evbuffer_get_length(check->first);

	/* An endless first line may pass, unless it turns out to be a request after all. */
	if (room == 0) {
		check->protocol = sniffer_feed(&check->sniffer, data, length);
		if (check->protocol == NAME_CHECK_HTTP)
			name_verdict_refuse(&check->verdict, TOO_LONG);
		else if (check->protocol == NAME_CHECK_OTHER)
			check->verdict.status = NAME_CHECK_DONE;
		return length;
	}

	length = MIN(length, room);
	check->protocol = sniffer_feed(&check->sniffer, data, length);
	if (evbuffer_add(check->first, data, length) < 0)
		name_verdict_refuse(&check->verdict, NAME_VERDICT_NO_MEMORY);
	else if (check->protocol != NAME_CHECK_UNKNOWN)
		start_protocol(check);
	else if (length == room && check->verdict.web_port)
		name_verdict_refuse(&check->verdict, TOO_LONG);
	return length;
}

enum name_check_status name_check_feed(struct name_check *check, const void *data, size_t length)
{
	size_t at = 0;

	check->fed += length;
	while (at < length && check->protocol == NAME_CHECK_UNKNOWN &&
	       check->verdict.status == NAME_CHECK_MORE)
		at += sniff(check, (const char *)data + at, length - at);

	if (at < length)
		check_bytes(check, (const char *)data + at, length - at);
	else if (check->protocol == NAME_CHECK_UNKNOWN && !check->verdict.web_port &&
		 check->verdict.status == NAME_CHECK_MORE)
		check->sniffed = check->fed;
	return check->verdict.status;
}

bool name_check_watches_server(const struct name_check *check)
{
	return check->verdict.status == NAME_CHECK_MORE && check->protocol != NAME_CHECK_UNKNOWN;
}

enum name_check_status name_check_feed_server(struct name_check *check, const void *data,
					      size_t length)
{
	if (length == 0 || !name_check_watches_server(check))
		return check->verdict.status;
	if (check->protocol == NAME_CHECK_TLS)
		tls_check_server(&check->tls, data, length);
	else
		http_check_server(&check->http, data, length);
	return check->verdict.status;
}

static bool follows_replies(const struct name_check *check)
{
	return name_check_watches_server(check) && check->protocol == NAME_CHECK_HTTP;
}

uint64_t name_check_skippable(const struct name_check *check)
{
	return follows_replies(check) ? http_replies_skippable(&check->http.replies) : 0;
}

void name_check_skip_server(struct name_check *check, uint64_t length)
{
	if (follows_replies(check))
		http_replies_skip(&check->http.replies, length);
}

uint64_t name_check_cleared(const struct name_check *check)
{
	if (check->verdict.status == NAME_CHECK_DONE)
		return check->fed;
	return MAX(check->verdict.cleared, check->sniffed);
}

enum name_check_protocol name_check_protocol(const struct name_check *check)
{
	return check->protocol;
}

const char *name_check_reason(const struct name_check *check)
{
	return check->verdict.reason;
}

const char *name_check_claimed_name(const struct name_check *check)
{
	return check->verdict.claimed;
}
