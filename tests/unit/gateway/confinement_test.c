#include "netns/gateway/confinement.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "tests/unit/claims.h"

#define NOBODY 65534

static int tcp_socket(void)
{
	return socket(AF_INET, SOCK_STREAM, 0);
}

static int packet_socket_in_disguise(void)
{
	return socket(AF_INET, SOCK_PACKET, 0);
}

static int read_file(void)
{
	return open("/dev/null", O_RDONLY);
}

static int write_file(void)
{
	return open("/dev/null", O_WRONLY);
}

static int unix_socket(void)
{
	return socket(AF_UNIX, SOCK_STREAM, 0);
}

static int stream_pair(void)
{
	return socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, (int[2]){ 0 });
}

static int datagram_pair(void)
{
	return socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, (int[2]){ 0 });
}

static int netlink_socket(void)
{
	return socket(AF_NETLINK, SOCK_RAW, 0);
}

static int start_program(void)
{
	return execl("/bin/true", "true", NULL);
}

static int send_signal(void)
{
	return kill(getpid(), 0);
}

static int map_code(void)
{
	return mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED ? -1 : 0;
}

/* Returns the errno, or 0. */
static int try_confined(int (*attempt)(void))
{
	pid_t child = fork();
	struct error err;
	int status = -1;

	if (child == 0 &&
	    (confinement_become_user(NOBODY, &err) < 0 || confinement_filter_calls(&err) < 0))
		_exit(255);
	if (child == 0)
		_exit(attempt() < 0 ? errno : 0);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

static void leaves_only_what_the_gateway_needs(void **state)
{
	static const struct {
		const char *claim;
		int (*attempt)(void);
		int errnum;
	} rows[] = {
		{ "it can make a TCP socket", tcp_socket, 0 },
		{ "but none of another type", packet_socket_in_disguise, ENOSYS },
		{ "it can read a file", read_file, 0 },
		{ "it writes no file", write_file, ENOSYS },
		{ "it makes no unix socket", unix_socket, ENOSYS },
		{ "but for a pair of streams", stream_pair, 0 },
		{ "and no pair that could address another", datagram_pair, ENOSYS },
		{ "it makes no netlink socket", netlink_socket, ENOSYS },
		{ "it starts no program", start_program, ENOSYS },
		{ "it sends no signal", send_signal, ENOSYS },
		{ "it maps no code", map_code, ENOSYS },
	};

	if (geteuid() != 0) {
		print_message("changing user needs root\n");
		skip();
	}
	for (size_t i = 0; i < COUNT_OF(rows); i++)
		assert_claim(rows[i].claim, try_confined(rows[i].attempt) == rows[i].errnum);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(leaves_only_what_the_gateway_needs) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
