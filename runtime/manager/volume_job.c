#include "runtime/manager/volume_job.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "runtime/base/file.h"
#include "runtime/base/log.h"
#include "runtime/base/process.h"
#include "runtime/base/text.h"
#include "runtime/manager/caller.h"
#include "runtime/manager/manager_state.h"
#include "runtime/sandbox/volume_image.h"

#define JOBS_A_TENANT 8
#define REPORT_FD 3

struct volume_job {
	LIST_ENTRY(volume_job) entry;
	struct manager *manager;
	struct volume_task task;
	char tenant[TENANT_SIZE];
	struct volume_waiter *waiter;
	int pidfd;
	int report_fd; /* brings a struct error, if it failed */
	struct wakeup exiting;
};

int volume_job_check_room(const struct manager *manager, const char *tenant, struct error *err)
{
	const struct volume_job *job;
	size_t count = 0;

	LIST_FOREACH(job, &manager->volume_jobs, entry)
		count += strcmp(job->tenant, tenant) == 0;
	if (count < JOBS_A_TENANT)
		return 0;
	error_set(err, ERROR_LIMIT, "%d volumes are being made or erased already", JOBS_A_TENANT);
	return error_remedy(err, "try again in a moment");
}

static _Noreturn void work(const struct volume_job *job, int report_fd)
{
	const struct volume_source *source = &job->task.source;
	struct volume_folder folder = volume_tree_folder(job->manager->state->path, source->id);
	struct error err = { 0 };

	process_reset_signals();
	if (setsid() < 0 || process_arrange_fds(REPORT_FD, &report_fd, 1) < 0)
		_exit(EXIT_FAILURE);
	if ((source->size ? volume_image_make(folder.path, source->size, &err)
			  : volume_image_erase(folder.path, &err)) == 0)
		_exit(EXIT_SUCCESS);
	_exit(file_write_all(REPORT_FD, &err, sizeof(err)) < 0 ? 2 : EXIT_FAILURE);
}

static int reap(const struct volume_job *job, struct error *err)
{
	int status = process_reap(job->pidfd);

	if (status == 0)
		return 0;
	if (read(job->report_fd, err, sizeof(*err)) != sizeof(*err))
		error_set(err, ERROR_INTERNAL, "the work on a volume ended with status %d", status);
	return -1;
}

static void finish(void *context)
{
	AUTO_FREE struct volume_job *job = context;
	struct volume_waiter *waiter = job->waiter;
	struct error err;
	bool failed = reap(job, &err) < 0;

	wakeup_stop(&job->exiting);
	close_fd(&job->pidfd);
	close_fd(&job->report_fd);
	LIST_REMOVE(job, entry);
	if (failed && job->task.on_failure)
		job->task.on_failure(job->manager, job->task.source.id);
	if (waiter) {
		waiter->job = NULL;
		waiter->on_done(waiter->context, failed ? &err : NULL);
	} else if (failed) {
		log_error(&err);
	}
}

static int launch(struct volume_job *job, struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return error_sys(err, "cannot start the work on a volume");

	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	pid_t pid = fork();
	if (pid == 0)
		work(job, theirs);
	if (pid < 0)
		return error_fork(err, "the work on a volume");

	job->pidfd = syscall(SYS_pidfd_open, pid, 0);
	wakeup_init(&job->exiting, job->manager->base, finish, job);
	if (job->pidfd < 0) {
		error_sys(err, "cannot watch the work on a volume");
	} else if (wakeup_when_ready(&job->exiting, job->pidfd, EV_READ, err) == 0) {
		job->report_fd = take_fd(&ours);
		return 0;
	}
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	close_fd(&job->pidfd);
	return -1;
}

int volume_job_start(struct manager *manager, const struct volume_task *task,
		     struct volume_waiter *waiter, struct error *err)
{
	struct volume_job *job = malloc(sizeof(*job));

	if (!job)
		return error_sys(err, "cannot start the work on a volume");
	*job = (struct volume_job){ .manager = manager, .task = *task, .waiter = waiter };
	text_copy(job->tenant, sizeof(job->tenant), task->tenant);
	job->task.tenant = job->tenant;
	if (launch(job, err) < 0) {
		free(job);
		return -1;
	}
	LIST_INSERT_HEAD(&manager->volume_jobs, job, entry);
	if (waiter)
		waiter->job = job;
	return 0;
}

void volume_job_stop_waiting(struct volume_waiter *waiter)
{
	if (waiter->job)
		waiter->job->waiter = NULL;
	waiter->job = NULL;
}

void volume_job_finish_all(struct manager *manager)
{
	while (!LIST_EMPTY(&manager->volume_jobs))
		finish(LIST_FIRST(&manager->volume_jobs));
}
