#include "images/export.h"

#include <event2/event.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "images/plan.h"
#include "images/store_private.h"

#define BLOCK_SIZE (128 * 1024)

static const char *const tree_members[] = { "tree", "scratch" };

struct image_export {
	struct image_store *store;
	struct image_export_hooks hooks;
	struct image_claim *claims[COUNT_OF(tree_members)];
	struct image_job *job; /* NULL once it has succeeded */
	int fd;                /* -1 once all is read */
	struct event *readable;
};

void image_export_cancel(struct image_export *export)
{
	if (export->job)
		image_job_abandon(export->job);
	if (export->readable)
		event_free(export->readable);
	close_fd(&export->fd);
	for (size_t i = 0; i < COUNT_OF(export->claims) && export->claims[i]; i++)
		image_store_release(export->store, export->claims[i], false);
	free(export);
}

static void finish(struct image_export *export, const struct error *err)
{
	export->hooks.on_done(export->hooks.context, err);
	image_export_cancel(export);
}

void image_export_resume(struct image_export *export)
{
	if (export->fd >= 0)
		event_add(export->readable, NULL);
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
	struct image_export *export = context;
	char block[BLOCK_SIZE];
	ssize_t n = recv(fd, block, sizeof(block), MSG_DONTWAIT);
	struct error err;

	if (n < 0 && errno != EAGAIN) {
		error_sys(&err, "cannot read the archive from session-unpack");
		finish(export, &err);
	} else if (n == 0) {
		close_fd(&export->fd);
		if (!export->job)
			finish(export, NULL);
	} else if (n < 0 || export->hooks.on_data(export->hooks.context, block, n)) {
		image_export_resume(export);
	}
}

static void on_job_exit(void *context, const struct unpack_report *report, const struct error *err)
{
	struct image_export *export = context;

	export->job = NULL;
	if (err || export->fd < 0)
		finish(export, err);
}

/* Adds the trees to the job's descriptors, which the caller closes. */
static int open_trees(struct image_export *export, const json_t *image,
		      struct image_job_options *job, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(tree_members); i++) {
		const char *tree = json_text(image, tree_members[i], "");

		if (i > 0 && !*tree)
			break;
		export->claims[i] = image_store_pin(export->store, tree, err);

		int fd = export->claims[i] ? image_store_open_tree(export->store, tree, err) : -1;
		if (fd < 0)
			return -1;
		job->fds[job->fd_count++] = fd;
		job->request.with_scratch = i > 0;
	}
	return 0;
}

static int start(struct image_export *export, json_t *image, struct error *err)
{
	struct image_jobs *jobs = &export->store->workspace.jobs;
	AUTO_JSON json_t *images = json_pack("[o]", json_copy(image));
	AUTO_CLOSE int plan_fd = memfd_create("plan", MFD_CLOEXEC);
	int pair[2];

	if (plan_fd < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return error_sys(err, "cannot begin the export");
	export->fd = pair[0];
	export->readable = event_new(jobs->base, export->fd, EV_READ, on_readable, export);

	AUTO_CLOSE int far_fd = pair[1];
	struct image_job_options job = { .name = UNPACK_JOB_EXPORT,
					 .request.first_id = export->store->unpack_id,
					 .fds = { far_fd, plan_fd },
					 .fd_count = 2,
					 .on_exit = on_job_exit,
					 .context = export };

	if (!export->readable || event_add(export->readable, NULL) < 0)
		return error_set(err, ERROR_UNAVAILABLE, "cannot watch the archive's socket");
	for (size_t i = 0; i < COUNT_OF(tree_members); i++)
		json_object_del(json_array_get(images, 0), tree_members[i]);
	if (plan_write(plan_fd, images, err) == 0 && open_trees(export, image, &job, err) == 0)
		export->job = image_job_start(jobs, &job, err);
	while (job.fd_count > 2)
		close(job.fds[--job.fd_count]);
	return export->job ? 0 : -1;
}

struct image_export *image_export_begin(struct image_store *store, json_t *image,
					const struct image_export_hooks *hooks, struct error *err)
{
	struct image_export *export = malloc(sizeof(*export));

	if (!export) {
		error_sys(err, "cannot begin the export");
		return NULL;
	}
	*export = (struct image_export){ .store = store, .hooks = *hooks, .fd = -1 };
	if (start(export, image, err) == 0)
		return export;
	image_export_cancel(export);
	return NULL;
}
