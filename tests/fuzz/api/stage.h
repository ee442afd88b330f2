/*
 * A manager with the real router and database, one tenant and one running session, but with no
 * process of its own: the target plays the session's init, and no session can be made. Each input
 * starts from the same state.
 */
#pragma once

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "netns/flush_queue.h"
#include "netns/link.h"
#include "runtime/api/router.h"
#include "runtime/api/service.h"
#include "runtime/base/file.h"
#include "runtime/manager/schema.h"
#include "runtime/manager/session_end.h"
#include "runtime/manager/session_start.h"
#include "runtime/manager/tenant_state.h"
#include "tests/fuzz/target.h"

#define STAGE_TENANT "acme"
#define STAGE_SESSION "00000000000000aa"

static struct {
	struct config config;
	struct state_directory state;
	struct network network;
	struct flush_queue flushes;
	struct manager manager;
	struct service service;
	struct session *session;
	int init_fd;
} stage;

/* These five stand in for netns/gateway_process.c: a gateway with nothing to report. */
int gateway_process_flush(struct gateway_process *process, void (*done)(void *context),
			  void *context)
{
	flush_queue_finish(&stage.flushes,
			   flush_queue_add(&stage.flushes, stage.service.base, 0, done, context));
	return 0;
}

struct gateway_process *gateway_process_start(struct event_base *base,
					      const struct gateway_process_options *options,
					      struct error *err)
{
	abort();
}

void gateway_process_stop(struct gateway_process *process)
{
	abort();
}

void gateway_process_send(struct gateway_process *process, enum gateway_message_type type,
			  const void *payload, size_t length, int fd)
{
	abort();
}

void gateway_process_replace(struct gateway_process *process, const char *why)
{
	abort();
}

/* This stands in for runtime/manager/session_start.c, so a create goes as far as its sandbox. */
int session_start(struct session *session, struct error *err)
{
	REQUIRE(session->environment->mount_count == 0 && !session->environment->host_view.on);
	REQUIRE(allowlist_has_bound(session->environment->network, LIST_CEILING));
	return error_set(err, ERROR_UNAVAILABLE, "no sandbox can be made");
}

static inline const char *make_key_file(void)
{
	static char path[32];
	int fd = memfd_create("key", 0);

	REQUIRE(fchmod(fd, 0600) == 0 && dprintf(fd, "%064d", 1) == 64);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

/* It is deleted at once, so nothing can be made in it. */
static inline int make_empty_folder(void)
{
	char path[] = "/tmp/stage.XXXXXX";
	int fd = mkdtemp(path) ? open(path, O_RDONLY | O_DIRECTORY) : -1;

	REQUIRE(fd >= 0 && rmdir(path) == 0);
	return fd;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const char records[] =
		"INSERT INTO tenants (name, overrides) VALUES ('" STAGE_TENANT "', '{}');"
		"INSERT INTO sessions (id, tenant, name, labels, state, created_at, image,"
		" image_digest, settings, warnings, first_uid) VALUES ('" STAGE_SESSION "',"
		" '" STAGE_TENANT "', 's', '{}', 'running', 0, 'i', '', '{}', '[]', 0)";
	struct error err;

	json_object_seed(1);
	signal(SIGPIPE, SIG_IGN);
	flush_queue_init(&stage.flushes);
	config_set_defaults(&stage.config);
	stage.config.secrets_key_file = make_key_file();
	stage.state.fd = -1;
	stage.service = (struct service){ .state = &stage.state,
					  .config = &stage.config,
					  .base = event_base_new(),
					  .manager = &stage.manager };
	stage.service.server = (struct http_server){ .base = stage.service.base,
						     .service = &router,
						     .context = &stage.service };
	stage.manager = (struct manager){ .base = stage.service.base,
					  .state = &stage.state,
					  .config = &stage.config,
					  .database = database_open(":memory:", &err),
					  .run_fd = make_empty_folder(),
					  .network = &stage.network };
	for (int job = 0; job < CGROUP_JOB_COUNT; job++)
		stage.manager.cgroups.top.paths[job] = strdup("/dev/null");
	TAILQ_INIT(&stage.manager.sessions);
	TAILQ_INIT(&stage.manager.unrecorded);
	REQUIRE(stage.manager.database && schema_apply(stage.manager.database, &err) == 0);
	REQUIRE(database_script(stage.manager.database, records, &err) == 0);
	return 0;
}

static inline void stage_begin(void)
{
	AUTO_JSON json_t *settings = json_object();
	struct session *session;
	struct error err;
	int pair[2];

	REQUIRE(database_begin(stage.manager.database, &err) == 0 && message_pair(pair) == 0);
	session = stage.session = session_new(&stage.manager, &err);
	REQUIRE(session);
	strcpy(session->id, STAGE_SESSION);
	strcpy(session->creator.tenant, STAGE_TENANT);
	session->environment = environment_parse(settings, &err);
	session->state = SESSION_RUNNING;
	session->has_run = true;
	session->control_fd = pair[0];
	stage.init_fd = pair[1];
	REQUIRE(session->environment && session_index(session, &err) == 0);
	session_lifetime_start(session);
}

/* Does all that the manager has to do now. */
static inline void stage_run(void)
{
	REQUIRE(event_base_loop(stage.service.base, EVLOOP_NONBLOCK) >= 0);
}

/* Nothing may be left waiting in the event loop. */
static inline void stage_end(void)
{
	struct error err;

	http_server_close(&stage.service.server);
	stage_run();
	if (session_by_id(&stage.manager, STAGE_SESSION))
		session_let_go(stage.session);
	close_fd(&stage.init_fd);
	tenant_unload_all(&stage.manager);
	metrics_release(&stage.manager.metrics);
	stage.manager.metrics = (struct metrics){ 0 };
	json_decref(take_ptr(&stage.manager.long_documents));
	REQUIRE(event_base_loop(stage.service.base, EVLOOP_NONBLOCK) == 1);
	REQUIRE(database_end(stage.manager.database, -1, &err) < 0);
}
