/* session-gateway: the one process that reads what sessions send. See docs/network.md. */
#include <signal.h>
#include <time.h>

#include "netns/gateway/confinement.h"
#include "netns/gateway/control.h"
#include "netns/gateway/flow.h"
#include "netns/gateway/lookup.h"
#include "netns/gateway/name_check.h"
#include "netns/gateway/pump.h"
#include "runtime/confine/helper.h"
#include "runtime/confine/host_route.h"

#define RESERVED_FDS 96

/* The client's socket, the server's, and one for a lookup. */
#define FDS_PER_CONNECTION 3

/* Returns how many connections the descriptors are enough for. */
static ssize_t claim_descriptors(struct error *err)
{
	rlim_t count = 0;

	if (helper_claim_descriptors(&count, err) < 0)
		return -1;
	if (count <= RESERVED_FDS)
		return error_set(err, ERROR_INTERNAL, "the limit on open files is too low");
	return (count - RESERVED_FDS) / FDS_PER_CONNECTION;
}

/* All that needs a system call which confinement takes away. */
static int prepare(struct error *err)
{
	signal(SIGPIPE, SIG_IGN);
	tzset();
	json_object_seed(0);
	if (host_route_open(err) < 0 || flow_prepare(err) < 0 || lookup_prepare(err) < 0)
		return -1;
	return name_check_prepare(err);
}

static int run(uid_t id, struct error *err)
{
	static struct control control;
	ssize_t max_connections = claim_descriptors(err);

	if (max_connections < 0 || prepare(err) < 0)
		return -1;

	struct event_base *base = event_base_new();
	if (!base)
		return error_sys(err, "cannot start the event loop");
	if (control_start(&control, base, max_connections, err) < 0 ||
	    confinement_become_user(id, err) < 0 || pump_start_all(base, err) < 0 ||
	    confinement_filter_calls(err) < 0)
		return -1;
	if (event_base_dispatch(base) < 0)
		return error_sys(err, "the event loop failed");
	return 0;
}

int main(int argc, char **argv)
{
	helper_main(argc, argv, run);
}
