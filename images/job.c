#include "images/job.h"

#include <event2/event.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

#include "runtime/base/message.h"
#include "runtime/base/process.h"
#include "runtime/base/text.h"

struct image_job {
	LIST_ENTRY(image_job) link;
	int pidfd;
	int control_fd;
	struct event *exited;
	void (*on_exit)(void *context, const struct unpack_report *report, const struct error *err);
	void *context;
};

static void job_free(struct image_job *job)
{
	if (job->exited)
		event_free(job->exited);
	close_fd(&job->pidfd);
	close_fd(&job->control_fd);
	free(job);
}

static void distrust_report(struct unpack_report *out, const struct unpack_report *in)
{
	*out = (struct unpack_report){ .bytes = in->bytes & INT64_MAX,
				       .entries = in->entries & INT64_MAX };
	for (size_t i = 0; i < UNPACK_MAX_WARNINGS; i++)
		text_escape(out->warnings[i], UNPACK_WARNING_SIZE, in->warnings[i],
			    strnlen(in->warnings[i], UNPACK_WARNING_SIZE));
}

static int explain_silence(int status, struct error *err)
{
	if (status > 128)
		error_set(err, ERROR_INTERNAL, "session-unpack was ended by signal %d (%s)",
			  status - 128, strsignal(status - 128));
	else
		error_set(err, ERROR_INTERNAL, "session-unpack exited with %d and no result",
			  status);
	return error_remedy(err, "try again; if it repeats, see sessiond.log and the kernel's log");
}

static int collect(struct image_job *job, struct unpack_report *report, struct error *err)
{
	union {
		struct unpack_report report;
		struct error error;
	} reply;
	struct message message = { .payload = &reply, .length = sizeof(reply) };
	int status = process_reap(job->pidfd);

	if (message_receive(job->control_fd, &message, MSG_DONTWAIT) <= 0)
		return explain_silence(status, err);
	if (message.version != UNPACK_PROTOCOL_VERSION) {
		error_set(err, ERROR_INTERNAL,
			  "session-unpack and sessiond are of different versions");
		return error_remedy(err, "restart the manager");
	}
	if (message.type == UNPACK_FAILED && message.length == sizeof(reply.error)) {
		*err = reply.error;
		error_distrust(err);
		return -1;
	}
	if (message.type != UNPACK_DONE || message.length != sizeof(reply.report) || status != 0)
		return explain_silence(status, err);
	distrust_report(report, &reply.report);
	return 0;
}

static void job_end(evutil_socket_t fd, short what, void *context)
{
	struct image_job *job = context;
	struct image_job ended = *job;
	struct unpack_report report;
	struct error err;
	bool failed = collect(job, &report, &err) < 0;

	LIST_REMOVE(job, link);
	job_free(job);
	if (ended.on_exit)
		ended.on_exit(ended.context, failed ? NULL : &report, failed ? &err : NULL);
}

static int spawn(struct image_job *job, const struct image_job_options *options, struct error *err)
{
	char program[PATH_MAX];
	int pair[2];
	struct message request = {
		.version = UNPACK_PROTOCOL_VERSION,
		.type = UNPACK_REQUEST,
		.payload = (void *)&options->request,
		.length = sizeof(options->request),
	};

	if (process_sibling_path("session-unpack", program, sizeof(program), err) < 0)
		return -1;
	if (message_pair(pair) < 0)
		return error_sys(err, "cannot make a socket for session-unpack");
	job->control_fd = pair[0];

	AUTO_CLOSE int far_fd = pair[1];
	if (message_send(job->control_fd, &request, MSG_DONTWAIT) < 0)
		return error_sys(err, "cannot instruct session-unpack");

	int fds[1 + UNPACK_MAX_FDS] = { far_fd };
	memcpy(fds + 1, options->fds, sizeof(options->fds));
	job->pidfd = process_spawn((const char *[]){ program, options->name, NULL }, fds,
				   1 + options->fd_count, err);
	return job->pidfd < 0 ? -1 : 0;
}

static int watch(struct image_job *job, struct event_base *base, struct error *err)
{
	job->exited = event_new(base, job->pidfd, EV_READ, job_end, job);
	if (job->exited && event_add(job->exited, NULL) == 0)
		return 0;
	process_kill(job->pidfd);
	process_reap(job->pidfd);
	return error_set(err, ERROR_UNAVAILABLE, "cannot watch session-unpack");
}

struct image_job *image_job_start(struct image_jobs *jobs, const struct image_job_options *options,
				  struct error *err)
{
	struct image_job *job = malloc(sizeof(*job));

	if (!job) {
		error_sys(err, "cannot start session-unpack");
		return NULL;
	}
	*job = (struct image_job){ .pidfd = -1,
				   .control_fd = -1,
				   .on_exit = options->on_exit,
				   .context = options->context };
	if (spawn(job, options, err) < 0 || watch(job, jobs->base, err) < 0) {
		job_free(job);
		return NULL;
	}
	LIST_INSERT_HEAD(&jobs->running, job, link);
	return job;
}

void image_job_kill(struct image_job *job)
{
	process_kill(job->pidfd);
}

void image_job_abandon(struct image_job *job)
{
	job->on_exit = NULL;
	image_job_kill(job);
}

void image_jobs_wait(struct image_jobs *jobs)
{
	while (!LIST_EMPTY(&jobs->running))
		job_end(-1, 0, LIST_FIRST(&jobs->running));
}
