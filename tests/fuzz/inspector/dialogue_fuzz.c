/*
 * The input is a conversation: the client starts, and each TURN passes the word to the other side.
 * A lenient server must find only permitted requests in what reaches it, the secret's value must be
 * in no path, body or reply, and the value of another host's secret must be nowhere. Only a
 * permitted upgrade opens a tunnel. Each input is tried on a host with rules, and on one without.
 */
#include "netns/inspector/dialogue.h"

#include <sys/param.h>

#include "netns/inspector/vault.h"
#include "tests/fuzz/steps.h"
#include "tests/fuzz/target.h"

#define VALUE "value^of^a"
#define FOREIGN_VALUE "value^of^b"
#define TERMS_WITHOUT_RULES "{\"secrets\": [\"A\", \"B\"], \"rules\": null}"
#define TERMS_WITH_RULES                                                                           \
	"{\"secrets\": [\"A\", \"B\"], \"rules\": ["                                               \
	"{\"host\": \"a.example\", \"methods\": [\"GET\", \"HEAD\"], \"paths\": [\"/r/*\"]},"      \
	"{\"host\": \"a.example\", \"methods\": [\"WEBSOCKET\"], \"paths\": [\"/s\"]},"            \
	"{\"host\": \"a.example\", \"methods\": [\"POST\"], \"paths\": [\"/w\"]}]}"

/* What the lenient server knows. */
struct server {
	bool has_rules;
	bool at_socket; /* the last request was for /s */
};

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
	struct server *server = parser->data;
	const char *query = memchr(url, '?', length);
	size_t path_length = query ? (size_t)(query - url) : length;

	REQUIRE(!holds(url, length, VALUE));
	if (!server->has_rules)
		return 0;
	REQUIRE(!holds(url, path_length, "/../"));
	server->at_socket = path_length == 2 && memcmp(url, "/s", 2) == 0;
	if (server->at_socket)
		REQUIRE(parser->method == HTTP_GET);
	else if (parser->method == HTTP_POST)
		REQUIRE(path_length == 2 && memcmp(url, "/w", 2) == 0);
	else
		REQUIRE((parser->method == HTTP_GET || parser->method == HTTP_HEAD) &&
			path_length >= 3 && memcmp(url, "/r/", 3) == 0);
	return 0;
}

static int on_headers_complete(llhttp_t *parser)
{
	const struct server *server = parser->data;

	REQUIRE(!server->has_rules || server->at_socket == !!(parser->flags & F_UPGRADE));
	return 0;
}

static int on_body(llhttp_t *parser, const char *body, size_t length)
{
	const struct server *server = parser->data;

	REQUIRE(!server->has_rules || parser->method == HTTP_POST);
	REQUIRE(!holds(body, length, VALUE));
	return 0;
}

/* `tunnel_at` is where the requests end, or SIZE_MAX. Every upgrade before that was declined. */
static void check_arrivals(struct evbuffer *arrived, size_t tunnel_at, bool has_rules)
{
	static const llhttp_settings_t settings = { .on_url = on_url,
						    .on_headers_complete = on_headers_complete,
						    .on_body = on_body };
	const char *data = (const char *)evbuffer_pullup(arrived, -1);
	size_t length = evbuffer_get_length(arrived);
	struct server server = { .has_rules = has_rules };
	llhttp_errno_t outcome;
	llhttp_t parser;

	if (length == 0)
		return;
	REQUIRE(!holds(data, length, FOREIGN_VALUE));
	llhttp_init(&parser, HTTP_REQUEST, &settings);
	parser.data = &server;
	llhttp_set_lenient_headers(&parser, 1);
	llhttp_set_lenient_chunked_length(&parser, 1);
	llhttp_set_lenient_keep_alive(&parser, 1);

	const char *end = data + MIN(length, tunnel_at);
	while ((outcome = llhttp_execute(&parser, data, end - data)) == HPE_PAUSED_UPGRADE) {
		data = llhttp_get_error_pos(&parser);
		llhttp_resume_after_upgrade(&parser);
	}
	if (has_rules && tunnel_at != SIZE_MAX && outcome == HPE_OK)
		REQUIRE(server.at_socket);
}

/* Returns how much had gone to the server when a tunnel opened, or SIZE_MAX. */
static size_t converse(struct dialogue *dialogue, const uint8_t *data, size_t size)
{
	struct step step = { .next = (const char *)data };
	size_t tunnel_at = SIZE_MAX;

	for (bool is_client = true; step_next(&step, (const char *)data + size);
	     is_client = !is_client) {
		size_t length = step.end - step.data;

		if (is_client)
			REQUIRE(evbuffer_add(dialogue->from_client, step.data, length) == 0);
		else if (length > 0)
			dialogue_hear_server(dialogue, step.data, length);
		if (dialogue->mode == DIALOGUE_TUNNEL)
			tunnel_at = MIN(tunnel_at, evbuffer_get_length(dialogue->to_server));
		dialogue_advance(dialogue);
	}
	return tunnel_at;
}

static void check_host(const struct inspector_connection *order, const uint8_t *data, size_t size)
{
	CLEANUP(terms_clear) struct terms terms = { .is_verified = true, .report = report };
	struct dialogue dialogue;
	struct error err;

	REQUIRE(terms_read(&terms, order, &err) == 0 && dialogue_open(&dialogue, &terms) == 0);
	check_arrivals(dialogue.to_server, converse(&dialogue, data, size), terms.rules.count > 0);
	REQUIRE(evbuffer_search(dialogue.to_client, VALUE, strlen(VALUE), NULL).pos < 0);
	dialogue_close(&dialogue);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct inspector_secret secrets[] = {
		{ "A", 1, { { .kind = PATTERN_NAME, .name = "a.example" } }, VALUE },
		{ "B", 1, { { .kind = PATTERN_NAME, .name = "b.example" } }, FOREIGN_VALUE },
	};
	static const struct inspector_connection orders[] = {
		{ .origin = { "s", "a.example", 443 }, .terms = TERMS_WITH_RULES },
		{ .origin = { "s", "a.example", 443 }, .terms = TERMS_WITHOUT_RULES },
	};

	/* The fuzzer would learn the values from the comparisons, and send them itself. */
	if (holds(data, size, "^"))
		return 0;
	REQUIRE(vault_put(&secrets[0]) == 0 && vault_put(&secrets[1]) == 0);
	for (size_t i = 0; i < COUNT_OF(orders); i++)
		check_host(&orders[i], data, size);
	return 0;
}
