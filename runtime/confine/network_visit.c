#include "runtime/confine/network_visit.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>

#define STACK_SIZE (256 * 1024)

struct visit {
	int fd;
	void (*work)(void *context);
	void *context;
	int result, errnum;
};

static int run_visitor(void *argument)
{
	struct visit *visit = argument;

	if ((visit->fd == NETWORK_VISIT_NEW ? unshare(CLONE_NEWNET)
					    : setns(visit->fd, CLONE_NEWNET)) == 0) {
		visit->work(visit->context);
		visit->result = 0;
	}
	visit->errnum = errno;
	return 0;
}

static void send_visitor(struct visit *visit)
{
	_Alignas(16) char stack[STACK_SIZE];
	sigset_t all, before;
	int status = 0;

	/* The caller's handlers are not to run in the visitor. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);

	pid_t pid = clone(run_visitor, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | CLONE_FILES,
			  visit);
	if (pid < 0)
		visit->errnum = errno;

	/* One that was killed may have left our memory half changed. */
	if (pid > 0 && (waitpid(pid, &status, __WALL) < 0 || status != 0))
		abort();
	sigprocmask(SIG_SETMASK, &before, NULL);
}

/* Returns false, having done nothing, if there would be no way back. */
static bool go_in_person(struct visit *visit)
{
	AUTO_CLOSE int home_fd = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);

	if (home_fd < 0 || setns(home_fd, CLONE_NEWNET) < 0)
		return false;
	run_visitor(visit);

	/* Staying there would put the caller's next socket or child in the wrong network. */
	if (setns(home_fd, CLONE_NEWNET) < 0)
		abort();
	return true;
}

int network_visit(int fd, void (*work)(void *context), void *context)
{
	struct visit visit = { fd, work, context, .result = -1 };

	if (!go_in_person(&visit))
		send_visitor(&visit);
	errno = visit.errnum;
	return visit.result;
}
