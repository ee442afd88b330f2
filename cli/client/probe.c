#include "cli/client/probe.h"

#include <poll.h>
#include <string.h>

#include "cli/client/tunnel.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#define FIRST_PAUSE_MS 5
#define LONGEST_PAUSE_MS 200
#define QUOTED_OUTPUT 380

static const char *last_words(const json_t *result)
{
	const char *text = json_text(result, "stderr", "");

	if (!*text)
		text = json_text(result, "stdout", "");
	return strlen(text) > QUOTED_OUTPUT ? text + strlen(text) - QUOTED_OUTPUT : text;
}

static int check_server(const struct client *client, const struct awaited_port *awaited,
			struct error *err)
{
	struct url url;

	url_add_route(url_init(&url, "/v1/sessions/*", awaited->session), "/execs/*",
		      awaited->exec);

	AUTO_JSON json_t *exec = client_call(client, "GET", &url, NULL, err);
	if (!exec)
		return -1;

	int status = json_whole(json_object_get(exec, "result"), "exit_code");
	if (status == 0)
		return 0;
	url_add_query(&url, "wait", "true");

	AUTO_JSON json_t *result = client_call(client, "GET", &url, NULL, err);
	return error_set(err, ERROR_CONFLICT,
			 "the server exited with %d before port %d was open: %s", status,
			 awaited->port, last_words(result));
}

int probe_await_port(const struct client *client, const struct awaited_port *awaited,
		     struct error *err)
{
	int64_t end = clock_monotonic_ms() + awaited->timeout_ms;
	char waited[UNITS_TEXT_SIZE];

	for (int pause = FIRST_PAUSE_MS;; pause += pause < LONGEST_PAUSE_MS ? FIRST_PAUSE_MS : 0) {
		AUTO_EXCHANGE struct exchange *tunnel =
			tunnel_open(client, awaited->session, awaited->port, err);

		if (tunnel)
			return 0;
		if (err->code != ERROR_CONFLICT ||
		    (awaited->exec && check_server(client, awaited, err) < 0))
			return -1;
		if (clock_monotonic_ms() >= end)
			break;
		poll(NULL, 0, pause);
	}
	error_set(err, ERROR_UNAVAILABLE, "port %d is not open after %s", awaited->port,
		  units_format_duration(waited, awaited->timeout_ms));
	return error_remedy(err, "the server has to listen on the session's loopback");
}

static int keep_refusal(json_t *event, void *refusals, struct error *err)
{
	const char *type = json_text(event, "type", "");

	if (strcmp(type, "net.refused") != 0 && strcmp(type, "exec.refused") != 0)
		return 0;
	return json_array_append(refusals, event) < 0 ? error_sys(err, "cannot hold the list") : 0;
}

json_t *probe_refusals(const struct client *client, const char *session, struct error *err)
{
	struct url url;
	AUTO_JSON json_t *refusals = json_array();
	AUTO_JSON json_t *synced = client_call(
		client, "POST", url_init(&url, "/v1/sessions/*/events/sync", session), NULL, err);

	url_add_query(url_init(&url, "/v1/sessions/*/events", session), "limit", "1000");
	if (!synced || client_visit(client, &url, keep_refusal, refusals, err) < 0)
		return NULL;
	return take_ptr(&refusals);
}

char *probe_describe_refusal(const json_t *event)
{
	const char *host = json_text(event, "host", NULL);
	const char *reason = json_text(event, "reason", "");
	char *line;
	int length = host ? asprintf(&line, "refused %s:%d: %s", host,
				     (int)json_whole(event, "port"), reason)
			  : asprintf(&line, "refused a command: %s", reason);

	return length < 0 ? NULL : line;
}

static bool is_here(const struct remote *remote)
{
	return !remote || strcmp(remote->host, "localhost") == 0 ||
	       strcmp(remote->host, "127.0.0.1") == 0 || strcmp(remote->host, "::1") == 0;
}

int probe_mock(const struct client *client, const char *session, const char *host, int port,
	       struct error *err)
{
	struct url url;

	if (!is_here(client->remote)) {
		error_set(err, ERROR_UNSUPPORTED, "a remote manager cannot reach this loopback");
		return error_remedy(err, "unset SESSIONCTL_HOST to use a local one");
	}

	AUTO_JSON json_t *body = json_pack("{ss si}", "host", host, "port", port);
	if (!body)
		return error_set(err, ERROR_INVALID, "the name of the mock is not UTF-8");

	AUTO_JSON json_t *reply = client_call(
		client, "POST", url_init(&url, "/v1/sessions/*/mocks", session), body, err);
	return reply ? 0 : -1;
}
