#include "tests/unit/claims.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "runtime/api/front/confinement.h"

#define SOME_ID 0x6fff0000

static int pair[2];

static long try_open(void)
{
	return open("/", O_RDONLY);
}

static long try_socket(void)
{
	return socket(AF_UNIX, SOCK_STREAM, 0);
}

static long try_signal(void)
{
	return kill(getpid(), 0);
}

static long try_new_code(void)
{
	return (long)mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static long send_with(int flags)
{
	struct iovec part = { pair, 1 };

	return sendmsg(pair[0], &(struct msghdr){ .msg_iov = &part, .msg_iovlen = 1 }, flags);
}

static long try_send(void)
{
	return send_with(0);
}

static long try_fast_open(void)
{
	return send_with(MSG_FASTOPEN);
}

/* Returns the call's errno, or 0. */
static int outcome_of(long (*call)(void), bool confined)
{
	struct error err;
	int status;
	pid_t pid = fork();

	if (pid == 0 && confined && confinement_enter(SOME_ID, &err) < 0)
		_exit(UINT8_MAX);
	if (pid == 0)
		_exit(call() == -1 ? errno : 0);
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

static void only_what_relaying_needs_is_left(void **state)
{
	static const struct {
		const char *claim;
		long (*call)(void);
		int errnum;
	} rows[] = {
		{ "it can send on a socket that it has", try_send, 0 },
		{ "but not so as to connect", try_fast_open, ENOSYS },
		{ "it cannot make a socket", try_socket, ENOSYS },
		{ "or open a file", try_open, ENOSYS },
		{ "or signal", try_signal, ENOSYS },
		{ "or map code", try_new_code, ENOSYS },
	};

	if (geteuid() != 0) {
		print_message("confinement needs root\n");
		skip();
	}
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		assert_claim(rows[i].claim, outcome_of(rows[i].call, false) == 0);
		assert_claim(rows[i].claim, outcome_of(rows[i].call, true) == rows[i].errnum);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(only_what_relaying_needs_is_left) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
