/*
 * fail-call STEP|all REPORT PID... -- COMMAND...
 *
 * Runs COMMAND, and meanwhile follows the system calls of the PIDs and of the children that they
 * start. A step is PROCESS:CALL:N, the Nth such call of a process. Processes are numbered from 0,
 * the PIDs first and then by birth, so a step is the same however they interleave. A process that
 * runs a program other than ours is followed no further.
 *
 * "all" writes each step that could fail to REPORT. A STEP is made to fail and written there, if it
 * is reached. The exit status is COMMAND's.
 */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATUS_OWN_FAILURE 99

#ifdef __x86_64__

#define MAX_PROCESSES 64
#define LOADER_SIZE (256 * 1024)
#define SYSCALL_STOP (SIGTRAP | 0x80)

/* Which argument says what a call acts on. */
enum subject {
	PATH_0,
	PATH_1,
	PATH_2,
	PATH_3,
	FD_0,
	NUMBER_0,
	NOTHING,
};

#define CALL(name, errnum, subject)                                                                \
	{                                                                                          \
#name, SYS_##name, errnum, subject                                                 \
	}

/* Each with an error that a host in trouble gives. None maps memory or waits. */
static const struct call {
	const char *name;
	unsigned long number;
	int errnum;
	enum subject subject;
} calls[] = {
	CALL(accept4, ENFILE, NOTHING),
	CALL(access, ENOMEM, PATH_0),
	CALL(bind, ENOMEM, FD_0),
	CALL(capset, ENOMEM, NOTHING),
	CALL(chdir, ENOMEM, PATH_0),
	CALL(chroot, ENOMEM, PATH_0),
	CALL(clone, EAGAIN, NOTHING),
	CALL(clone3, EAGAIN, NOTHING),
	CALL(close_range, ENOMEM, NUMBER_0),
	CALL(connect, ENOMEM, FD_0),
	CALL(dup2, ENOMEM, FD_0),
	CALL(epoll_ctl, ENOMEM, NOTHING),
	CALL(execve, ENOMEM, PATH_0),
	CALL(execveat, ENOMEM, FD_0),
	CALL(fallocate, ENOSPC, FD_0),
	CALL(fchdir, ENOMEM, FD_0),
	CALL(fchmod, EIO, FD_0),
	CALL(fchmodat, EIO, PATH_1),
	CALL(fchown, EIO, FD_0),
	CALL(fchownat, EIO, PATH_1),
	CALL(fcntl, ENOLCK, FD_0),
	CALL(fdatasync, EIO, FD_0),
	CALL(flock, ENOLCK, FD_0),
	CALL(fsconfig, ENOMEM, PATH_2),
	CALL(fsmount, ENOMEM, NOTHING),
	CALL(fsopen, ENOMEM, PATH_0),
	CALL(fstat, EIO, FD_0),
	CALL(fstatfs, EIO, FD_0),
	CALL(fsync, EIO, FD_0),
	CALL(ftruncate, EIO, FD_0),
	CALL(getdents64, EIO, FD_0),
	CALL(getxattr, EIO, PATH_0),
	CALL(getrandom, ENOSYS, NOTHING),
	CALL(ioctl, ENOMEM, FD_0),
	CALL(landlock_add_rule, ENOMEM, NOTHING),
	CALL(landlock_create_ruleset, ENOMEM, NOTHING),
	CALL(landlock_restrict_self, ENOMEM, NOTHING),
	CALL(linkat, ENOSPC, PATH_3),
	CALL(listen, ENOMEM, FD_0),
	CALL(memfd_create, ENFILE, PATH_0),
	CALL(mkdir, ENOSPC, PATH_0),
	CALL(mkdirat, ENOSPC, PATH_1),
	CALL(mknodat, ENOSPC, PATH_1),
	CALL(mount, ENOMEM, PATH_1),
	CALL(mount_setattr, ENOMEM, FD_0),
	CALL(move_mount, ENOMEM, PATH_3),
	CALL(newfstatat, EIO, PATH_1),
	CALL(open_tree, ENOMEM, PATH_1),
	CALL(openat, ENFILE, PATH_1),
	CALL(openat2, ENFILE, PATH_1),
	CALL(pidfd_open, ENFILE, NOTHING),
	CALL(pipe2, ENFILE, NOTHING),
	CALL(pivot_root, ENOMEM, PATH_0),
	CALL(prctl, ENOMEM, NUMBER_0),
	CALL(pread64, EIO, FD_0),
	CALL(prlimit64, EPERM, NOTHING),
	CALL(pwrite64, ENOSPC, FD_0),
	CALL(read, EIO, FD_0),
	CALL(readlink, ENOMEM, PATH_0),
	CALL(readlinkat, ENOMEM, PATH_1),
	CALL(recvfrom, ENOBUFS, FD_0),
	CALL(renameat, ENOSPC, PATH_3),
	CALL(renameat2, ENOSPC, PATH_3),
	CALL(rmdir, ENOMEM, PATH_0),
	CALL(seccomp, ENOMEM, NUMBER_0),
	CALL(sendmsg, ENOBUFS, FD_0),
	CALL(sendto, ENOBUFS, FD_0),
	CALL(setdomainname, EPERM, NOTHING),
	CALL(setgid, ENOMEM, NUMBER_0),
	CALL(setgroups, ENOMEM, NOTHING),
	CALL(sethostname, EPERM, NOTHING),
	CALL(setns, ENOMEM, FD_0),
	CALL(setresgid, ENOMEM, NOTHING),
	CALL(setresuid, ENOMEM, NOTHING),
	CALL(setsid, EPERM, NOTHING),
	CALL(setsockopt, ENOMEM, FD_0),
	CALL(setuid, ENOMEM, NUMBER_0),
	CALL(signalfd4, ENFILE, NOTHING),
	CALL(socket, ENFILE, NUMBER_0),
	CALL(socketpair, ENFILE, NOTHING),
	CALL(statfs, EIO, PATH_0),
	CALL(statx, EIO, PATH_1),
	CALL(symlinkat, ENOSPC, PATH_2),
	CALL(syncfs, EIO, FD_0),
	CALL(umount2, ENOMEM, PATH_0),
	CALL(unlinkat, EIO, PATH_1),
	CALL(unshare, ENOMEM, NUMBER_0),
	CALL(utimensat, EIO, FD_0),
	CALL(vfork, EAGAIN, NOTHING),
	CALL(write, ENOSPC, FD_0),
	CALL(writev, ENOBUFS, FD_0),
};

#define CALL_COUNT (sizeof(calls) / sizeof(calls[0]))

static struct process {
	unsigned long loader; /* its calls are no steps of ours */
	pid_t pid;
	unsigned made[CALL_COUNT];
} processes[MAX_PROCESSES];

static const char *wanted; /* NULL for all */
static int report_fd;

static _Noreturn void die(const char *what)
{
	fprintf(stderr, "fail-call: %s: %s\n", what, strerror(errno));
	_exit(STATUS_OWN_FAILURE);
}

static long trace(int request, pid_t pid, unsigned long address, unsigned long data)
{
	return syscall(SYS_ptrace, request, pid, address, data);
}

static struct process *process_of(pid_t pid)
{
	for (struct process *process = processes; process < processes + MAX_PROCESSES; process++) {
		if (!process->pid)
			process->pid = pid;
		if (process->pid == pid)
			return process;
	}
	errno = ERANGE;
	die("too many processes");
}

/* What cannot be read leaves `out` as it was. */
static void peek(pid_t pid, unsigned long address, void *out, size_t size)
{
	struct iovec ours = { out, size };
	struct iovec theirs = { (void *)address, size }; // NOLINT(performance-no-int-to-ptr)

	(void)!process_vm_readv(pid, &ours, 1, &theirs, 1, 0);
}

static void read_link(const char *path, char out[static PATH_MAX])
{
	ssize_t length = readlink(path, out, PATH_MAX - 1);

	out[length < 0 ? 0 : length] = '\0';
}

static const char *program_of(pid_t pid)
{
	static char program[PATH_MAX];
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	read_link(path, program);

	char *name = strstr(basename(program), "session");
	return name ? strsep(&name, " ") : NULL;
}

/* Returns 0 for a static program. */
static unsigned long find_loader(pid_t pid)
{
	unsigned long pair[2] = { AT_NULL, 0 };
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/auxv", pid);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	while (read(fd, pair, sizeof(pair)) > 0 && pair[0] != AT_BASE)
		continue;
	close(fd);
	return pair[0] == AT_BASE ? pair[1] : 0;
}

static mode_t kind_of(pid_t pid, int fd)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
	return stat(path, &status) < 0 ? 0 : status.st_mode & S_IFMT;
}

/* Some uses of a call only ask, give something up, or take what the kernel already holds. */
static bool can_fail(pid_t pid, unsigned long number, const uint64_t *arguments)
{
	struct flock lock = { .l_type = F_RDLCK };

	if (number == SYS_read)
		return kind_of(pid, (int)arguments[0]) == S_IFREG;
	if (number == SYS_ioctl)
		return arguments[1] != FIONREAD && arguments[1] != TCGETS &&
		       arguments[1] != TIOCSWINSZ;
	if (number == SYS_prctl)
		return arguments[0] != PR_CAPBSET_READ && arguments[0] != PR_GET_SECUREBITS &&
		       arguments[0] != PR_GET_NO_NEW_PRIVS && arguments[0] != PR_SET_NAME &&
		       arguments[0] != PR_SET_PDEATHSIG &&
		       (arguments[0] != PR_CAP_AMBIENT || arguments[1] != PR_CAP_AMBIENT_IS_SET);
	if (number == SYS_seccomp)
		return arguments[0] == SECCOMP_SET_MODE_FILTER && arguments[2];
	if (number == SYS_epoll_ctl)
		return arguments[1] == EPOLL_CTL_ADD;
	if (number == SYS_prlimit64)
		return arguments[2];
	if (number != SYS_fcntl)
		return true;
	if (arguments[1] != F_SETLK && arguments[1] != F_OFD_SETLK)
		return arguments[1] != F_GETFL && arguments[1] != F_GETFD;
	peek(pid, arguments[2], &lock, sizeof(lock));
	return lock.l_type != F_UNLCK;
}

static void report(pid_t pid, const char *step, const struct call *call, const uint64_t *arguments)
{
	char subject[PATH_MAX] = "", path[64];

	if (call->subject <= PATH_3) {
		peek(pid, arguments[call->subject], subject, 200);
	} else if (call->subject == NUMBER_0) {
		snprintf(subject, sizeof(subject), "%#x", (unsigned)arguments[0]);
	} else if (call->subject == FD_0) {
		snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, (int)arguments[0]);
		read_link(path, subject);
	}
	dprintf(report_fd, "%s\t%s\t%s\t%s\n", step, program_of(pid) ?: "?", strerror(call->errnum),
		subject);
}

/* The call becomes close(-1), which every seccomp filter of ours lets through. */
static void fail(pid_t pid, int errnum)
{
	struct user_regs_struct asked, harmless;

	if (ptrace(PTRACE_GETREGS, pid, NULL, &asked) < 0)
		die("cannot read registers");
	harmless = asked;
	harmless.orig_rax = SYS_close;
	harmless.rdi = -1;
	asked.rax = -errnum;
	if (ptrace(PTRACE_SETREGS, pid, NULL, &harmless) < 0 ||
	    trace(PTRACE_SYSCALL, pid, 0, 0) < 0 || waitpid(pid, NULL, __WALL) < 0 ||
	    ptrace(PTRACE_SETREGS, pid, NULL, &asked) < 0)
		die("cannot change the call");
}

static void on_call(pid_t pid)
{
	struct process *process = process_of(pid);
	struct __ptrace_syscall_info info = { 0 };
	size_t i = 0;
	char step[64];

	if (trace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(info), (unsigned long)&info) < 0 ||
	    info.op != PTRACE_SYSCALL_INFO_ENTRY ||
	    info.instruction_pointer - process->loader < LOADER_SIZE)
		return;
	while (i < CALL_COUNT && calls[i].number != info.entry.nr)
		i++;
	if (i == CALL_COUNT || !can_fail(pid, info.entry.nr, info.entry.args))
		return;
	snprintf(step, sizeof(step), "%td:%s:%u", process - processes, calls[i].name,
		 ++process->made[i]);
	if (wanted && strcmp(step, wanted) != 0)
		return;
	report(pid, step, &calls[i], info.entry.args);
	if (!wanted)
		return;
	fail(pid, calls[i].errnum);
	_exit(EXIT_SUCCESS); /* which lets every process go */
}

static void on_stop(pid_t pid, int status)
{
	int event = status >> 16;
	bool is_call = WSTOPSIG(status) == SYSCALL_STOP;

	if (is_call)
		on_call(pid);
	if (event == PTRACE_EVENT_EXEC)
		process_of(pid)->loader = find_loader(pid);
	if (event == PTRACE_EVENT_EXEC && !program_of(pid))
		trace(PTRACE_DETACH, pid, 0, 0);
	else
		trace(PTRACE_SYSCALL, pid, 0, event || is_call ? 0 : WSTOPSIG(status));
}

/* Until SIGTERM, which is taken only while no process is half dealt with. */
static _Noreturn void follow(char **pids, int ready_fd)
{
	const long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
			     PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
	sigset_t signals;
	int status;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	for (; *pids; pids++) {
		pid_t pid = process_of(strtol(*pids, NULL, 10))->pid;

		if (trace(PTRACE_SEIZE, pid, 0, options) < 0 ||
		    trace(PTRACE_INTERRUPT, pid, 0, 0) < 0)
			die(*pids);
	}
	if (write(ready_fd, "", 1) < 0)
		die("cannot say that it is ready");
	do {
		for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;)
			if (WIFSTOPPED(status))
				on_stop(pid, status);
	} while (sigwaitinfo(&signals, NULL) != SIGTERM);
	_exit(EXIT_SUCCESS);
}

static pid_t start_follower(char **pids)
{
	int ready[2];
	pid_t pid;

	if (pipe2(ready, O_CLOEXEC) < 0 || (pid = fork()) < 0)
		die("cannot start");
	if (pid == 0)
		follow(pids, ready[1]);
	close(ready[1]);
	if (read(ready[0], &(char){ 0 }, 1) != 1)
		_exit(STATUS_OWN_FAILURE);
	return pid;
}

static int await(pid_t pid)
{
	int status;

	if (waitpid(pid, &status, 0) < 0)
		die("cannot wait");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int argc, char **argv)
{
	int dashes = 3;

	while (dashes < argc && strcmp(argv[dashes], "--") != 0)
		dashes++;
	if (dashes + 1 >= argc) {
		fputs("usage: fail-call STEP|all REPORT PID... -- COMMAND...\n", stderr);
		return STATUS_OWN_FAILURE;
	}
	argv[dashes] = NULL;
	wanted = strcmp(argv[1], "all") == 0 ? NULL : argv[1];
	report_fd = open(argv[2], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	if (report_fd < 0)
		die(argv[2]);

	pid_t follower = start_follower(argv + 3), command = fork();
	if (command == 0) {
		execvp(argv[dashes + 1], argv + dashes + 1);
		die(argv[dashes + 1]);
	}

	int status = command < 0 ? STATUS_OWN_FAILURE : await(command);
	kill(follower, SIGTERM);
	return await(follower) == 0 ? status : STATUS_OWN_FAILURE;
}

#else

int main(void)
{
	fputs("fail-call: only x86-64 is supported\n", stderr);
	return STATUS_OWN_FAILURE;
}

#endif
