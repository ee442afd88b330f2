#include "runtime/manager/pull_process.h"

#include "images/pull/protocol.h"
#include "runtime/base/message.h"
#include "runtime/manager/config.h"
#include "runtime/manager/helper_process.h"
#include "runtime/policy/ceiling.h"

#define PROGRAM "session-pull"

/* A ceiling that cannot be described fails the whole: without one, a pull is the operator's. */
static json_t *describe_bounds(const struct tenant *tenant, uid_t id)
{
	const struct config *config = tenant->manager->config;
	const struct proxy_server *proxy = &config->proxy.server;
	const struct registry_settings *settings = &config->registries;

	return json_pack("{sI so sO? s{ss ss si sb} sO? ss? ss? so}", "id", (json_int_t)id,
			 "ceiling",
			 tenant->ceiling ? ceiling_describe(tenant->ceiling) : json_null(),
			 "plain_http", settings->plain_http, "proxy", "host", proxy->host,
			 "credentials", proxy->credentials, "port", proxy->port, "resolves",
			 proxy->resolves, "proxy_except", config->proxy.except, "trust_store",
			 config->trust_store, "authorities", settings->authorities, "stall_timeout",
			 json_from_duration(settings->stall_timeout_ms));
}

static int write_request(const struct tenant *tenant, uid_t id, json_t *wanted, struct error *err)
{
	AUTO_JSON json_t *request = describe_bounds(tenant, id);
	bool whole = json_object_update_missing(request, wanted) == 0;

	return helper_process_request(PROGRAM, whole ? request : NULL, err);
}

static int spawn(struct pull_process *process, int request_fd, struct error *err)
{
	int control[2];

	if (message_pair(control) < 0)
		return error_sys(err, "cannot make a socket for " PROGRAM);
	process->control_fd = control[0];

	AUTO_CLOSE int far_control = control[1];
	AUTO_CLOSE int far_archive = helper_process_pipe(PROGRAM, &process->archive_fd, err);
	if (far_archive < 0)
		return -1;
	process->pidfd = helper_process_start(
		PROGRAM, NULL, (int[]){ far_control, request_fd, far_archive }, 3, err);
	return process->pidfd < 0 ? -1 : 0;
}

int pull_process_start(struct pull_process *process, const struct tenant *tenant, json_t *wanted,
		       struct error *err)
{
	process->ids.fd = id_range_claim(&tenant->manager->id_pool, &process->ids.first, err);
	if (process->ids.fd < 0)
		return -1;

	AUTO_CLOSE int request_fd = write_request(tenant, process->ids.first, wanted, err);
	return request_fd < 0 ? -1 : spawn(process, request_fd, err);
}

int pull_process_explain(struct pull_process *process, struct error *err)
{
	error_set(err, ERROR_INTERNAL, "session-pull ended with status %d and no result",
		  helper_process_end(&process->pidfd));
	return error_remedy(err, "try again; if it repeats, see sessiond.log and the kernel's log");
}

void pull_process_stop(struct pull_process *process)
{
	helper_process_end(&process->pidfd);
	close_fd(&process->control_fd);
	close_fd(&process->archive_fd);
	close_fd(&process->ids.fd);
}
