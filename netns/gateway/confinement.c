/*
 * A session that took the gateway over could open TCP and UDP sockets on the host's network, and
 * read files that anyone may read. It could not write a file, start a program, map new code, signal
 * or trace a process, reach a named unix socket or change the ruleset.
 */
#include "netns/gateway/confinement.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "runtime/confine/capabilities.h"
#include "runtime/confine/helper.h"
#include "runtime/confine/privilege.h"
#include "runtime/confine/small_root.h"
#include "runtime/confine/syscall_filter.h"

static const struct syscall_rule rules[] = {
	ALLOW_TCP_AND_UDP(AF_INET),
	ALLOW_TCP_AND_UDP(AF_INET6),
	/* A pair of streams, unlike one of datagram sockets, can never address another socket. */
	{ "socketpair",
	  0,
	  { ARGUMENT_IS(0, AF_UNIX), ARGUMENT_IS(1, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC) } },
	/* For resolv.conf and hosts, which can be replaced at any time. */
	ALLOW_OPENING_TO_READ,
	ALLOW_MAPPING_DATA,
	{ "fcntl", 0, { ARGUMENT_IS(1, F_GETFL) } },
	{ "fcntl", 0, { ARGUMENT_IS(1, F_SETFL) } },
	{ "fcntl", 0, { ARGUMENT_IS(1, F_SETFD) } },
	{ "ioctl", 0, { ARGUMENT_IS(1, FIONREAD) } },
};

static const struct syscall_policy policy = {
	.allowed = HELPER_TLS_CALLS
	"read readv write writev splice lseek close fstat newfstatat statx accept4 "
	"connect shutdown getsockname getsockopt setsockopt recvfrom recvmsg sendto "
	"sendmsg epoll_ctl epoll_wait epoll_pwait epoll_pwait2 poll ppoll uname",
	.rules = rules,
	.rule_count = COUNT_OF(rules),
};

int confinement_become_user(uid_t id, struct error *err)
{
	if (chdir("/") < 0)
		return error_sys(err, "cannot leave the working directory");
	if (privilege_held()->single_id && small_root_enter_for_resolver(err) < 0)
		return -1;
	if (capabilities_become_user(id, err) < 0)
		return -1;
	return helper_tie_to_manager(err);
}

int confinement_filter_calls(struct error *err)
{
	return syscall_filter_enter(&policy, 1, err);
}
