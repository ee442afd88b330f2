/* Shutting the local manager down, and seeing it go. */
#include "cli/local_manager.h"

#include <poll.h>
#include <sys/syscall.h>

#include "cli/client/client.h"
#include "cli/client/transport.h"
#include "runtime/base/clock.h"

#define EXIT_WAIT_MS 60000
#define REAP_WAIT_MS 100
#define RETRY_MS 2

/* Returns a pidfd, or -1 if no manager answers or it is in another pid namespace. */
static int watch_manager(const char *root, bool *answers, struct error *err)
{
	CLEANUP(transport_close) struct transport transport;

	*answers = transport_open(&transport, root, err) == 0;
	return *answers ? syscall(SYS_pidfd_open, transport_peer_pid(&transport), 0) : -1;
}

static bool await_exit(int pidfd)
{
	if (poll(&(struct pollfd){ .fd = pidfd, .events = POLLIN }, 1, EXIT_WAIT_MS) <= 0)
		return false;

	/* Its pid lingers until whoever adopted it reaps it, which in a container may be never. */
	for (int64_t end = clock_monotonic_ms() + REAP_WAIT_MS; clock_monotonic_ms() < end;) {
		if (syscall(SYS_pidfd_send_signal, pidfd, 0, NULL, 0) < 0)
			break;
		poll(NULL, 0, RETRY_MS);
	}
	return true;
}

/* For a manager whose process we cannot see. */
static bool await_silence(const char *root)
{
	for (int64_t end = clock_monotonic_ms() + EXIT_WAIT_MS; clock_monotonic_ms() < end;) {
		CLEANUP(transport_close) struct transport transport;
		struct error ignored;

		if (transport_open(&transport, root, &ignored) < 0)
			return true;
		poll(NULL, 0, RETRY_MS);
	}
	return false;
}

json_t *local_manager_stop(const char *root, struct error *err)
{
	bool answers;
	AUTO_CLOSE int pidfd = watch_manager(root, &answers, err);
	struct url url;

	if (!answers && transport_is_absent(err)) {
		if (!local_manager_left_remains(root))
			return json_pack("{si}", "destroyed", 0);
		if (local_manager_start(root, err) < 0)
			return NULL;
		pidfd = watch_manager(root, &answers, err);
	}
	if (!answers)
		return NULL;

	AUTO_JSON json_t *body = json_object();
	AUTO_JSON json_t *result = client_call(&(struct client){ .root = root }, "POST",
					       url_init(&url, "/v1/shutdown", NULL), body, err);

	/* Another caller may have stopped it first; what counts is that it goes. */
	if (!result && (transport_is_absent(err) || err->code == ERROR_UNAVAILABLE))
		result = json_pack("{si}", "destroyed", 0);
	if (!result)
		return NULL;
	if (pidfd >= 0 ? await_exit(pidfd) : await_silence(root))
		return take_ptr(&result);
	error_set(err, ERROR_INTERNAL, "the manager has not exited after %d s",
		  EXIT_WAIT_MS / 1000);
	error_remedy(err, "see %s/sessiond.log", root);
	return NULL;
}
