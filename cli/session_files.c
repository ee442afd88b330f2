#include "cli/session_files.h"

#include <string.h>

struct url *session_files_url(struct url *url, const struct invocation *call,
			      const struct location *location, const char *operation)
{
	url_init(url, "/v1/sessions/*/files", location->session);
	url_add_route(url, operation, NULL);
	url_add_query(url, "path", location->path);
	url_add_query(url, "user", call->user);
	return url;
}

json_t *session_files_examine(const struct invocation *call, const struct location *location,
			      struct error *err)
{
	struct url url;

	url_add_query(session_files_url(&url, call, location, "/stat"), "follow", "true");

	json_t *entry = client_call(&call->client, "GET", &url, NULL, err);
	return !entry && err->code == ERROR_NOT_FOUND ? json_null() : entry;
}

bool session_files_is_folder(const json_t *entry)
{
	return strcmp(json_text(entry, "type", ""), "directory") == 0;
}

int session_files_descend(const struct invocation *call, struct location *to, const char *name,
			  char path[PATH_MAX], struct error *err)
{
	AUTO_JSON json_t *entry = session_files_examine(call, to, err);

	if (!session_files_is_folder(entry))
		return entry ? 0 : -1;
	if (snprintf(path, PATH_MAX, "%s%s%s", to->path,
		     to->path[strlen(to->path) - 1] == '/' ? "" : "/", name) >= PATH_MAX)
		return error_set(err, ERROR_INVALID, "the path is over %d bytes", PATH_MAX - 1);
	to->path = path;
	return 0;
}
