/* console: has the local manager serve the console for as long as we run, and opens it. */
#include <string.h>

#include "cli/browser.h"
#include "cli/client/line_stream.h"
#include "cli/commands.h"
#include "cli/records.h"

static void show_in_browser(const struct invocation *call, const char *url)
{
	struct error err;

	if (call->json || !browser_is_available() || browser_open(url, &err) == 0)
		return;
	print_note("%s; open the address yourself", err.message);
}

static int announce(const struct invocation *call, json_t *line, struct error *err)
{
	char link[256];

	json_object_del(line, "type");
	if (call->json) {
		print_json_line(line);
		return print_flush(err);
	}
	printf("Address: ");
	print_line(json_text(line, "url", ""));
	printf("Code:    ");
	print_line(json_text(line, "code", ""));
	if (print_flush(err) < 0)
		return -1;
	print_note("the code works once, within 5 minutes; Ctrl-C closes the console");
	snprintf(link, sizeof(link), "%s#code=%s", json_text(line, "url", ""),
		 json_text(line, "code", ""));
	show_in_browser(call, link);
	return 0;
}

static int on_line(json_t *line, void *call, struct error *err)
{
	const char *type = json_text(line, "type", "");

	if (strcmp(type, "opened") == 0)
		return announce(call, line, err);
	if (strcmp(type, "signed_in") == 0) {
		browser_forget();
		print_note("a browser has signed in");
	}
	return 0;
}

/* That manager serves the page already. The token stays out of its address. */
static int point_at_remote(const struct invocation *call, struct error *err)
{
	const struct remote *remote = call->client.remote;
	json_t *url = json_sprintf("%s://%s%s/console/", remote->is_https ? "https" : "http",
				   remote->authority, remote->prefix);

	if (records_print(call, json_built(json_pack("{so}", "url", url), err), "url") < 0)
		return -1;
	print_note("open that address, and sign in with your token");
	return STATUS_OK;
}

static int command_console(struct invocation *call, struct error *err)
{
	struct url url;

	if (call->client.remote)
		return point_at_remote(call, err);

	AUTO_JSON json_t *closed =
		line_stream_follow(&call->client, url_init(&url, "/v1/console", NULL), call->body,
				   "console", on_line, call, err);
	browser_forget();
	if (!closed)
		return error_prefix(err, "the console is closed");
	if (strcmp(json_text(closed, "reason", ""), "unused") == 0) {
		error_set(err, ERROR_UNAUTHORIZED, "no browser signed in before the code expired");
		return error_remedy(err, "run `sessionctl console` again for a new one");
	}
	print_note("the console's time is up; run `sessionctl console` to open another");
	return STATUS_OK;
}

const struct command commands_console[] = {
	{
		.name = "console",
		.option_sets = SET_JSON,
		.run = command_console,
		.summary = "Watch sessions and decide approvals in a browser",
		.examples = "sessionctl console\n"
			    "BROWSER=firefox sessionctl console",
	},
	{ 0 },
};
