#include "cli/manager_choice.h"

#include "cli/client/variable.h"
#include "cli/commands.h"
#include "cli/fixture.h"
#include "cli/libraries.h"
#include "cli/local_manager.h"
#include "cli/print.h"

bool manager_choice_is_remote(void)
{
	return variable_get("SESSIONCTL_HOST");
}

static int choose_remote(struct remote *remote, struct invocation *call, struct error *err)
{
	if (call->root) {
		error_set(err, ERROR_INVALID, "--root and SESSIONCTL_HOST name different managers");
		return error_remedy(err, "unset SESSIONCTL_HOST to use the local one");
	}
	*remote = (struct remote){ .dial = call->libraries->dial, .tls = call->libraries->tls };
	call->client = (struct client){ .remote = remote };

	int outcome = remote_read_variables(remote, err);
	print_conceal(remote->token);
	return outcome;
}

/* Whoever holds a token expects a tenant's reach, and a local call has the operator's. */
static int check_stray_token(struct invocation *call, struct error *err)
{
	if (!variable_get("SESSIONCTL_TOKEN"))
		return 0;
	if (call->root || variable_get("SESSIONCTL_ROOT")) {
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
	if (manager_choice_is_remote())
		return choose_remote(&choice->remote, call, err);
	if (check_stray_token(call, err) < 0 ||
	    local_manager_find_root(call->root, choice->root, err) < 0)
		return -1;
	call->client =
		(struct client){ .root = choice->root, .start_manager = local_manager_start };
	if (command_is(call->command, "fixture stop"))
		return 0;
	return fixture_choose_manager(call, choice->root, err);
}

void manager_choice_release(struct manager_choice *choice)
{
	remote_release(&choice->remote);
}
