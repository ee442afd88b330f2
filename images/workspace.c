#include "images/workspace.h"

#include <string.h>

#include "runtime/base/file.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"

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

static void on_erased(void *context, const struct unpack_report *report, const struct error *err)
{
	struct workspace *workspace = context;

	if (err)
		log_error(err);
	workspace->eraser = NULL;
	erase_next(workspace);
}

static void erase_next(struct workspace *workspace)
{
	while (!workspace->eraser && !STAILQ_EMPTY(&workspace->discarded)) {
		AUTO_FREE struct discarded *next = STAILQ_FIRST(&workspace->discarded);
		struct image_job_options options = workspace_erase_job(workspace, next->name);
		struct error err;

		STAILQ_REMOVE_HEAD(&workspace->discarded, link);
		options.on_exit = on_erased;
		options.context = workspace;
		workspace->eraser = image_job_start(&workspace->jobs, &options, &err);
		if (!workspace->eraser)
			log_error(&err);
	}
}

void workspace_discard(struct workspace *workspace, const char *name)
{
	struct discarded *discarded = malloc(sizeof(*discarded));

	if (!discarded) {
		log_line("there is no memory to delete %s from the image store", name);
		return;
	}
	text_copy(discarded->name, sizeof(discarded->name), name);
	STAILQ_INSERT_TAIL(&workspace->discarded, discarded, link);
	erase_next(workspace);
}

void workspace_open(struct workspace *workspace, struct event_base *base, int work_fd, int trees_fd)
{
	*workspace =
		(struct workspace){ .jobs.base = base, .work_fd = work_fd, .trees_fd = trees_fd };
	STAILQ_INIT(&workspace->discarded);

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
	close_fd(&workspace->work_fd);
	close_fd(&workspace->trees_fd);
}
