/*
 * An import is a directory in the workspace and up to three jobs, each begun by the last one's
 * exit:
 *
 *   extract   the confined parser fills the directory, while we hash the bytes that we hand it
 *   sync      unless the digest is known, the tree reaches the disk and is renamed into the store
 *   erase     the rename reaches the disk, and the directory is deleted
 *
 * A failure goes straight to the last, so that the space is free when the caller hears of it. The
 * parser has no say in the digest: else one tenant's archive could pose as another's image.
 */
#include "images/import.h"

#include <event2/event.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "images/digest.h"
#include "images/store_private.h"
#include "images/unpack/limits.h"
#include "runtime/base/json.h"

/* The most that one call hashes, and what the socket holds while the parser is busy. */
#define CHUNK_SIZE (1024 * 1024)

struct image_import {
	struct image_store *store;
	struct image_import_options options;
	char name[WORKSPACE_NAME_SIZE]; /* in the workspace; empty when nothing is there */
	int staging_fd;

	int input_fd; /* -1 once no more is taken */
	struct event *writable;
	struct digest_state *hash;
	char expected[IMAGE_DIGEST_SIZE];
	char digest[IMAGE_DIGEST_SIZE]; /* empty until the input ends */

	struct image_job *job;
	struct image_claim *claim;
	struct unpack_report report;
	struct error error;
	bool failed;
};

static void close_input(struct image_import *import)
{
	if (import->writable)
		event_free(take_ptr(&import->writable));

	/* A child between fork and exec may hold a copy, so closing is not enough. */
	if (import->input_fd >= 0)
		shutdown(import->input_fd, SHUT_WR);
	close_fd(&import->input_fd);
}

void image_import_cancel(struct image_import *import)
{
	if (import->job)
		image_job_abandon(import->job);
	close_input(import);
	if (import->claim)
		image_store_release(import->store, import->claim, false);
	if (*import->name)
		workspace_discard(&import->store->workspace, import->name);
	close_fd(&import->staging_fd);
	digest_free(import->hash);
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

static void report_success(struct image_import *import)
{
	AUTO_JSON json_t *warnings = json_array();
	struct image_import_result result = {
		.bytes = import->report.bytes,
		.entries = import->report.entries,
		.warnings = warnings,
	};

	memcpy(result.digest, import->digest, sizeof(result.digest));
	for (size_t i = 0; i < UNPACK_MAX_WARNINGS && *import->report.warnings[i]; i++)
		json_array_append_new(warnings, json_string(import->report.warnings[i]));
	import->options.on_done(import->options.context, &result, NULL);
}

static void on_erased(void *context, const struct unpack_report *report, const struct error *err)
{
	struct image_import *import = context;

	import->job = NULL;
	fail(import, err);
	if (!err)
		import->name[0] = '\0';
	if (import->claim)
		image_store_release(import->store, take_ptr(&import->claim), !import->failed);
	if (import->failed)
		import->options.on_done(import->options.context, NULL, &import->error);
	else
		report_success(import);
	image_import_cancel(import);
}

static void on_synced(void *context, const struct unpack_report *report, const struct error *err)
{
	struct image_import *import = context;
	struct workspace *workspace = &import->store->workspace;
	struct image_job_options erase = workspace_erase_job(workspace, import->name);
	struct error own;

	fail(import, err);
	if (!import->failed) {
		import->claim =
			image_store_claim(import->store, import->digest, import->staging_fd, &own);
		fail(import, import->claim ? NULL : &own);
	}
	erase.on_exit = on_erased;
	erase.context = import;
	import->job = image_job_start(&workspace->jobs, &erase, &own);
	if (!import->job)
		on_erased(import, NULL, &own);
}

static void on_extracted(void *context, const struct unpack_report *report, const struct error *err)
{
	struct image_import *import = context;
	struct image_job_options sync = {
		.name = UNPACK_JOB_SYNC,
		.fds = { import->staging_fd },
		.fd_count = 1,
		.on_exit = on_synced,
		.context = import,
	};
	struct error own;

	close_input(import);
	fail(import, err);
	if (!*import->digest) {
		error_set(&own, ERROR_INTERNAL, "session-unpack ended before the archive did");
		fail(import, &own);
	}
	if (report)
		import->report = *report;
	if (import->failed || image_store_holds(import->store, import->digest)) {
		on_synced(import, NULL, NULL);
		return;
	}
	import->job = image_job_start(&import->store->workspace.jobs, &sync, &own);
	if (!import->job)
		on_synced(import, NULL, &own);
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
	struct image_import *import = context;

	import->options.on_writable(import->options.context);
}

static int make_staging(struct image_import *import, struct error *err)
{
	int work_fd = import->store->workspace.work_fd;

	workspace_new_name(import->name);
	if (mkdirat(work_fd, import->name, 0700) < 0) {
		import->name[0] = '\0';
		return error_sys(err, "cannot make a directory for the image");
	}
	import->staging_fd = openat(work_fd, import->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return import->staging_fd < 0 ? error_sys(err, "cannot open the image's directory") : 0;
}

static int start_extract(struct image_import *import, struct error *err)
{
	struct image_jobs *jobs = &import->store->workspace.jobs;
	struct unpack_limits limits = {
		.bytes = import->options.max_bytes ?: UNPACK_DEFAULT_MAX_BYTES,
		.entries = import->options.max_entries ?: UNPACK_DEFAULT_MAX_ENTRIES,
	};
	int pair[2];

	/* Unlike a pipe, a socket can be written without the risk of SIGPIPE. */
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return error_sys(err, "cannot make a socket for the archive");
	import->input_fd = pair[0];
	setsockopt(import->input_fd, SOL_SOCKET, SO_SNDBUF, &(int){ CHUNK_SIZE }, sizeof(int));

	AUTO_CLOSE int far_fd = pair[1];
	struct image_job_options extract = {
		.name = UNPACK_JOB_EXTRACT,
		.request = { .limits = limits, .first_id = import->store->unpack_id },
		.fds = { import->staging_fd, far_fd },
		.fd_count = 2,
		.on_exit = on_extracted,
		.context = import,
	};

	import->writable = event_new(jobs->base, import->input_fd, EV_WRITE, on_writable, import);
	if (!import->writable)
		return error_set(err, ERROR_UNAVAILABLE, "cannot watch the archive's socket");
	import->job = image_job_start(jobs, &extract, err);
	return import->job ? 0 : -1;
}

struct image_import *image_import_begin(struct image_store *store,
					const struct image_import_options *options,
					struct error *err)
{
	struct image_import *import = malloc(sizeof(*import));
	const char *expected = options->expected_digest;

	if (!import) {
		error_sys(err, "cannot begin the import");
		return NULL;
	}
	*import = (struct image_import){
		.store = store, .options = *options, .staging_fd = -1, .input_fd = -1
	};
	if ((expected && digest_parse(expected, import->expected, err) < 0) ||
	    !(import->hash = digest_begin(err)) || make_staging(import, err) < 0 ||
	    start_extract(import, err) < 0) {
		image_import_cancel(import);
		return NULL;
	}
	return import;
}

/* The job's exit reports `err`, since no hook may run from inside a call. */
static void stop_extract(struct image_import *import, const struct error *err)
{
	fail(import, err);
	image_job_kill(import->job);
	close_input(import);
}

size_t image_import_write(struct image_import *import, const void *data, size_t length)
{
	struct error err;

	if (import->input_fd < 0)
		return 0;

	ssize_t n = send(import->input_fd, data, length < CHUNK_SIZE ? length : CHUNK_SIZE,
			 MSG_DONTWAIT | MSG_NOSIGNAL);
	if (n < 0 && (errno == EPIPE || errno == ECONNRESET)) {
		close_input(import); /* the parser has given up, and will say why */
		return 0;
	}

	size_t taken = n < 0 ? 0 : n;
	if ((n < 0 && errno != EAGAIN) ||
	    (taken < length && event_add(import->writable, NULL) < 0)) {
		error_sys(&err, "cannot pass the archive to session-unpack");
		stop_extract(import, &err);
		return 0;
	}
	digest_add(import->hash, data, taken);
	return taken;
}

static int check_digest(struct image_import *import, struct error *err)
{
	if (digest_end(import->hash, import->digest, err) < 0)
		return -1;
	if (!*import->expected || strcmp(import->expected, import->digest) == 0)
		return 0;
	error_set(err, ERROR_INVALID, "the archive's digest is %s, not the expected %s",
		  import->digest, import->expected);
	return error_remedy(err,
			    "download it again; the digest is of the file as it is, compressed");
}

void image_import_finish(struct image_import *import)
{
	struct error err;

	if (import->input_fd >= 0 && check_digest(import, &err) < 0)
		stop_extract(import, &err);
	close_input(import);
}
