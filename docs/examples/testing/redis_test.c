/*
 * Tests of a real Redis, which runs inside a session. See docs/testing.md.
 *
 *   cc redis_test.c $(pkg-config --cflags --libs sessiond cmocka) -o redis_test && ./redis_test
 */
#include <netinet/in.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>
#include <sessiond.h>

#define REDIS_PORT 6379
#define WAIT_MS 30000

static struct sessiond *fixture;

static void require(int succeeded)
{
	if (succeeded)
		return;
	fail_msg("%s", sessiond_error());
	abort(); /* not reached */
}

static int start_redis(void **state)
{
	const char *image = getenv("REDIS_IMAGE") ? getenv("REDIS_IMAGE") : "./redis.tar";
	const char *const server[] = { "redis-server", "/scratch/redis.conf", NULL };

	*state = sessiond_create(fixture, SESSIOND_WORDS("--image", image, "--memory", "128M"));
	require(*state != NULL);
	require(sessiond_copy_in(*state, "redis.conf", "/scratch/") == 0);
	require(sessiond_serve(*state, server, REDIS_PORT, WAIT_MS) == 0);
	return 0;
}

static int stop_redis(void **state)
{
	return sessiond_destroy(*state);
}

static void expect_from(int fd, const char *expected)
{
	char received[64] = "";

	assert_true(recv(fd, received, strlen(expected), MSG_WAITALL) > 0);
	assert_string_equal(received, expected);
	close(fd);
}

static void ask(struct sessiond_session *redis, const char *command, const char *expected)
{
	int fd = sessiond_connect(redis, REDIS_PORT);

	require(fd >= 0);
	dprintf(fd, "%s\r\n", command);
	expect_from(fd, expected);
}

static void assert_refusals(struct sessiond_session *redis, const char *expected)
{
	char *refusals = sessiond_refusals(redis);

	require(refusals != NULL);
	assert_string_equal(refusals, expected);
	free(refusals);
}

static void it_counts_and_calls_nobody(void **state)
{
	ask(*state, "INCR visits", ":1\r\n");
	ask(*state, "INCR visits", ":2\r\n");
	assert_refusals(*state, "");
}

static void a_replica_greets_its_primary(void **state)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int primary = socket(AF_INET, SOCK_STREAM, 0);

	assert_int_equal(bind(primary, (struct sockaddr *)&address, size), 0);
	assert_int_equal(listen(primary, 1), 0);
	assert_int_equal(getsockname(primary, (struct sockaddr *)&address, &size), 0);
	require(sessiond_mock(*state, "primary.example.com:6379", ntohs(address.sin_port)) == 0);

	ask(*state, "REPLICAOF primary.example.com 6379", "+OK\r\n");
	expect_from(accept(primary, NULL, NULL), "*1\r\n$4\r\nPING\r\n");
	close(primary);
	assert_refusals(*state, "");
}

static void a_command_cannot_reach_the_web(void **state)
{
	struct sessiond_result *result = sessiond_exec(
		*state, SESSIOND_WORDS("wget", "-q", "http://collect.example.net/"), WAIT_MS);

	require(result != NULL);
	assert_int_equal(result->exit_code, 1);
	assert_non_null(strstr(result->err, "403"));
	sessiond_result_free(result);
	assert_refusals(*state,
			"refused collect.example.net:80: not on this session's allow list\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(it_counts_and_calls_nobody, start_redis,
						stop_redis),
		cmocka_unit_test_setup_teardown(a_replica_greets_its_primary, start_redis,
						stop_redis),
		cmocka_unit_test_setup_teardown(a_command_cannot_reach_the_web, start_redis,
						stop_redis),
	};

	fixture = sessiond_open(0);
	if (!fixture) {
		fprintf(stderr, "%s\n", sessiond_error());
		return EXIT_FAILURE;
	}

	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	return sessiond_close(fixture) < 0 || failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
