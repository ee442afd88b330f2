#include "runtime/base/default_root.h"

static int join(char root[PATH_MAX], const char *folder, const char *rest, struct error *err)
{
	if (snprintf(root, PATH_MAX, "%s%s", folder, rest) >= PATH_MAX)
		return error_set(err, ERROR_INVALID, "the state directory's path is too long");
	return 0;
}

int default_root_find(char root[PATH_MAX], struct error *err)
{
	const char *named = getenv("SESSIONCTL_ROOT");
	const char *state = getenv("XDG_STATE_HOME");
	const char *home = getenv("HOME");

	if (named && *named)
		return join(root, named, "", err);
	if (geteuid() == 0)
		return join(root, "/var/lib/sessiond", "", err);
	if (state && state[0] == '/')
		return join(root, state, "/sessiond", err);
	if (home && home[0] == '/')
		return join(root, home, "/.local/state/sessiond", err);
	error_set(err, ERROR_INVALID, "there is no default state directory, since HOME is not set");
	return error_remedy(err, "name one with --root or SESSIONCTL_ROOT");
}
