/*
 * A peer that took the front over would have the TLS key, the traffic and the tokens in it. It
 * could not open a file or a socket, start a program, map new code, or signal or trace a process.
 */
#include "runtime/api/front/confinement.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "runtime/confine/helper.h"
#include "runtime/confine/sealed.h"

static const struct syscall_rule rules[] = {
	ALLOW_MAPPING_DATA,
	/* With this flag, a send on the listener would be a connect. */
	{ "sendmsg", 0, { { 2, MSG_FASTOPEN, 0 } } },
	{ "ioctl", 0, { ARGUMENT_IS(1, SIOCOUTQ) } },
};

static const struct syscall_policy policy = {
	.allowed = HELPER_TLS_CALLS
	"read write lseek close accept4 shutdown getsockopt recvmsg poll ppoll "
	"epoll_ctl epoll_wait epoll_pwait epoll_pwait2",
	.rules = rules,
	.rule_count = COUNT_OF(rules),
};

int confinement_enter(uid_t id, struct error *err)
{
	return sealed_enter(id, &policy, err);
}
