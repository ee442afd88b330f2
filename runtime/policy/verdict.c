/* Refusals' reasons are also how suggestion.c tells them apart. */
#include "runtime/policy/allowlist.h"

#define UNLISTED "not on this session's allow list"

const char *verdict_reason(enum verdict verdict)
{
	static const char *const reasons[] = {
		[VERDICT_ALLOWED] = "on this session's allow list",
		[VERDICT_UNLISTED] = UNLISTED,
		[VERDICT_UNLISTED_PORT] = UNLISTED " for this port",
		[VERDICT_DENIED] = "on this session's deny list",
		[VERDICT_SPECIAL_ADDRESS] =
			"a private or special address needs its own allow entry",
		[VERDICT_OUT_OF_BOUNDS] = "a private or special address needs the operator's grant",
		[VERDICT_INSPECTED_UDP] = "requests to this host are checked, and UDP cannot be",
		[VERDICT_NOT_APPROVED] = UNLISTED ", and the request was denied",
		[VERDICT_NOT_DECIDED] = UNLISTED ", and nobody approved it in time",
		[VERDICT_TOO_MANY_REQUESTS] = UNLISTED ", and it has made too many requests",
		[VERDICT_EGRESS_SPENT] = "this session's egress budget is spent",
	};

	return reasons[verdict];
}
