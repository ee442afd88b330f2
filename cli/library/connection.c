/* Opening and closing a fixture, and plain requests to its manager. */
#include <string.h>

#include "cli/client/remote_dial.h"
#include "cli/client/variable.h"
#include "cli/fixture.h"
#include "cli/full/parts.h"
#include "cli/library/state.h"
#include "cli/library/tool.h"

const char *sessiond_version(void)
{
	return VERSION;
}

static int choose_manager(struct sessiond *self, struct error *err)
{
	if (variable_get("SESSIONCTL_HOST")) {
		self->remote = (struct remote){ .dial = remote_dial, .tls = &tls_openssl };
		self->client.remote = &self->remote;
		return remote_read_variables(&self->remote, err);
	}
	snprintf(self->root, sizeof(self->root), "%s/" FIXTURE_ROOT, self->folder);
	self->client.root = self->root;
	return 0;
}

static int start(struct sessiond *self, unsigned flags, struct error *err)
{
	char pid[16];
	const struct tool_call call = {
		.words = SESSIOND_WORDS("fixture", "start", pid),
		.more = flags & SESSIOND_PRIVATE ? SESSIOND_WORDS("--private") : NULL,
	};

	if (!self)
		return error_sys(err, "cannot hold the fixture");
	if (flags & ~SESSIOND_PRIVATE)
		return error_set(err, ERROR_INVALID, "this release does not know the flags %#x",
				 flags);
	snprintf(pid, sizeof(pid), "%d", getpid());
	self->folder = tool_run(&call, err);
	return self->folder ? choose_manager(self, err) : -1;
}

struct sessiond *sessiond_open(unsigned flags)
{
	struct sessiond *self = calloc(1, sizeof(*self));
	struct error err;

	if (start(self, flags, &err) == 0)
		return self;
	sessiond_close(self);
	return library_fail_null(&err);
}

static int stop(const char *folder)
{
	const struct tool_call call = { .words = SESSIOND_WORDS("fixture", "stop", folder) };
	struct error err;
	AUTO_FREE char *output = tool_run(&call, &err);

	return output ? 0 : library_fail(&err);
}

int sessiond_close(struct sessiond *fixture)
{
	AUTO_FREE struct sessiond *self = fixture;

	if (!self)
		return 0;
	while (!LIST_EMPTY(&self->sessions))
		library_forget_session(LIST_FIRST(&self->sessions));
	remote_release(&self->remote);

	AUTO_FREE char *folder = self->folder;
	return folder ? stop(folder) : 0;
}

static bool fits_request_line(const char *text)
{
	for (const char *at = text; *at; at++)
		if (*at <= ' ' || *at > '~')
			return false;
	return *text;
}

static json_t *request(const struct client *client, const char *method, const char *path,
		       const char *json, struct error *err)
{
	AUTO_JSON json_t *body = json ? json_parse_object(json, strlen(json), err) : NULL;
	struct url url = { .length = strlen(path) };

	if (json && !body)
		return NULL;
	if (!fits_request_line(method) || !fits_request_line(path) || path[0] != '/' ||
	    url.length >= sizeof(url.text)) {
		error_set(err, ERROR_INVALID, "expected a method, and a percent-encoded path");
		return NULL;
	}
	memcpy(url.text, path, url.length);
	return client_call(client, method, &url, body, err);
}

char *sessiond_request(struct sessiond *fixture, const char *method, const char *path,
		       const char *json)
{
	struct error err;
	AUTO_JSON json_t *reply = request(&fixture->client, method, path, json, &err);
	char *text = reply ? json_dumps(reply, JSON_COMPACT) : NULL;

	if (reply && !text)
		error_sys(&err, "cannot hold the reply");
	return text ?: library_fail_null(&err);
}
