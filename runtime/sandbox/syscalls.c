/*
 * Left out on purpose: bpf, perf_event_open, userfaultfd, io_uring, AIO, the keyring, modules,
 * kexec, file handles, fanotify, clock setting and port I/O. clone3 is left out because its flags
 * are behind a pointer; the C library then falls back on clone.
 */
#include "runtime/sandbox/syscalls.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define NAMESPACES                                                                                 \
	(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | \
	 CLONE_NEWCGROUP)

static const char ordinary_calls[] =
	/* files */
	"access chdir chown close close_range copy_file_range dup dup2 dup3 faccessat faccessat2 "
	"fadvise64 fallocate fchdir fchown fchownat fcntl fdatasync fgetxattr flistxattr flock "
	"fremovexattr fsetxattr fstat fstatfs fsync ftruncate futimesat getcwd getdents getdents64 "
	"getxattr ioctl lchown lgetxattr link linkat listxattr llistxattr lremovexattr lseek "
	"lsetxattr lstat memfd_create mkdir mkdirat newfstatat pipe pipe2 pread64 preadv preadv2 "
	"pwrite64 pwritev pwritev2 read readahead readlink readlinkat readv removexattr rename "
	"renameat renameat2 rmdir sendfile setxattr splice stat statfs statx symlink symlinkat "
	"sync sync_file_range syncfs tee truncate umask unlink unlinkat utime utimensat utimes "
	"write writev "
	/* waiting */
	"epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2 epoll_wait eventfd eventfd2 "
	"futex futex_waitv inotify_add_watch inotify_init inotify_init1 inotify_rm_watch "
	"pause poll ppoll pselect6 select signalfd signalfd4 "
	/* memory */
	"brk get_mempolicy madvise mbind membarrier mincore mlock mlock2 mlockall mmap mprotect "
	"mremap msync munlock munlockall munmap pkey_alloc pkey_free pkey_mprotect set_mempolicy "
	/* processes; tracing reaches only the session's own */
	"arch_prctl capget capset execve execveat exit exit_group fork get_robust_list getcpu "
	"getpgid getpgrp getpid getppid getpriority getrlimit getrusage getsid gettid ioprio_get "
	"ioprio_set pidfd_open prctl prlimit64 process_vm_readv process_vm_writev ptrace rseq "
	"sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getattr "
	"sched_getparam sched_getscheduler sched_rr_get_interval sched_setaffinity sched_setattr "
	"sched_setparam sched_setscheduler sched_yield set_robust_list set_tid_address setpgid "
	"setpriority setrlimit setsid vfork wait4 waitid "
	/* confining oneself further */
	"landlock_add_rule landlock_create_ruleset landlock_restrict_self seccomp "
	/* users */
	"getegid geteuid getgid getgroups getresgid getresuid getuid setfsgid setfsuid setgid "
	"setgroups setregid setresgid setresuid setreuid setuid "
	/* signals */
	"kill pidfd_send_signal restart_syscall rt_sigaction rt_sigpending rt_sigprocmask "
	"rt_sigqueueinfo rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_tgsigqueueinfo sigaltstack "
	"tgkill tkill "
	/* time and facts */
	"alarm clock_getres clock_gettime clock_nanosleep getitimer getrandom gettimeofday "
	"nanosleep setitimer sysinfo time timer_create timer_delete timer_getoverrun timer_gettime "
	"timer_settime timerfd_create timerfd_gettime timerfd_settime times uname "
	/* sockets */
	"accept accept4 bind connect getpeername getsockname getsockopt listen recvfrom recvmmsg "
	"recvmsg sendmmsg sendmsg sendto setsockopt shutdown "
	/* System V and POSIX IPC */
	"mq_getsetattr mq_notify mq_open mq_timedreceive mq_timedsend mq_unlink msgctl msgget "
	"msgrcv msgsnd semctl semget semop semtimedop shmat shmctl shmdt shmget";

/* clang-format off */
#define ALLOW_IF(call, argument, value) { call, 0, { ARGUMENT_IS(argument, value) } }
#define ALLOW_WITHOUT(call, argument, bits) { call, 0, { { argument, bits, 0 } } }
#define REFUSE_WITH(call, argument, bit) { call, EPERM, { { argument, bit, bit } } }
#define REFUSE(call) { .name = (call), .errnum = EPERM }
/* clang-format on */

static const struct syscall_rule ordinary_rules[] = {
	ALLOW_WITHOUT("clone", 0, NAMESPACES),
	ALLOW_WITHOUT("unshare", 0, NAMESPACES | CLONE_NEWTIME),

	ALLOW_IF("socket", 0, AF_UNIX),
	ALLOW_IF("socketpair", 0, AF_UNIX),
	ALLOW_TCP_AND_UDP(AF_INET),
	ALLOW_TCP_AND_UDP(AF_INET6),
	{ "socket", 0, { ARGUMENT_IS(0, AF_NETLINK), ARGUMENT_IS(2, NETLINK_ROUTE) } },

	/* A query, plain Linux, and no address randomization, which debuggers ask for. */
	ALLOW_IF("personality", 0, 0xffffffff),
	ALLOW_IF("personality", 0, 0),
	ALLOW_IF("personality", 0, 0x40000),

	/* Programs cope with these answers, and print them readably. */
	REFUSE_WITH("clone", 0, CLONE_NEWUSER),
	REFUSE_WITH("unshare", 0, CLONE_NEWUSER),
	REFUSE("chroot"),
	REFUSE("mount"),
	REFUSE("pivot_root"),
	REFUSE("sethostname"),
	REFUSE("setns"),
	REFUSE("umount2"),
	{ "socket", EAFNOSUPPORT, { ARGUMENT_IS(0, AF_PACKET) } },
	{ "socket", EAFNOSUPPORT, { ARGUMENT_IS(0, AF_VSOCK) } },

	/* ping and traceroute, whose refusal the packet filter would give anyway. */
	{ "socket", EPERM, { ARGUMENT_IS(0, AF_INET), SOCKET_TYPE_IS(SOCK_RAW) } },
	{ "socket", EPERM, { ARGUMENT_IS(0, AF_INET6), SOCKET_TYPE_IS(SOCK_RAW) } },
	{ "socket",
	  EPERM,
	  { ARGUMENT_IS(0, AF_INET), SOCKET_TYPE_IS(SOCK_DGRAM), ARGUMENT_IS(2, IPPROTO_ICMP) } },

	/* libaudit, in useradd and su, gives up on any other error. */
	{ "socket",
	  EPROTONOSUPPORT,
	  { ARGUMENT_IS(0, AF_NETLINK), ARGUMENT_IS(2, NETLINK_AUDIT) } },
};

#define INIT_PID 1

static const struct syscall_rule exceptions[] = {
	/* Init has the ids of the session's root, and must still obey the manager, and promptly. */
	{ "prlimit64", EPERM, { ARGUMENT_IS(0, INIT_PID) } },
	{ "sched_setaffinity", EPERM, { ARGUMENT_IS(0, INIT_PID) } },
	{ "sched_setattr", EPERM, { ARGUMENT_IS(0, INIT_PID) } },
	{ "sched_setscheduler", EPERM, { ARGUMENT_IS(0, INIT_PID) } },
	{ "setpriority", EPERM, { ARGUMENT_IS(1, INIT_PID) } },
	{ "setpriority", EPERM, { ARGUMENT_IS(0, PRIO_USER) } },

	/* Line disciplines are modules too, which the kernel loads for any holder of a terminal. */
	{ "ioctl", EPERM, { ARGUMENT_IS(1, TIOCSETD) } },
};

/*
 * The core limit stays as process_limits.c sets it. ssh-agent, gpg and others stop if they cannot
 * lower it, and what they want holds already. A call that also asks for the old one is refused.
 */
static const struct syscall_rule core_limit_rules[] = {
	{ "setrlimit", SYSCALL_IGNORED, { ARGUMENT_IS(0, RLIMIT_CORE) } },
	{ "prlimit64", SYSCALL_IGNORED, { ARGUMENT_IS(1, RLIMIT_CORE), ARGUMENT_IS_NULL(3) } },
};

static const struct syscall_rule core_limit_refusals[] = {
	{ "prlimit64", EPERM, { ARGUMENT_IS(1, RLIMIT_CORE), ARGUMENT_IS_SET(2) } },
};

static const char mode_calls[] = "chmod creat fchmod fchmodat mknod mknodat open openat openat2";

#define PLAIN_MODE(call, argument)                                                                 \
	ALLOW_WITHOUT(call, argument, S_ISUID | S_ISGID), REFUSE_WITH(call, argument, S_ISUID),    \
		REFUSE_WITH(call, argument, S_ISGID)

/* The mode of an open that creates nothing may be any leftover value. */
#define PLAIN_OPEN(call, flags)                                                                    \
	ALLOW_WITHOUT(call, flags, O_CREAT | (O_TMPFILE & ~O_DIRECTORY)),                          \
		ALLOW_WITHOUT(call, (flags) + 1, S_ISUID | S_ISGID)

/* openat2 is missing here: its mode is behind a pointer. */
static const struct syscall_rule plain_mode_rules[] = {
	PLAIN_MODE("chmod", 1),    PLAIN_MODE("creat", 1),  PLAIN_MODE("fchmod", 1),
	PLAIN_MODE("fchmodat", 2), PLAIN_MODE("mknod", 1),  PLAIN_MODE("mknodat", 2),
	PLAIN_OPEN("open", 1),     PLAIN_OPEN("openat", 2),
};

int syscalls_compile(bool forbid_setuid, struct sock_fprog *out, struct error *err)
{
	const struct syscall_policy any_mode = { .allowed = mode_calls };
	const struct syscall_policy plain_mode = { .rules = plain_mode_rules,
						   .rule_count = COUNT_OF(plain_mode_rules) };
	const struct syscall_policy policies[] = {
		{ ordinary_calls, ordinary_rules, COUNT_OF(ordinary_rules), .kill = false },
		forbid_setuid ? plain_mode : any_mode,
	};

	/* These overlap, and the last to be added is asked first. */
	if (syscall_filter_compile(policies, COUNT_OF(policies), out, err) < 0 ||
	    syscall_filter_except(out, core_limit_refusals, COUNT_OF(core_limit_refusals), err) <
		    0 ||
	    syscall_filter_except(out, core_limit_rules, COUNT_OF(core_limit_rules), err) < 0)
		return -1;
	return syscall_filter_except(out, exceptions, COUNT_OF(exceptions), err);
}
