/* session-unpack: the store's disk-sized jobs, one process each. See protocol.h. */
#include <stdbool.h>
#include <string.h>

#include "images/digest.h"
#include "images/plan.h"
#include "images/unpack/erase.h"
#include "images/unpack/extract.h"
#include "images/unpack/jail.h"
#include "images/unpack/oci_archive.h"
#include "images/unpack/protocol.h"
#include "images/unpack/share.h"
#include "images/unpack/skeleton.h"
#include "runtime/base/message.h"

typedef int job_function(const struct unpack_request *request, struct unpack_report *report,
			 struct error *err);

/* OpenSSL and jansson set themselves up on first use, with calls that the jail refuses. */
static int confine(const struct unpack_request *request, struct jail_options options,
		   struct error *err)
{
	char unused[IMAGE_DIGEST_SIZE];

	json_object_seed(0);
	options.first_id = request->first_id;
	return digest_of("", 0, unused, err) < 0 ? -1 : jail_enter(&options, err);
}

#define IN_DIRECTORY(...) ((struct jail_options){ .directory_fd = UNPACK_FD_FIRST, __VA_ARGS__ })

static int run_extract(const struct unpack_request *request, struct unpack_report *report,
		       struct error *err)
{
	if (confine(request, IN_DIRECTORY(), err) < 0)
		return -1;
	return extract_archive(UNPACK_FD_SECOND, UNPACK_FD_THIRD, request, report, err);
}

static int run_apply(const struct unpack_request *request, struct unpack_report *report,
		     struct error *err)
{
	if (confine(request, IN_DIRECTORY(), err) < 0)
		return -1;
	return extract_image(UNPACK_FD_SECOND, request, report, err);
}

static int run_stack(const struct unpack_request *request, struct unpack_report *report,
		     struct error *err)
{
	if (confine(request, IN_DIRECTORY(), err) < 0)
		return -1;
	return extract_layer(UNPACK_FD_SECOND, request, report, err);
}

static int run_skeleton(const struct unpack_request *request, struct unpack_report *report,
			struct error *err)
{
	if (confine(request, IN_DIRECTORY(.makes_stubs = true), err) < 0)
		return -1;
	return skeleton_make(request, err);
}

static int run_share(const struct unpack_request *request, struct unpack_report *report,
		     struct error *err)
{
	if (confine(request, IN_DIRECTORY(), err) < 0)
		return -1;
	return share_files(request, report, err);
}

static int run_export(const struct unpack_request *request, struct unpack_report *report,
		      struct error *err)
{
	int trees[OCI_ARCHIVE_MAX_TREES] = { UNPACK_FD_THIRD, UNPACK_FD_FOURTH };
	struct jail_options jail = { .directory_fd = -1,
				     .view_fds = trees,
				     .view_count = request->with_scratch ? 2 : 1 };

	if (confine(request, jail, err) < 0)
		return -1;

	AUTO_JSON json_t *images = plan_read(UNPACK_FD_SECOND, err);
	if (!images)
		return -1;
	return oci_archive_write(UNPACK_FD_FIRST, json_array_get(images, 0), trees, jail.view_count,
				 err);
}

static int run_sync(const struct unpack_request *request, struct unpack_report *report,
		    struct error *err)
{
	if (*request->name && erase_at(UNPACK_FD_FIRST, request->name) < 0)
		return error_sys(err, "cannot delete the unpacked archive");
	if (syncfs(UNPACK_FD_FIRST) < 0)
		return error_sys(err, "cannot write the image to disk");
	return 0;
}

static int run_erase(const struct unpack_request *request, struct unpack_report *report,
		     struct error *err)
{
	if (fsync(UNPACK_FD_SECOND) < 0)
		return error_sys(err, "cannot write the list of images to disk");
	if (erase_at(UNPACK_FD_FIRST, request->name) < 0)
		return error_sys(err, "cannot delete %s from the image store", request->name);
	return 0;
}

static job_function *find_job(const char *name)
{
	static const struct {
		const char *name;
		job_function *run;
	} jobs[] = {
		{ UNPACK_JOB_EXTRACT, run_extract }, { UNPACK_JOB_APPLY, run_apply },
		{ UNPACK_JOB_STACK, run_stack },     { UNPACK_JOB_SKELETON, run_skeleton },
		{ UNPACK_JOB_SHARE, run_share },     { UNPACK_JOB_EXPORT, run_export },
		{ UNPACK_JOB_SYNC, run_sync },       { UNPACK_JOB_ERASE, run_erase },
	};

	for (size_t i = 0; i < COUNT_OF(jobs); i++)
		if (strcmp(jobs[i].name, name) == 0)
			return jobs[i].run;
	return NULL;
}

static int receive_request(struct unpack_request *request, struct error *err)
{
	struct message message = { .payload = request, .length = sizeof(*request) };

	if (message_receive(UNPACK_FD_CONTROL, &message, 0) > 0 &&
	    message.version == UNPACK_PROTOCOL_VERSION && message.type == UNPACK_REQUEST &&
	    message.length == sizeof(*request))
		return 0;
	error_set(err, ERROR_INTERNAL, "session-unpack and sessiond are of different versions");
	return error_remedy(err, "restart the manager");
}

int main(int argc, char **argv)
{
	static struct unpack_report report;
	static struct error err;
	struct unpack_request request;
	job_function *run = argc == 2 ? find_job(argv[1]) : NULL;

	if (!run) {
		fputs("session-unpack is started by sessiond; use `sessionctl image import`\n",
		      stderr);
		return 2;
	}

	bool failed = receive_request(&request, &err) < 0 || run(&request, &report, &err) < 0;
	struct message reply = {
		.version = UNPACK_PROTOCOL_VERSION,
		.type = failed ? UNPACK_FAILED : UNPACK_DONE,
		.payload = failed ? (void *)&err : &report,
		.length = failed ? sizeof(err) : sizeof(report),
	};

	/* Exit handlers expect a process that is not confined. */
	_exit(message_send(UNPACK_FD_CONTROL, &reply, 0) < 0 || failed);
}
