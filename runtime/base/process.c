#include "runtime/base/process.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "runtime/base/text.h"

#define MAX_FDS 16

int process_sibling_path(const char *name, char *out, size_t size, struct error *err)
{
	char self[PATH_MAX];
	ssize_t n = readlink("/proc/self/exe", self, sizeof(self) - 1);

	if (n < 0)
		return error_sys(err, "cannot find this program through /proc/self/exe");
	self[n] = '\0';

	int folder_length = strrchr(self, '/') - self;
	if (snprintf(out, size, "%.*s/%s", folder_length, self, name) >= (int)size)
		return error_set(err, ERROR_INTERNAL, "the path of %s is too long", name);
	if (access(out, X_OK) < 0) {
		error_sys(err, "cannot run %s", out);
		return error_remedy(err, "build or install all the programs together, with make");
	}
	return 0;
}

static void keep_sanitizer_options(char **out, size_t size)
{
	size_t count = 0;

	for (char **entry = environ; *entry && count + 1 < size; entry++)
		if (text_starts_with(*entry, "ASAN_OPTIONS=") ||
		    text_starts_with(*entry, "UBSAN_OPTIONS="))
			out[count++] = *entry;
	out[count] = NULL;
}

/* The first pass moves each descriptor clear of both its sources and its targets. */
static int plan_fds(posix_spawn_file_actions_t *actions, const int *fds, int count)
{
	int spare = 3 + count;
	int failed = 0;

	for (int i = 0; i < count; i++)
		if (fds[i] >= spare)
			spare = fds[i] + 1;
	for (int i = 0; i < count; i++)
		failed |= posix_spawn_file_actions_adddup2(actions, fds[i], spare + i);
	for (int i = 0; i < count; i++)
		failed |= posix_spawn_file_actions_adddup2(actions, spare + i, 3 + i);
	failed |= posix_spawn_file_actions_addclosefrom_np(actions, 3 + count);
	failed |= posix_spawn_file_actions_addopen(actions, 0, "/dev/null", O_RDWR, 0);
	failed |= posix_spawn_file_actions_adddup2(actions, 0, 1);
	return failed ? EMFILE : 0;
}

int process_spawn(const char *const argv[], const int *fds, size_t fd_count, struct error *err)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	char *environment[3];
	pid_t pid = 0;

	keep_sanitizer_options(environment, COUNT_OF(environment));
	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&actions);

	int failure = plan_fds(&actions, fds, fd_count);
	if (!failure)
		failure = posix_spawn(&pid, argv[0], &actions, &attributes, (char *const *)argv,
				      environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	if (failure) {
		errno = failure;
		return error_fork(err, argv[0]);
	}

	int pidfd = syscall(SYS_pidfd_open, pid, 0);
	if (pidfd < 0) {
		error_sys(err, "cannot watch %s", argv[0]);
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
	}
	return pidfd;
}

void process_kill(int pidfd)
{
	syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, NULL, 0);
}

int process_reap(int pidfd)
{
	siginfo_t info;

	if (TEMP_FAILURE_RETRY(waitid(P_PIDFD, pidfd, &info, WEXITED)) < 0)
		return -1;
	return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

int process_arrange_fds(int first, const int *fds, size_t fd_count)
{
	int copies[MAX_FDS];
	int end = first + fd_count;

	if (fd_count > MAX_FDS) {
		errno = EINVAL;
		return -1;
	}
	for (size_t i = 0; i < fd_count; i++) {
		copies[i] = fcntl(fds[i], F_DUPFD, end);
		if (copies[i] < 0)
			return -1;
	}
	for (size_t i = 0; i < fd_count; i++)
		if (dup2(copies[i], first + i) < 0)
			return -1;
	return close_range(end, ~0U, 0);
}

void process_reset_signals(void)
{
	/* The raw call, because glibc refuses to touch the two signals that it reserves. */
	const uint64_t default_action[4] = { 0 };
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}
