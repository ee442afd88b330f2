/*
 * A registry that took the process over could open TCP and UDP sockets on the host's network. It
 * could not reach a file or a unix socket of the host, start a program, map new code, or signal or
 * trace a process.
 */
#include "images/pull/confinement.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "runtime/base/file.h"
#include "runtime/base/units.h"
#include "runtime/confine/capabilities.h"
#include "runtime/confine/helper.h"
#include "runtime/confine/small_root.h"
#include "runtime/confine/syscall_filter.h"

#define MAX_COPIED (64 * MIB)

static const struct helper_limits limits = { .files = 64, .memory = 512 * MIB };

static const struct syscall_rule rules[] = {
	ALLOW_TCP_AND_UDP(AF_INET),
	ALLOW_TCP_AND_UDP(AF_INET6),
	ALLOW_OPENING_TO_READ,
	ALLOW_MAPPING_DATA,
	{ "fcntl", 0, { ARGUMENT_IS(1, F_GETFL) } },
	{ "fcntl", 0, { ARGUMENT_IS(1, F_SETFL) } },
	{ "ioctl", 0, { ARGUMENT_IS(1, FIONREAD) } },
};

static const struct syscall_policy policy = {
	.allowed = HELPER_TLS_CALLS
	"read write writev lseek close fstat newfstatat statx connect shutdown "
	"getsockname getpeername getsockopt setsockopt recvfrom recvmsg sendto "
	"sendmsg sendmmsg poll ppoll uname sysinfo",
	.rules = rules,
	.rule_count = COUNT_OF(rules),
};

/* `more` goes at its end. */
static char *read_with(const char *path, const char *more, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool is_absent = fd < 0 && errno == ENOENT;
	size_t length;
	AUTO_FREE char *text = fd < 0 ? NULL : file_slurp(fd, MAX_COPIED, &length);
	char *both;

	if ((text || is_absent) && asprintf(&both, "%s\n%s", text ? text : "", more) >= 0)
		return both;
	error_sys(err, "cannot read %s", path);
	return NULL;
}

/* The last `search` wins: with none, a name that the policy allowed cannot become another. */
static int enter_own_root(const char *authorities, struct error *err)
{
	AUTO_FREE char *hosts = read_with("/etc/hosts", "", err);
	AUTO_FREE char *resolver = hosts ? read_with("/etc/resolv.conf", "search .\n", err) : NULL;
	const struct small_root_file files[] = {
		{ "/etc/hosts", hosts },
		{ "/etc/resolv.conf", resolver },
		{ "/etc/host.conf", "multi on\n" },
		{ "/etc/nsswitch.conf", "hosts: files dns\n" },
		{ CONFINED_AUTHORITIES, authorities },
	};

	return resolver ? small_root_enter(files, COUNT_OF(files), err) : -1;
}

int confinement_enter(uid_t id, const char *authorities, struct error *err)
{
	if (enter_own_root(authorities, err) < 0 || helper_give_up_resources(limits, err) < 0 ||
	    capabilities_become_user(id, err) < 0 || helper_tie_to_manager(err) < 0)
		return -1;
	return syscall_filter_enter(&policy, 1, err);
}
