#include "cli/fixture_end.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "cli/client/transport.h"
#include "cli/fixture.h"
#include "cli/local_manager.h"
#include "runtime/base/process.h"

static int destroy_sessions(const struct client *client, const char *id, struct error *err)
{
	char label[sizeof(FIXTURE_LABEL) + NAME_MAX + 1];
	struct url url;
	json_t *session;
	int outcome = 0;
	size_t i;

	snprintf(label, sizeof(label), FIXTURE_LABEL "=%s", id);
	url_add_query(url_init(&url, "/v1/sessions", NULL), "label", label);

	AUTO_JSON json_t *sessions = client_list(client, &url, err);
	json_array_foreach(sessions, i, session) {
		url_init(&url, "/v1/sessions/*", json_text(session, "id", ""));

		AUTO_JSON json_t *ended = client_call(client, "DELETE", &url, NULL, err);
		if (!ended)
			outcome = -1;
	}
	return sessions ? outcome : -1;
}

static int end_sessions(const struct invocation *call, const char *folder, struct error *err)
{
	char path[PATH_MAX], root[PATH_MAX];
	struct client local = { .root = root };

	snprintf(path, sizeof(path), "%s/" FIXTURE_ROOT, folder);
	if (call->client.remote)
		return destroy_sessions(&call->client, fixture_id(folder), err);
	if (!realpath(path, root))
		return errno == ENOENT ? 0 : error_sys(err, "cannot find %s", path);
	if (strcmp(root, path) == 0) {
		AUTO_JSON json_t *stopped = local_manager_stop(root, err);

		return stopped ? 0 : -1;
	}

	/* A shared manager that crashed has left the sessions running. */
	if (!fixture_owns_root(root) && local_manager_left_remains(root))
		local.start_manager = local_manager_start;
	if (destroy_sessions(&local, fixture_id(folder), err) == 0)
		return 0;
	return fixture_owns_root(root) || transport_is_absent(err) ? 0 : -1;
}

#define REMOVE(folder) "/bin/rm", "-rf", "--one-file-system", "--", folder, NULL

/*
 * rm copes with an image's tree, however deep. An ordinary user's images may hold read-only folders
 * and files of subordinate ids, which only the root of a user namespace can remove.
 */
static int remove_folder(const char *folder, struct error *err)
{
	const char *const *const ways[] = {
		(const char *[]){ REMOVE(folder) },
		(const char *[]){ "/usr/bin/unshare", "-r", "--map-auto", REMOVE(folder) },
		(const char *[]){ "/usr/bin/unshare", "-r", REMOVE(folder) },
	};
	AUTO_CLOSE int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	AUTO_CLOSE int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);

	dup2(null, STDERR_FILENO);
	for (size_t i = 0; i < COUNT_OF(ways) && access(folder, F_OK) == 0; i++) {
		AUTO_CLOSE int child = process_spawn(ways[i], NULL, 0, err);

		if (child >= 0)
			process_reap(child);
	}
	dup2(errors, STDERR_FILENO);
	if (access(folder, F_OK) == 0)
		return error_set(err, ERROR_INTERNAL, "cannot remove all of %s", folder);
	return 0;
}

int fixture_end(const struct invocation *call, const char *folder, struct error *err)
{
	AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) < 0)
		return errno == ENOENT ? 0 : error_sys(err, "cannot lock %s", folder);
	if (access(folder, F_OK) < 0)
		return 0;

	AUTO_CLOSE int fifo = openat(fd, FIXTURE_OPEN, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fifo >= 0 && (write(fifo, "", 1) < 0 || unlinkat(fd, FIXTURE_OPEN, 0) < 0))
		return error_sys(err, "cannot close %s", folder);
	return end_sessions(call, folder, err) < 0 ? -1 : remove_folder(folder, err);
}

void fixture_discard(const struct invocation *call, const char *folder)
{
	struct error ignored;

	end_sessions(call, folder, &ignored);
	remove_folder(folder, &ignored);
}
