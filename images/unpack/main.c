/* session-unpack: the store's disk-sized jobs, one process each. See protocol.h. */
#include <stdbool.h>
#include <string.h>

#include "images/unpack/erase.h"
#include "images/unpack/extract.h"
#include "images/unpack/jail.h"
#include "images/unpack/protocol.h"
#include "runtime/base/message.h"

typedef int job_function(const struct unpack_request *request, struct unpack_report *report,
			 struct error *err);

static int run_extract(const struct unpack_request *request, struct unpack_report *report,
		       struct error *err)
{
	if (jail_enter(UNPACK_FD_DIRECTORY, request->first_id, err) < 0)
		return -1;

	/*
	 * The tree is one level below the jail's root, so that the C library never takes a file
	 * from the archive for its own configuration or modules.
	 */
	return extract_archive(UNPACK_FD_SECOND, "/" UNPACK_TREE, &request->limits, report, err);
}

static int run_sync(const struct unpack_request *request, struct unpack_report *report,
		    struct error *err)
{
	if (syncfs(UNPACK_FD_DIRECTORY) < 0)
		return error_sys(err, "cannot write the image to disk");
	return 0;
}

static int run_erase(const struct unpack_request *request, struct unpack_report *report,
		     struct error *err)
{
	if (fsync(UNPACK_FD_SECOND) < 0)
		return error_sys(err, "cannot write the list of images to disk");
	if (erase_at(UNPACK_FD_DIRECTORY, request->name) < 0)
		return error_sys(err, "cannot delete %s from the image store", request->name);
	return 0;
}

static job_function *find_job(const char *name)
{
	static const struct {
		const char *name;
		job_function *run;
	} jobs[] = {
		{ UNPACK_JOB_EXTRACT, run_extract },
		{ UNPACK_JOB_SYNC, run_sync },
		{ UNPACK_JOB_ERASE, run_erase },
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
