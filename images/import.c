/*
 * An import is a directory in the workspace and a chain of jobs, each begun by the last one's exit:
 *
 *   extract   the confined parser fills the directory, while we hash the bytes that we hand it
 *   ...       if it found images, import_layers.c makes a tree of each
 *   sync      unless they are known, the trees reach the disk and are renamed into the store
 *   erase     the renames reach the disk, and the directory is deleted
 *
 * A failure goes straight to the last, so that the space is free when the caller hears of it. The
 * parser has no say in a tree's name beyond its own scope: else one tenant's archive could pose as
 * another's image.
 */
#include <event2/event.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "images/config.h"
#include "images/import_state.h"
#include "images/plan.h"
#include "runtime/base/file.h"

static void release_claims(struct image_import *import, bool confirm)
{
	while (import->claim_count > 0)
		image_store_release(import->store, import->claims[--import->claim_count], confirm);
	if (import->base_claim)
		image_store_release(import->store, take_ptr(&import->base_claim), false);
}

void image_import_cancel(struct image_import *import)
{
	LIST_REMOVE(import, link);
	import_release_followers(import, false);
	if (import->job)
		image_job_abandon(import->job);
	if (import->wake)
		event_free(import->wake);
	import_input_close(import);
	release_claims(import, false);
	if (*import->name)
		workspace_discard(&import->store->workspace, import->name);
	close_fd(&import->staging_fd);
	close_fd(&import->jail_fd);
	close_fd(&import->plan_fd);
	digest_free(import->hash);
	json_decref(import->options.base);
	json_decref(import->result.images);
	json_decref(import->trees);
	free(import);
}

/* The first failure is the cause; later ones follow from it. */
static void fail(struct image_import *import, const struct error *err)
{
	if (err && !import->failed) {
		import->error = *err;
		import->failed = true;
	}
}

static void on_erased(void *context, const struct unpack_report *report, const struct error *err)
{
	struct image_import *import = context;

	import->job = NULL;
	fail(import, err);
	if (!err)
		import->name[0] = '\0';
	memcpy(import->result.digest, import->digest, sizeof(import->digest));
	import_release_followers(import, !import->failed);
	release_claims(import, !import->failed);
	import->options.on_done(import->options.context, import->failed ? NULL : &import->result,
				import->failed ? &import->error : NULL);
	image_import_cancel(import);
}

int import_conclude(struct image_import *import, struct error *err)
{
	struct workspace *workspace = &import->store->workspace;
	struct image_job_options erase = workspace_erase_job(workspace, import->name);

	import->leader = NULL;
	import->next = NULL;
	event_del(import->wake);
	import_input_close(import);
	erase.on_exit = on_erased;
	erase.context = import;
	import->job = image_job_start(&workspace->jobs, &erase, err);
	if (!import->job)
		on_erased(import, NULL, err);
	return 0;
}

static void advance(struct image_import *import)
{
	struct error err;

	if (!import->failed) {
		if (import->next(import, &err) == 0)
			return;
		fail(import, &err);
	}
	import_conclude(import, &err);
}

static void on_job_exit(void *context, const struct unpack_report *report, const struct error *err)
{
	struct image_import *import = context;

	import->job = NULL;
	fail(import, err);
	if (report)
		import->report = *report;
	advance(import);
}

static void on_wake(evutil_socket_t fd, short what, void *context)
{
	advance(context);
}

void import_wake(struct image_import *import)
{
	if (!import->job)
		event_active(import->wake, EV_TIMEOUT, 0);
}

/* The event loop reports `err`, since no hook may run from inside a call. */
void import_abort(struct image_import *import, const struct error *err)
{
	if (!import->next)
		return;
	fail(import, err);
	import_input_close(import);
	if (import->job)
		image_job_kill(import->job);
	import_wake(import);
}

int import_run(struct image_import *import, struct image_job_options *job, import_step *next,
	       struct error *err)
{
	job->on_exit = on_job_exit;
	job->context = import;
	import->next = next;
	import->job = image_job_start(&import->store->workspace.jobs, job, err);
	return import->job ? 0 : -1;
}

int import_parse_input(struct image_import *import, const char *job_name, import_step *next,
		       struct error *err)
{
	AUTO_CLOSE int parser_fd = take_fd(&import->parser_fd);
	struct image_job_options job = { .name = job_name,
					 .request = import->request,
					 .fds = { import->jail_fd, parser_fd, import->plan_fd },
					 .fd_count = 3 };

	return import_run(import, &job, next, err);
}

int import_take_tree(struct image_import *import, const char *name, const char *tree,
		     struct error *err)
{
	/* The parser could have left anything under that name. */
	AUTO_CLOSE int fd = openat(import->jail_fd, name, OPEN_DIRECTORY);
	char numbered[32];

	snprintf(numbered, sizeof(numbered), IMPORT_TREE, json_array_size(import->trees));
	if (fd < 0 || renameat(import->jail_fd, name, import->staging_fd, numbered) < 0 ||
	    json_array_append_new(import->trees, json_string(tree)) < 0)
		return error_sys(err, "cannot take the image from session-unpack");
	return 0;
}

void import_keep_warnings(const struct image_import *import, json_t *image)
{
	if (!json_object_get(image, "warnings"))
		json_object_set_new(image, "warnings", json_array());
	for (size_t i = 0; i < UNPACK_MAX_WARNINGS && *import->report.warnings[i]; i++)
		json_array_append_new(json_object_get(image, "warnings"),
				      json_string(import->report.warnings[i]));
}

int import_scoped_key(const struct image_import *import, const char *purpose, const char *text,
		      char out[IMAGE_DIGEST_SIZE], struct error *err)
{
	AUTO_DIGEST struct digest_state *hash = digest_begin(err);
	const char *parts[] = { purpose, import->options.scope ?: "", text };

	if (!hash)
		return -1;
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		digest_add(hash, parts[i], strlen(parts[i]) + 1);
	return digest_end(hash, out, err);
}

static int claim_trees(struct image_import *import, struct error *err)
{
	json_t *tree;
	size_t i;

	json_array_foreach(import->trees, i, tree) {
		char numbered[32];

		snprintf(numbered, sizeof(numbered), IMPORT_TREE, i);
		import->claims[i] = image_store_claim(import->store, json_string_value(tree),
						      import->staging_fd, numbered, err);
		if (!import->claims[i])
			return -1;
		import->claim_count++;
	}
	return import_conclude(import, err);
}

int import_commit(struct image_import *import, struct error *err)
{
	struct image_job_options sync = { .name = UNPACK_JOB_SYNC,
					  .request.name = IMPORT_JAIL,
					  .fds = { import->staging_fd },
					  .fd_count = 1 };
	json_t *tree;
	size_t i;

	json_array_foreach(import->trees, i, tree)
		if (!image_store_holds(import->store, json_string_value(tree)))
			return import_run(import, &sync, claim_trees, err);
	return claim_trees(import, err);
}

/* Its tree has the archive's digest for a name, which we computed, so all scopes can share it. */
static int take_root_filesystem(struct image_import *import, struct error *err)
{
	const struct platform host = platform_of_host();
	const char *digest = import->digest;
	char platform[PLATFORM_SIZE];

	import->result.images = json_pack(
		"[{ss ss ss s[] so s[s] sI sI}]", "digest", digest, "tree", digest, "platform",
		platform_format(platform, &host), "names", "config",
		image_config_from_oci(NULL, err), "layers", digest, "bytes",
		(json_int_t)import->report.bytes, "entries", (json_int_t)import->report.entries);
	if (!json_built(import->result.images, err) ||
	    import_take_tree(import, UNPACK_TREE, digest, err) < 0)
		return -1;
	import_keep_warnings(import, json_array_get(import->result.images, 0));
	return import_commit(import, err);
}

static int on_extracted(struct image_import *import, struct error *err)
{
	import_input_close(import);
	if (!*import->digest)
		return error_set(err, ERROR_INTERNAL,
				 "session-unpack ended before the archive did");
	if (lseek(import->plan_fd, 0, SEEK_END) == 0)
		return take_root_filesystem(import, err);
	import->result.images = plan_read(import->plan_fd, err);
	if (!import->result.images || import_key_by_digest(import, import->digest, err) < 0)
		return -1;
	return import_follow_or(import, import_build_images, err);
}

static int extract(struct image_import *import, struct error *err)
{
	return import_parse_input(import, UNPACK_JOB_EXTRACT, on_extracted, err);
}

static int make_staging(struct image_import *import, struct error *err)
{
	int work_fd = import->store->workspace.work_fd;

	workspace_new_name(import->name);
	if (mkdirat(work_fd, import->name, 0700) < 0) {
		import->name[0] = '\0';
		return error_sys(err, "cannot make a directory for the image");
	}
	import->staging_fd = openat(work_fd, import->name, OPEN_DIRECTORY);
	if (import->staging_fd < 0 || mkdirat(import->staging_fd, IMPORT_JAIL, 0700) < 0 ||
	    (import->jail_fd = openat(import->staging_fd, IMPORT_JAIL, OPEN_DIRECTORY)) < 0 ||
	    (import->plan_fd = openat(import->staging_fd, "plan",
				      O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0)
		return error_sys(err, "cannot prepare a directory for the image");
	return 0;
}

static int start(struct image_import *import, struct error *err)
{
	const struct image_import_options *options = &import->options;

	import->wake = evtimer_new(import->store->workspace.jobs.base, on_wake, import);
	if (!import->wake || !import->trees)
		return error_set(err, ERROR_UNAVAILABLE, "out of memory");
	if ((options->platform &&
	     platform_parse(options->platform, &import->request.platform, err) < 0) ||
	    (options->expected_digest &&
	     digest_parse(options->expected_digest, import->expected, err) < 0) ||
	    import_input_open(import, err) < 0 || make_staging(import, err) < 0)
		return -1;
	if (options->base)
		return import_stack_layer(import, err);
	if ((options->source &&
	     import_scoped_key(import, "source", options->source, import->source_key, err) < 0) ||
	    (*import->expected && import_key_by_digest(import, import->expected, err) < 0))
		return -1;
	return import_follow_or(import, extract, err);
}

struct image_import *image_import_begin(struct image_store *store,
					const struct image_import_options *options,
					struct error *err)
{
	struct image_import *import = malloc(sizeof(*import));

	if (!import) {
		error_sys(err, "cannot begin the import");
		return NULL;
	}
	*import = (struct image_import){
		.store = store,
		.options = *options,
		.request = { .limits = { options->max_bytes ?: UNPACK_DEFAULT_MAX_BYTES,
					 options->max_entries ?: UNPACK_DEFAULT_MAX_ENTRIES },
			     .first_id = store->unpack_id,
			     .platform = platform_of_host(),
			     .with_scratch = options->with_scratch },
		.staging_fd = -1,
		.jail_fd = -1,
		.plan_fd = -1,
		.input_fd = -1,
		.parser_fd = -1,
		.trees = json_array(),
	};
	json_incref(options->base);
	LIST_INSERT_HEAD(&store->imports, import, link);
	if (start(import, err) == 0)
		return import;
	image_import_cancel(import);
	return NULL;
}
