/*
 * A server that took the process over could reach what the session can. It could not reach a file
 * or a unix socket, start a program, map new code, or signal or trace a process.
 */
#include "runtime/manager/fetch/confinement.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "netns/network.h"
#include "runtime/base/units.h"
#include "runtime/confine/capabilities.h"
#include "runtime/confine/helper.h"
#include "runtime/confine/small_root.h"
#include "runtime/confine/syscall_filter.h"

static const struct helper_limits limits = { .files = 32, .memory = 512 * MIB, .cpu_s = 10 };

static const struct syscall_rule rules[] = {
	ALLOW_TCP_AND_UDP(AF_INET),
	ALLOW_TCP_AND_UDP(AF_INET6),
	{ "socketpair", 0, { ARGUMENT_IS(0, AF_UNIX), SOCKET_TYPE_IS(SOCK_STREAM) } },
	{ "clone", 0, { { 0, CLONE_THREAD, CLONE_THREAD } } }, /* libcurl resolves in a thread */
	ALLOW_OPENING_TO_READ,
	ALLOW_MAPPING_DATA,
	{ "fcntl", 0, { ARGUMENT_IS(1, F_GETFL) } },
	{ "fcntl", 0, { ARGUMENT_IS(1, F_SETFL) } },
	{ "fcntl", 0, { ARGUMENT_IS(1, F_SETFD) } },
	{ "ioctl", 0, { ARGUMENT_IS(1, FIONREAD) } },
};

static const struct syscall_policy policy = {
	.allowed = HELPER_TLS_CALLS
	"read write writev lseek close fstat newfstatat statx pipe2 eventfd2 connect "
	"shutdown getsockname getpeername getsockopt setsockopt recvfrom recvmsg "
	"sendto sendmsg sendmmsg poll ppoll uname sysinfo set_robust_list rseq "
	"sched_getaffinity sched_yield rt_sigaction",
	.rules = rules,
	.rule_count = COUNT_OF(rules),
};

static const struct small_root_file files[] = {
	{ "/etc/hosts", "127.0.0.1 localhost\n::1 localhost\n" },
	{ "/etc/resolv.conf", "nameserver " NETWORK_GATEWAY_ADDRESS "\nsearch .\n" },
	{ "/etc/nsswitch.conf", "hosts: files dns\n" },
};

int confinement_enter(int session_fd, uid_t id, struct error *err)
{
	if (setns(session_fd, CLONE_NEWNET) < 0)
		return error_sys(err, "cannot enter the session's network");
	close(session_fd);
	if (small_root_enter(files, COUNT_OF(files), err) < 0 ||
	    helper_give_up_resources(limits, err) < 0 || capabilities_become_user(id, err) < 0 ||
	    helper_tie_to_manager(err) < 0)
		return -1;
	return syscall_filter_enter(&policy, 1, err);
}
