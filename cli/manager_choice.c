#include "cli/manager_choice.h"

#include <string.h>

#include "cli/commands.h"
#include "cli/fixture.h"
#include "cli/libraries.h"
#include "cli/local_manager.h"
#include "cli/print.h"

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

bool manager_choice_is_remote(void)
{
	return variable("SESSIONCTL_HOST");
}

static int choose_remote(struct remote *remote, struct invocation *call, const char *url,
			 struct error *err)
{
	const char *token = variable("SESSIONCTL_TOKEN");
	const char *plain = variable("SESSIONCTL_ALLOW_PLAIN_HTTP");

	if (call->root) {
		error_set(err, ERROR_INVALID, "--root and SESSIONCTL_HOST name different managers");
		return error_remedy(err, "unset SESSIONCTL_HOST to use the local one");
	}
	if (remote_set_url(remote, url, err) < 0)
		return error_prefix(err, "SESSIONCTL_HOST");
	if (!token) {
		error_set(err, ERROR_UNAUTHORIZED, "SESSIONCTL_HOST needs SESSIONCTL_TOKEN too");
		return error_remedy(err,
				    "ask the operator for one: `sessionctl token create TENANT`");
	}
	if (remote_set_token(remote, token, err) < 0)
		return error_prefix(err, "SESSIONCTL_TOKEN");
	print_conceal(remote->token);
	remote->plain_http_permitted = plain && strcmp(plain, "1") == 0;
	remote->dial = call->libraries->dial;
	if (remote->is_https) {
		remote->tls = call->libraries->tls;
		remote->trust = remote->tls->load_trust(variable("SESSIONCTL_CA"), err);
		if (!remote->trust)
			return error_prefix(err, "SESSIONCTL_CA");
	}
	call->client = (struct client){ .remote = remote };
	return 0;
}

/* Whoever holds a token expects a tenant's reach, and a local call has the operator's. */
static int check_stray_token(struct invocation *call, struct error *err)
{
	if (!variable("SESSIONCTL_TOKEN"))
		return 0;
	if (call->root || variable("SESSIONCTL_ROOT")) {
		json_array_append_new(call->warnings,
				      json_string("SESSIONCTL_TOKEN is ignored without "
						  "SESSIONCTL_HOST: acting as the local operator"));
		return 0;
	}
	error_set(err, ERROR_INVALID, "SESSIONCTL_TOKEN is set, but SESSIONCTL_HOST is not");
	return error_remedy(err, "set both, or neither to act as this machine's operator");
}

int manager_choice_make(struct manager_choice *choice, struct invocation *call, struct error *err)
{
	const char *url = variable("SESSIONCTL_HOST");

	if (url)
		return choose_remote(&choice->remote, call, url, err);
	if (check_stray_token(call, err) < 0 ||
	    local_manager_find_root(call->root, choice->root, err) < 0)
		return -1;
	call->client =
		(struct client){ .root = choice->root, .start_manager = local_manager_start };
	if (call->command->run == command_fixture_stop)
		return 0;
	return fixture_choose_manager(call, choice->root, err);
}

void manager_choice_release(struct manager_choice *choice)
{
	if (choice->remote.trust)
		choice->remote.tls->free_trust(choice->remote.trust);
}
