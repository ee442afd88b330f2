#include "runtime/api/gateway_wait.h"

#include "runtime/manager/session_hosts.h"

/* It outlives a call whose client goes away, since the wait cannot be called off. */
struct gateway_wait {
	struct call *call; /* NULL once that has ended */
	void (*then)(struct call *call);
};

static void on_settled(void *context)
{
	AUTO_FREE struct gateway_wait *wait = context;

	if (!wait->call)
		return;
	wait->call->gateway_wait = NULL;
	wait->then(wait->call);
}

int gateway_wait_begin(struct call *call, void (*then)(struct call *call), struct error *err)
{
	AUTO_FREE struct gateway_wait *wait = malloc(sizeof(*wait));

	if (!wait || session_hosts_settle(call->manager, on_settled, wait) < 0)
		return error_set(err, ERROR_UNAVAILABLE,
				 "the change is made, but may not be in force yet");
	*wait = (struct gateway_wait){ call, then };
	call->gateway_wait = take_ptr(&wait);
	return 0;
}

void gateway_wait_abandon(struct call *call)
{
	if (call->gateway_wait)
		call->gateway_wait->call = NULL;
}
