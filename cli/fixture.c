#include "cli/fixture.h"

#include <string.h>
#include <sys/stat.h>

#include "cli/client/variable.h"
#include "runtime/base/text.h"

const char *fixture_current(const struct invocation *call)
{
	return call->root ? NULL : variable_get("SESSIONCTL_FIXTURE");
}

const char *fixture_id(const char *folder)
{
	const char *slash = strrchr(folder, '/');

	if (folder[0] != '/' || !text_starts_with(slash + 1, FIXTURE_PREFIX))
		return NULL;
	return slash + 1 + strlen(FIXTURE_PREFIX);
}

int fixture_check_open(const char *folder, struct error *err)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s/" FIXTURE_OPEN, folder);
	if (fixture_id(folder) && lstat(path, &status) == 0 && S_ISFIFO(status.st_mode) &&
	    status.st_uid == geteuid())
		return 0;
	error_set(err, ERROR_CONFLICT, "%s is not a running fixture of this user", folder);
	return error_remedy(err, "unset SESSIONCTL_FIXTURE, or start another");
}

bool fixture_owns_root(const char *root)
{
	return strstr(root, "/" FIXTURE_PREFIX);
}

int fixture_choose_manager(struct invocation *call, char root[PATH_MAX], struct error *err)
{
	const char *folder = fixture_current(call);
	char path[PATH_MAX];

	if (!folder)
		return 0;
	if (fixture_check_open(folder, err) < 0)
		return -1;
	snprintf(path, sizeof(path), "%s/" FIXTURE_ROOT, folder);
	if (!realpath(path, root))
		return error_sys(err, "cannot find the fixture's manager, %s", path);

	/* A call that races with the fixture's end must not bring its manager back. */
	if (fixture_owns_root(root))
		call->client.start_manager = NULL;
	return 0;
}

int fixture_label_session(struct invocation *call, struct error *err)
{
	const char *folder = fixture_current(call);

	if (!folder)
		return 0;
	if (fixture_check_open(folder, err) < 0)
		return -1;

	AUTO_JSON json_t *ours =
		json_built(json_pack("{s{ss}}", "labels", FIXTURE_LABEL, fixture_id(folder)), err);
	if (!ours || json_object_update_recursive(call->session, ours) < 0)
		return error_set(err, ERROR_INTERNAL, "cannot label the fixture's session");
	return 0;
}

int fixture_confirm_session(const struct invocation *call, const json_t *session, struct error *err)
{
	const char *folder = fixture_current(call);
	struct error ignored;
	struct url url;

	if (!folder || fixture_check_open(folder, err) == 0)
		return 0;
	url_init(&url, "/v1/sessions/*", json_text(session, "id", ""));
	json_decref(client_call(&call->client, "DELETE", &url, NULL, &ignored));
	return -1;
}
