/*
 * The input is a conversation: the client starts, and each TURN passes the word to the other side.
 * A lenient server must find only permitted requests in what reaches it, the secret's value must be
 * in no path, body or reply, and the value of another host's secret must be nowhere.
 */
#include "netns/inspector/dialogue.h"

#include "netns/inspector/vault.h"
#include "tests/fuzz/target.h"

#define TURN "<>"
#define VALUE "value^of^a"
#define FOREIGN_VALUE "value^of^b"
#define TERMS                                                                                      \
	"{\"secrets\": [\"A\", \"B\"], \"rules\": ["                                               \
	"{\"host\": \"a.example\", \"methods\": [\"GET\", \"HEAD\"], \"paths\": [\"/r/*\"]},"      \
	"{\"host\": \"a.example\", \"methods\": [\"POST\"], \"paths\": [\"/w\"]}]}"

static bool holds(const void *data, size_t length, const char *text)
{
	return length > 0 && memmem(data, length, text, strlen(text));
}

static void report(const struct terms *terms, enum inspector_message_type type, const char *text)
{
	require_printable(text);
	REQUIRE(!strstr(text, VALUE));
}

static int on_url(llhttp_t *parser, const char *url, size_t length)
{
	const char *query = memchr(url, '?', length);
	size_t path_length = query ? (size_t)(query - url) : length;

	REQUIRE(!holds(url, length, VALUE) && !holds(url, path_length, "/../"));
	if (parser->method == HTTP_POST)
		REQUIRE(path_length == 2 && memcmp(url, "/w", 2) == 0);
	else
		REQUIRE((parser->method == HTTP_GET || parser->method == HTTP_HEAD) &&
			path_length >= 3 && memcmp(url, "/r/", 3) == 0);
	return 0;
}

static int on_headers_complete(llhttp_t *parser)
{
	REQUIRE(!(parser->flags & F_UPGRADE));
	return 0;
}

static int on_body(llhttp_t *parser, const char *body, size_t length)
{
	REQUIRE(parser->method == HTTP_POST && !holds(body, length, VALUE));
	return 0;
}

static void check_arrivals(struct evbuffer *arrived)
{
	static const llhttp_settings_t settings = { .on_url = on_url,
						    .on_headers_complete = on_headers_complete,
						    .on_body = on_body };
	const char *data = (const char *)evbuffer_pullup(arrived, -1);
	size_t length = evbuffer_get_length(arrived);
	llhttp_t server;

	if (length == 0)
		return;
	REQUIRE(!holds(data, length, FOREIGN_VALUE));
	llhttp_init(&server, HTTP_REQUEST, &settings);
	llhttp_set_lenient_headers(&server, 1);
	llhttp_set_lenient_chunked_length(&server, 1);
	llhttp_set_lenient_keep_alive(&server, 1);
	llhttp_execute(&server, data, length);
}

static void converse(struct dialogue *dialogue, const char *at, const char *end)
{
	for (bool is_client = true; at < end; is_client = !is_client) {
		const char *turn = memmem(at, end - at, TURN, strlen(TURN));
		size_t length = (turn ?: end) - at;

		if (is_client)
			REQUIRE(evbuffer_add(dialogue->from_client, at, length) == 0);
		else if (length > 0)
			dialogue_hear_server(dialogue, at, length);
		dialogue_advance(dialogue);
		REQUIRE(dialogue->mode != DIALOGUE_TUNNEL);
		at = turn ? turn + strlen(TURN) : end;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct inspector_secret secrets[] = {
		{ "A", 1, { { .kind = PATTERN_NAME, .name = "a.example" } }, VALUE },
		{ "B", 1, { { .kind = PATTERN_NAME, .name = "b.example" } }, FOREIGN_VALUE },
	};
	static const struct inspector_connection order = { .origin = { "s", "a.example", 443 },
							   .terms = TERMS };
	CLEANUP(terms_clear) struct terms terms = { .is_verified = true, .report = report };
	struct dialogue dialogue;
	struct error err;

	/* The fuzzer would learn the values from the comparisons, and send them itself. */
	if (holds(data, size, "^"))
		return 0;
	REQUIRE(vault_put(&secrets[0]) == 0 && vault_put(&secrets[1]) == 0);
	REQUIRE(terms_read(&terms, &order, &err) == 0 && dialogue_open(&dialogue, &terms) == 0);
	converse(&dialogue, (const char *)data, (const char *)data + size);
	check_arrivals(dialogue.to_server);
	REQUIRE(evbuffer_search(dialogue.to_client, VALUE, strlen(VALUE), NULL).pos < 0);
	dialogue_close(&dialogue);
	return 0;
}
