#include "images/workspace.h"

#include <event2/event.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/base/clock.h"
#include "runtime/base/file.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"

#define FIRST_RETRY_MS 50
#define LONGEST_RETRY_MS 60000

struct discarded {
	STAILQ_ENTRY(discarded) link;
	char name[NAME_MAX + 1];
};

void workspace_new_name(char name[WORKSPACE_NAME_SIZE])
{
	unsigned char random[WORKSPACE_NAME_SIZE / 2];

	arc4random_buf(random, sizeof(random));
	text_hex(name, random, sizeof(random));
}

struct image_job_options workspace_erase_job(const struct workspace *workspace, const char *name)
{
	struct image_job_options options = {
		.name = UNPACK_JOB_ERASE,
		.fds = { workspace->work_fd, workspace->trees_fd },
		.fd_count = 2,
	};

	text_copy(options.request.name, sizeof(options.request.name), name);
	return options;
}

static void erase_next(struct workspace *workspace);

/* The name goes to the back, so that one which can never be deleted holds up no other for good. */
static void retry_later(struct workspace *workspace, const struct error *why)
{
	struct discarded *first = STAILQ_FIRST(&workspace->discarded);

	log_error(why);
	STAILQ_REMOVE_HEAD(&workspace->discarded, link);
	STAILQ_INSERT_TAIL(&workspace->discarded, first, link);
	workspace->retry_ms = MIN(MAX(2 * workspace->retry_ms, FIRST_RETRY_MS), LONGEST_RETRY_MS);

	struct timeval delay = clock_timeval(workspace->retry_ms);
	evtimer_add(&workspace->retry, &delay);
}

static void forget_first(struct workspace *workspace)
{
	struct discarded *first = STAILQ_FIRST(&workspace->discarded);

	STAILQ_REMOVE_HEAD(&workspace->discarded, link);
	free(first);
}

static void on_erased(void *context, const struct unpack_report *report, const struct error *err)
{
	struct workspace *workspace = context;

	workspace->eraser = NULL;
	if (err) {
		retry_later(workspace, err);
		return;
	}
	workspace->retry_ms = 0;
	forget_first(workspace);
	erase_next(workspace);
}

static void erase_next(struct workspace *workspace)
{
	const struct discarded *first = STAILQ_FIRST(&workspace->discarded);
	struct error err;

	if (workspace->eraser || !first)
		return;

	struct image_job_options options = workspace_erase_job(workspace, first->name);
	options.on_exit = on_erased;
	options.context = workspace;
	workspace->eraser = image_job_start(&workspace->jobs, &options, &err);
	if (!workspace->eraser)
		retry_later(workspace, &err);
}

static void on_retry(evutil_socket_t fd, short what, void *workspace)
{
	erase_next(workspace);
}

void workspace_discard(struct workspace *workspace, const char *name)
{
	struct discarded *discarded = malloc(sizeof(*discarded));

	if (!discarded) {
		log_line("there is no memory to delete %s from the image store", name);
		return;
	}
	text_copy(discarded->name, sizeof(discarded->name), name);

	/* Ahead of any that wait for a retry, but behind the one that is being deleted. */
	if (workspace->eraser)
		STAILQ_INSERT_AFTER(&workspace->discarded, STAILQ_FIRST(&workspace->discarded),
				    discarded, link);
	else
		STAILQ_INSERT_HEAD(&workspace->discarded, discarded, link);
	erase_next(workspace);
}

void workspace_open(struct workspace *workspace, struct event_base *base, int work_fd, int trees_fd)
{
	*workspace =
		(struct workspace){ .jobs.base = base, .work_fd = work_fd, .trees_fd = trees_fd };
	STAILQ_INIT(&workspace->discarded);
	evtimer_assign(&workspace->retry, base, on_retry, workspace);

	AUTO_DIR DIR *dir = file_list_at(work_fd, ".");
	if (!dir) {
		log_line("cannot list what interrupted imports left: %s", strerror(errno));
		return;
	}
	for (struct dirent *entry; (entry = file_next_entry(dir));)
		workspace_discard(workspace, entry->d_name);
}

void workspace_close(struct workspace *workspace)
{
	image_jobs_wait(&workspace->jobs);
	evtimer_del(&workspace->retry);
	while (!STAILQ_EMPTY(&workspace->discarded))
		forget_first(workspace);
	close_fd(&workspace->work_fd);
	close_fd(&workspace->trees_fd);
}
