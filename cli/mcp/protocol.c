#include "cli/mcp/protocol.h"

#include <string.h>

#define META "io.modelcontextprotocol/"
#define INSTRUCTIONS                                                                               \
	"These tools act inside one sandbox, never on the user's machine. Relative paths start "   \
	"from its working directory, usually /scratch. An error that starts with E_SANDBOX "       \
	"names a rule of the sandbox, so the same call will be refused again."

enum rpc_error {
	RPC_PARSE = -32700,
	RPC_REQUEST = -32600,
	RPC_METHOD = -32601,
	RPC_PARAMS = -32602,
	RPC_INTERNAL = -32603,
	RPC_REVISION = -32022,
};

/* Newest first. Only the first is stateless. */
static const char *const revisions[] = { "2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26",
					 "2024-11-05" };

/* Revision 2025-03-26 has these. The answers go together, once nobody holds it. */
struct protocol_batch {
	json_t *answers;
	size_t holders;
};

static int find_revision(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(revisions); i++)
		if (strcmp(revisions[i], name) == 0)
			return i;
	return -1;
}

static json_t *list_revisions(void)
{
	json_t *list = json_array();

	for (size_t i = 0; i < COUNT_OF(revisions); i++)
		json_array_append_new(list, json_string(revisions[i]));
	return list;
}

static json_t *describe_server(void)
{
	return json_pack("{ss ss}", "name", "sessionctl", "version", VERSION);
}

void protocol_drop(struct protocol *protocol, struct protocol_ticket *ticket)
{
	struct protocol_batch *batch = take_ptr(&ticket->batch);

	json_decref(take_ptr(&ticket->id));
	if (!batch || --batch->holders > 0)
		return;
	if (json_array_size(batch->answers) > 0)
		protocol->hooks->send(protocol->context, batch->answers);
	json_decref(batch->answers);
	free(batch);
}

static void reply(struct protocol *protocol, struct protocol_ticket *ticket, const char *key,
		  json_t *value)
{
	AUTO_JSON json_t *message =
		json_pack("{ss sO* so}", "jsonrpc", "2.0", "id", ticket->id, key, value);

	if (ticket->batch)
		json_array_append(ticket->batch->answers, message);
	else if (message)
		protocol->hooks->send(protocol->context, message);
	protocol_drop(protocol, ticket);
}

static void refuse(struct protocol *protocol, struct protocol_ticket *ticket, enum rpc_error code,
		   const char *why)
{
	reply(protocol, ticket, "error", json_pack("{si ss}", "code", code, "message", why));
}

void protocol_answer(struct protocol *protocol, struct protocol_ticket *ticket, json_t *result)
{
	if (!result) {
		refuse(protocol, ticket, RPC_INTERNAL, "out of memory");
		return;
	}
	if (ticket->stateless)
		json_object_update_new(result,
				       json_pack("{ss s{so}}", "resultType", "complete", "_meta",
						 META "serverInfo", describe_server()));
	reply(protocol, ticket, "result", result);
}

/* Another start of this program may offer other tools. */
static json_t *with_cache_hints(const struct protocol_ticket *ticket, json_t *result)
{
	if (ticket->stateless)
		json_object_update_new(result,
				       json_pack("{si ss}", "ttlMs", 0, "cacheScope", "private"));
	return result;
}

static void on_initialize(struct protocol *protocol, struct protocol_ticket *ticket, json_t *params)
{
	const char *asked = json_text(params, "protocolVersion", NULL);
	int known = asked ? find_revision(asked) : -1;

	if (!asked)
		refuse(protocol, ticket, RPC_PARAMS, "protocolVersion is missing");
	else
		protocol_answer(protocol, ticket,
				json_pack("{ss s{s{}} so ss}", "protocolVersion",
					  revisions[known > 0 ? known : 1], "capabilities", "tools",
					  "serverInfo", describe_server(), "instructions",
					  INSTRUCTIONS));
}

static void on_discover(struct protocol *protocol, struct protocol_ticket *ticket, json_t *params)
{
	json_t *result = json_pack("{so s{s{}} ss}", "supportedVersions", list_revisions(),
				   "capabilities", "tools", "instructions", INSTRUCTIONS);

	protocol_answer(protocol, ticket, with_cache_hints(ticket, result));
}

static void on_ping(struct protocol *protocol, struct protocol_ticket *ticket, json_t *params)
{
	protocol_answer(protocol, ticket, json_object());
}

static void on_list(struct protocol *protocol, struct protocol_ticket *ticket, json_t *params)
{
	if (*json_text(params, "cursor", ""))
		refuse(protocol, ticket, RPC_PARAMS,
		       "there is no such cursor: the list has one page");
	else
		protocol_answer(
			protocol, ticket,
			with_cache_hints(ticket, json_pack("{so}", "tools",
							   catalog_describe(protocol->tools))));
}

/* One with a NUL inside is not the name that comes before that. */
static const char *name_in(const json_t *object, const char *key)
{
	const char *name = json_text(object, key, "");

	return strlen(name) == json_string_length(json_object_get(object, key)) ? name : "";
}

/* To JSON Schema 10.0 is an integer, and clients that keep numbers as doubles send it so. */
static json_t *with_whole_numbers(json_t *arguments)
{
	const char *key;
	json_t *value;

	json_object_foreach(arguments, key, value) {
		double real = json_real_value(value);

		if (json_is_real(value) && real >= 0 && real < 0x1p53 &&
		    real == (double)(json_int_t)real)
			json_object_set_new(arguments, key, json_integer((json_int_t)real));
	}
	return arguments;
}

static void on_call(struct protocol *protocol, struct protocol_ticket *ticket, json_t *params)
{
	const struct catalog_tool *tool = catalog_find(name_in(params, "name"));
	json_t *given = json_object_get(params, "arguments");
	AUTO_JSON json_t *arguments =
		given && !json_is_null(given) ? json_incref(given) : json_object();

	if (!tool)
		refuse(protocol, ticket, RPC_PARAMS, "there is no such tool; see tools/list");
	else if (!json_is_object(arguments))
		refuse(protocol, ticket, RPC_PARAMS, "arguments must be an object");
	else
		protocol->hooks->call(protocol->context, ticket, tool,
				      with_whole_numbers(arguments));
}

static const struct method {
	const char *name;
	void (*serve)(struct protocol *protocol, struct protocol_ticket *ticket, json_t *params);
	bool only_handshake, only_stateless;
} methods[] = {
	{ "initialize", on_initialize, .only_handshake = true },
	{ "ping", on_ping, .only_handshake = true },
	{ "server/discover", on_discover, .only_stateless = true },
	{ "tools/list", .serve = on_list },
	{ "tools/call", .serve = on_call },
};

static const struct method *find_method(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(methods); i++)
		if (strcmp(methods[i].name, name) == 0)
			return &methods[i];
	return NULL;
}

/* Returns false if it has refused the request. `method` may be NULL. */
static bool accept_revision(struct protocol *protocol, struct protocol_ticket *ticket,
			    const struct method *method, const json_t *meta)
{
	json_t *asked = json_object_get(meta, META "protocolVersion");
	json_t *capabilities = json_object_get(meta, META "clientCapabilities");
	int revision = find_revision(name_in(meta, META "protocolVersion"));

	ticket->stateless =
		(method && method->only_stateless) || (revision <= 0 && (asked || capabilities));
	if (json_is_string(asked) && revision < 0)
		reply(protocol, ticket, "error",
		      json_pack("{si ss s{so sO}}", "code", RPC_REVISION, "message",
				"this protocol version is not supported", "data", "supported",
				list_revisions(), "requested", asked));
	else if (ticket->stateless && (!json_is_string(asked) || !json_is_object(capabilities)))
		refuse(protocol, ticket, RPC_PARAMS,
		       "_meta needs " META "protocolVersion and " META "clientCapabilities");
	else
		return true;
	return false;
}

static void serve(struct protocol *protocol, struct protocol_ticket *ticket, const char *name,
		  json_t *params)
{
	const struct method *method = find_method(name);

	if (params && !json_is_object(params) && !json_is_null(params)) {
		refuse(protocol, ticket, RPC_PARAMS, "params must be an object");
		return;
	}
	if (!accept_revision(protocol, ticket, method, json_object_get(params, "_meta")))
		return;
	if (!method)
		refuse(protocol, ticket, RPC_METHOD,
		       "there is no such method; this server has only tools");
	else if (method->only_handshake && ticket->stateless)
		refuse(protocol, ticket, RPC_METHOD, "this protocol version has no such method");
	else
		method->serve(protocol, ticket, params);
}

static void receive(struct protocol *protocol, const json_t *message, struct protocol_batch *batch)
{
	json_t *id = json_object_get(message, "id"), *params = json_object_get(message, "params");
	const char *method = name_in(message, "method");
	struct protocol_ticket ticket = { .batch = batch };

	/* An answer to nothing that we asked. Refusing it could go back and forth without end. */
	if (!*method && (json_object_get(message, "result") || json_object_get(message, "error")))
		return;
	if (batch)
		batch->holders++;
	if (json_is_string(id) || json_is_integer(id))
		ticket.id = json_incref(id);

	if (!*method || strcmp(name_in(message, "jsonrpc"), "2.0") != 0 || (id && !ticket.id)) {
		refuse(protocol, &ticket, RPC_REQUEST,
		       "a request has jsonrpc \"2.0\", a method, and a string or integer as its "
		       "id");
	} else if (id) {
		serve(protocol, &ticket, method, params);
	} else {
		if (strcmp(method, "notifications/cancelled") == 0)
			protocol->hooks->cancel(protocol->context,
						json_object_get(params, "requestId"));
		protocol_drop(protocol, &ticket);
	}
}

static void receive_batch(struct protocol *protocol, const json_t *messages)
{
	struct protocol_ticket whole = { 0 };
	const json_t *message;
	size_t i;

	if (json_array_size(messages) == 0 || json_array_size(messages) > PROTOCOL_MAX_BATCH) {
		refuse(protocol, &whole, RPC_REQUEST, "a batch has 1 to 64 messages");
		return;
	}
	whole.batch = malloc(sizeof(*whole.batch));
	if (!whole.batch) {
		protocol_answer(protocol, &whole, NULL);
		return;
	}
	*whole.batch = (struct protocol_batch){ json_array(), 1 };
	json_array_foreach(messages, i, message)
		receive(protocol, message, whole.batch);
	protocol_drop(protocol, &whole);
}

static void receive_line(struct protocol *protocol, const char *text, size_t length)
{
	static const char bom[] = "\xef\xbb\xbf";
	size_t start =
		length >= strlen(bom) && memcmp(text, bom, strlen(bom)) == 0 ? strlen(bom) : 0;

	while (start < length && (text[start] == ' ' || text[start] == '\t' || text[start] == '\r'))
		start++;
	if (start == length)
		return;

	AUTO_JSON json_t *message =
		json_loadb(text + start, length - start,
			   JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);
	if (!message)
		refuse(protocol, &(struct protocol_ticket){ 0 }, RPC_PARSE,
		       "the line is not one JSON value in UTF-8, with no key repeated");
	else if (json_is_array(message))
		receive_batch(protocol, message);
	else
		receive(protocol, message, NULL);
}

void protocol_feed(struct protocol *protocol, const char *data, size_t length)
{
	struct buffer *line = &protocol->line;
	struct error err;

	while (length > 0) {
		const char *end = memchr(data, '\n', length);
		size_t piece = end ? (size_t)(end - data) : length;

		if (!protocol->skipping && (line->length + piece > PROTOCOL_MAX_LINE ||
					    buffer_append(line, data, piece, &err) < 0)) {
			protocol->skipping = true;
			refuse(protocol, &(struct protocol_ticket){ 0 }, RPC_REQUEST,
			       "a message has at most 16 MiB");
		}
		if (!end)
			return;
		if (!protocol->skipping)
			receive_line(protocol, buffer_data(line), line->length);
		protocol->skipping = false;
		buffer_consume(line, line->length);
		data += piece + 1;
		length -= piece + 1;
	}
}

void protocol_release(struct protocol *protocol)
{
	buffer_release(&protocol->line);
}
