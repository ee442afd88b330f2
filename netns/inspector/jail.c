/*
 * A session or a server that took the inspector over would have that tenant's inspected traffic and
 * the secrets that it has been sent. It could not open a file or a socket, start a program, map new
 * code, or signal or trace a process.
 */
#include "netns/inspector/jail.h"

#include <fcntl.h>

#include "runtime/confine/helper.h"
#include "runtime/confine/sealed.h"

static const struct syscall_rule rules[] = {
	ALLOW_MAPPING_DATA,
	{ "fcntl", 0, { ARGUMENT_IS(1, F_GETFL) } },
	{ "fcntl", 0, { ARGUMENT_IS(1, F_SETFL) } },
};

static const struct syscall_policy policy = {
	.allowed = HELPER_TLS_CALLS
	"read write close shutdown recvfrom recvmsg sendmsg epoll_ctl epoll_wait "
	"epoll_pwait epoll_pwait2",
	.rules = rules,
	.rule_count = COUNT_OF(rules),
};

int inspector_jail_enter(uid_t id, struct error *err)
{
	return sealed_enter(id, &policy, err);
}
