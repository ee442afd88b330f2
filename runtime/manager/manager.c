#include "runtime/manager/manager_state.h"

#include <fcntl.h>
#include <string.h>

#include "images/store.h"
#include "runtime/base/file.h"
#include "runtime/base/process.h"
#include "runtime/confine/privilege.h"
#include "runtime/manager/build.h"
#include "runtime/manager/declared.h"
#include "runtime/manager/image_catalog.h"
#include "runtime/manager/inspector.h"
#include "runtime/manager/retention.h"
#include "runtime/manager/schema.h"
#include "runtime/manager/session_adopt.h"
#include "runtime/manager/session_end.h"
#include "runtime/manager/session_network.h"
#include "runtime/manager/tenant_state.h"
#include "runtime/manager/volume_job.h"
#include "runtime/manager/volume_store.h"
#include "runtime/sandbox/sandbox.h"

static int open_database(struct manager *manager, struct error *err)
{
	char path[PATH_MAX + sizeof(STATE_DATABASE)];

	snprintf(path, sizeof(path), "%s/" STATE_DATABASE, manager->state->path);
	manager->database = database_open(path, err);
	return manager->database ? schema_apply(manager->database, err) : -1;
}

static int read_boot_id(struct manager *manager, struct error *err)
{
	const char *path = "/proc/sys/kernel/random/boot_id";

	if (file_read_at(AT_FDCWD, path, manager->boot_id, sizeof(manager->boot_id)) < 0)
		return error_sys(err, "cannot read %s", path);
	manager->boot_id[strcspn(manager->boot_id, "\n")] = '\0';
	return 0;
}

static int prepare_sandboxes(struct manager *manager, struct error *err)
{
	char program[PATH_MAX], name[NAME_MAX];

	manager->run_fd = state_directory_folder(manager->state, "run", err);
	if (manager->run_fd < 0 ||
	    process_sibling_path("session-init", program, sizeof(program), err) < 0)
		return -1;
	manager->session_ids_fd = id_range_open_keeper(err);
	if (manager->session_ids_fd < 0)
		return -1;
	manager->sandbox_kit = sandbox_kit_new(program, err);
	if (!manager->sandbox_kit)
		return -1;
	state_directory_cgroup_name(manager->state, name);
	if (cgroup_tree_open(&manager->cgroups, manager->config->cgroup_parent, name, err) < 0)
		return -1;
	manager->room = host_room_measure(&manager->cgroups);
	return 0;
}

static int claim_ids(struct manager *manager, struct id_claim *claim, struct error *err)
{
	claim->fd = id_range_claim(&manager->id_pool, &claim->first, err);
	return claim->fd < 0 ? -1 : 0;
}

static int open_images(struct manager *manager, struct error *err)
{
	if (claim_ids(manager, &manager->unpack_ids, err) < 0)
		return -1;
	manager->images =
		image_store_open(manager->base, manager->state->fd, manager->unpack_ids.first, err);
	if (!manager->images)
		return -1;
	image_catalog_sweep(manager);
	return 0;
}

static int start_network(struct manager *manager, struct error *err)
{
	if (claim_ids(manager, &manager->gateway_ids, err) < 0)
		return -1;
	manager->network = session_network_start(manager, err);
	return manager->network ? 0 : -1;
}

struct manager *manager_open(struct event_base *base, const struct state_directory *state,
			     const struct config *config, struct error *err)
{
	if (config->first_id != ID_POOL_DEFAULT_FIRST &&
	    privilege_need_real_root("the ranges that ids.first chooses", err) < 0)
		return NULL;

	struct manager *manager = malloc(sizeof(*manager));
	if (!manager) {
		error_sys(err, "cannot start the manager");
		return NULL;
	}
	*manager = (struct manager){
		.base = base,
		.state = state,
		.config = config,
		.run_fd = -1,
		.id_pool = { .first = config->first_id, .ranges = config->id_ranges },
		.session_ids_fd = -1,
		.gateway_ids.fd = -1,
		.unpack_ids.fd = -1,
	};
	TAILQ_INIT(&manager->sessions);
	TAILQ_INIT(&manager->unrecorded);

	/* The cgroups come before any child process: on v2 the manager must be alone to move. */
	if (volume_store_check_layout(manager, err) < 0 || open_database(manager, err) < 0 ||
	    read_boot_id(manager, err) < 0 || prepare_sandboxes(manager, err) < 0 ||
	    open_images(manager, err) < 0 || start_network(manager, err) < 0 ||
	    session_adopt_all(manager, err) < 0) {
		manager_close(manager);
		return NULL;
	}
	volume_store_sweep(manager);
	retention_start(manager);
	return manager;
}

size_t manager_stop(struct manager *manager, bool destroy_all)
{
	struct session *session;
	size_t count = 0;

	manager->stopping = true;
	TAILQ_FOREACH(session, &manager->sessions, entry) {
		if (session->state == SESSION_ENDING ||
		    (session->state == SESSION_RUNNING && !session->transient && !destroy_all))
			continue;
		session_end(session, NULL, END_SHUTDOWN);
		count++;
	}
	return count;
}

bool manager_is_busy(const struct manager *manager)
{
	const struct session *session;

	TAILQ_FOREACH(session, &manager->sessions, entry)
		if (session->state != SESSION_RUNNING ||
		    session->running_execs > session->background_execs)
			return true;
	return false;
}

void manager_close(struct manager *manager)
{
	if (!manager)
		return;
	manager->stopping = true;
	declared_stop(take_ptr(&manager->declared));
	build_stop_all(manager);
	while (!TAILQ_EMPTY(&manager->sessions))
		session_let_go(TAILQ_FIRST(&manager->sessions));
	session_let_go_unrecorded(manager);
	inspector_stop_all(manager);
	volume_job_finish_all(manager);
	tenant_unload_all(manager);
	metrics_release(&manager->metrics);
	wakeup_stop(&manager->pruning);
	if (manager->network)
		network_stop(manager->network);
	if (manager->images)
		image_store_close(manager->images);
	cgroup_tree_close(&manager->cgroups);
	sandbox_kit_free(manager->sandbox_kit);
	close_fd(&manager->session_ids_fd);
	close_fd(&manager->gateway_ids.fd);
	close_fd(&manager->unpack_ids.fd);
	if (manager->run_fd >= 0)
		unlinkat(manager->state->fd, "run", AT_REMOVEDIR);
	close_fd(&manager->run_fd);
	json_decref(manager->long_documents);
	database_close(manager->database);
	free(manager);
}
