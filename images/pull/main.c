/* session-pull: fetches one image from a registry, confined. See protocol.h. */
#include <curl/curl.h>
#include <signal.h>
#include <time.h>

#include "images/pull/confinement.h"
#include "images/pull/control.h"
#include "images/pull/image.h"
#include "images/pull/trust.h"
#include "runtime/confine/host_route.h"

/* All that needs a file of the host, or a system call which confinement takes away. */
static int prepare(struct pull_request *request, struct error *err)
{
	AUTO_CLOSE int request_fd = PULL_REQUEST_FD;

	signal(SIGPIPE, SIG_IGN);
	tzset();
	json_object_seed(0);
	if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		return error_set(err, ERROR_INTERNAL, "cannot start libcurl");
	return pull_request_read(request_fd, request, err) < 0 ? -1 : host_route_open(err);
}

static int run(struct error *err)
{
	static struct pull_request request;

	if (prepare(&request, err) < 0)
		return -1;

	AUTO_FREE char *authorities = trust_gather(&request, err);
	if (!authorities || confinement_enter(request.id, authorities, err) < 0)
		return -1;
	return image_fetch(&request, err);
}

int main(int argc, char **argv)
{
	static struct error err;

	if (argc > 1 || lseek(PULL_REQUEST_FD, 0, SEEK_CUR) < 0) {
		fputs("session-pull is started by sessiond; use `sessionctl image pull`\n", stderr);
		return 2;
	}

	int result = run(&err);
	control_report_end(result < 0 ? &err : NULL);

	/* Exit handlers, a sanitizer's among them, need system calls that are gone. */
	_exit(result < 0);
}
