/*
 * What follows a request with an Upgrade header is another protocol if the server says 101, and
 * more requests if it does not. Those bytes wait for the answer. When the replies cannot be
 * followed they are read as requests, which is the stricter guess.
 */
#include "netns/gateway/name_check_http.h"

static bool is_after_upgrade(const struct http_check *check)
{
	return check->requests.part == PART_REQUEST_LINE && check->requests.head.upgrades;
}

/* Acts on the server's answer, if it has come. */
static void settle_upgrade(struct http_check *check)
{
	struct http_requests *requests = &check->requests;
	const struct http_replies *replies = &check->replies;

	if (!is_after_upgrade(check) || requests->verdict->status != NAME_CHECK_MORE)
		return;
	if (replies->switched && requests->head.upgrade_hides_names)
		name_verdict_refuse(requests->verdict,
				    "an HTTP upgrade to h2c, SPDY or TLS is refused: use https");
	else if (replies->switched)
		requests->verdict->status = NAME_CHECK_DONE;
	else if (replies->lost || replies->answered == replies->expected)
		requests->head.upgrades = false;
}

/* Reads up to a verdict or an unanswered upgrade. Returns how many bytes that was. */
static size_t read_requests(struct http_check *check, const char *data, size_t length)
{
	struct http_requests *requests = &check->requests;
	size_t at = 0;

	while (at < length && requests->verdict->status == NAME_CHECK_MORE &&
	       !is_after_upgrade(check)) {
		at += http_requests_take(requests, data + at, length - at);
		if (requests->heads > check->replies.expected)
			http_replies_expect(&check->replies, requests->head.is_head);
		settle_upgrade(check);
	}
	return at;
}

void http_check_client(struct http_check *check, const char *data, size_t length)
{
	size_t taken = read_requests(check, data, length);

	if (taken < length && check->requests.verdict->status == NAME_CHECK_MORE &&
	    evbuffer_add(check->waiting, data + taken, length - taken) < 0)
		name_verdict_refuse(check->requests.verdict, NAME_VERDICT_NO_MEMORY);
}

void http_check_server(struct http_check *check, const char *data, size_t length)
{
	size_t waiting = evbuffer_get_length(check->waiting);

	http_replies_feed(&check->replies, data, length);
	settle_upgrade(check);
	if (waiting == 0)
		return;

	const char *held = (const char *)evbuffer_pullup(check->waiting, -1);

	if (held)
		evbuffer_drain(check->waiting, read_requests(check, held, waiting));
	else
		name_verdict_refuse(check->requests.verdict, NAME_VERDICT_NO_MEMORY);
}
