#include "runtime/api/local_console.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/socket.h>

#include "runtime/api/front_process.h"
#include "runtime/api/http_status.h"
#include "runtime/api/routes.h"
#include "runtime/base/clock.h"
#include "runtime/base/fields.h"
#include "runtime/base/text.h"

#define ACTOR "console"
#define CODE_MS ((int64_t)5 * 60 * 1000)
#define LONGEST_MS ((int64_t)8 * 60 * 60 * 1000)

#define RANDOM_BYTES 16
#define SECRET_SIZE (sizeof("sdc_") + (size_t)2 * RANDOM_BYTES)

struct console {
	struct call *call;
	struct config config;
	struct front_gate gate;
	struct front_process *front;
	uint8_t digest[SHA256_DIGEST_LENGTH]; /* of the code, and once that is used of the token */
	bool signed_in;
	int64_t expires_at;
	struct wakeup expiry;
};

int local_console_authorize(const struct call *call, struct error *err)
{
	static const char *const used[][2] = {
		{ "GET", "/v1/sessions" },          { "GET", "/v1/sessions/*" },
		{ "DELETE", "/v1/sessions/*" },     { "GET", "/v1/sessions/*/events" },
		{ "GET", "/v1/approvals" },         { "POST", "/v1/approvals/*/approve" },
		{ "POST", "/v1/approvals/*/deny" },
	};

	if (strcmp(call->caller.actor, ACTOR) != 0)
		return 0;
	for (size_t i = 0; i < COUNT_OF(used); i++)
		if (strcmp(used[i][0], call->route->method) == 0 &&
		    strcmp(used[i][1], call->route->path) == 0)
			return 0;
	error_set(err, ERROR_FORBIDDEN, "the console's token is only for what the console does");
	return error_remedy(err, "use sessionctl, or a token from `sessionctl token create`");
}

/* From here on, `out` is the one secret that the console takes. */
static int replace_secret(struct console *console, const char *prefix, char out[SECRET_SIZE],
			  struct error *err)
{
	uint8_t bytes[RANDOM_BYTES];

	if (getrandom(bytes, sizeof(bytes), 0) != sizeof(bytes))
		return error_sys(err, "cannot get random bytes for the console");
	text_copy(out, SECRET_SIZE, prefix);
	text_hex(out + strlen(prefix), bytes, sizeof(bytes));
	if (!SHA256((const uint8_t *)out, strlen(out), console->digest))
		return error_set(err, ERROR_INTERNAL, "OpenSSL has no SHA-256");
	return 0;
}

/* Returns a socket that holds the reply already: the code is no licence to send a request. */
static int redeem_code(struct console *console, struct error *err)
{
	char token[SECRET_SIZE], body[SECRET_SIZE + 16];
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) < 0)
		return error_sys(err, "cannot make a socket for the console");

	AUTO_CLOSE int ours = pair[0];
	AUTO_CLOSE int theirs = pair[1];
	if (replace_secret(console, "sdk_", token, err) < 0)
		return -1;
	console->signed_in = true;
	snprintf(body, sizeof(body), "{\"token\":\"%s\"}", token);
	if (dprintf(ours,
		    "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n" HTTP_COMMON_HEADERS
		    "Connection: close\r\nContent-Length: %zu\r\n\r\n%s",
		    strlen(body), body) < 0)
		return error_sys(err, "cannot give the console its token");

	AUTO_JSON json_t *nothing = json_object();
	http_write_line(console->call->http, "signed_in", nothing);
	wakeup_after(&console->expiry, console->expires_at - clock_wall_ms());
	return take_fd(&theirs);
}

static int admit(void *context, const uint8_t *digest, struct error *err)
{
	struct console *console = context;
	struct caller caller = { .tenant = OPERATOR_TENANT,
				 .authority = AUTHORITY_OPERATOR,
				 .actor = ACTOR };

	if (CRYPTO_memcmp(digest, console->digest, sizeof(console->digest)) != 0 ||
	    clock_wall_ms() >= console->expires_at) {
		error_set(err, ERROR_UNAUTHORIZED, "the code is wrong, used or expired");
		return error_remedy(err, "run `sessionctl console` again for a new one");
	}
	if (!console->signed_in)
		return redeem_code(console, err);
	return http_server_admit(&console->call->service->server, &caller, err);
}

static void on_close(void *context)
{
	struct console *console = context;

	wakeup_stop(&console->expiry);
	front_process_stop(take_ptr(&console->front));
}

static void on_expiry(void *context)
{
	struct console *console = context;
	AUTO_JSON json_t *line =
		json_pack("{s{ss}}", "console", "reason", console->signed_in ? "ttl" : "unused");

	on_close(console);
	http_write_line(console->call->http, "done", line);
	http_finish(console->call->http);
}

static int read_ttl(json_t *body, int64_t *ttl_ms, struct error *err)
{
	static const struct field fields[] = { { "ttl", field_duration, 0 }, { 0 } };

	if (fields_read(body, fields, ttl_ms, err) < 0)
		return -1;
	if (*ttl_ms > 0 && *ttl_ms <= LONGEST_MS)
		return 0;
	return error_set(err, ERROR_INVALID, "ttl: a console lasts for more than 0, and up to 8h");
}

static int serve_console(struct call *call, struct error *err)
{
	static const struct http_hooks hooks = { .on_close = on_close };
	struct service *service = call->service;
	int64_t ttl_ms = LONGEST_MS;
	char code[SECRET_SIZE];

	if (read_ttl(call->body, &ttl_ms, err) < 0)
		return -1;

	struct console *console = call_defer(call, &hooks, sizeof(*console), err);
	if (!console)
		return -1;
	*console = (struct console){
		.call = call,
		.config = { .listen = "127.0.0.1:0",
			    .first_id = service->config->first_id,
			    .id_ranges = service->config->id_ranges,
			    .max_connections = 256 },
		.gate = { admit, console },
	};
	wakeup_init(&console->expiry, service->base, on_expiry, console);
	if (replace_secret(console, "sdc_", code, err) < 0)
		return -1;
	console->front = front_process_start(call->manager, &service->server, &console->config,
					     &console->gate, err);
	if (!console->front)
		return -1;
	console->expires_at = clock_wall_ms() + ttl_ms;
	wakeup_after(&console->expiry, MIN(ttl_ms, CODE_MS));

	AUTO_JSON json_t *line = json_built(
		json_pack("{so ss so}", "url",
			  json_sprintf("http://%s/console/", front_process_address(console->front)),
			  "code", code, "expires_at", json_from_time(console->expires_at)),
		err);
	if (!line)
		return -1;
	http_write_line(call->http, "opened", line);
	return 0;
}

const struct route routes_console[] = {
	{ "POST", "/v1/console", AUTHORITY_OPERATOR, BODY_JSON, .serve = serve_console },
	{ 0 },
};
