#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "runtime/base/message.h"
#include "tests/unit/claims.h"

static int pair[2];
static char buffer[8];

static int open_pair(void **state)
{
	return message_pair(pair);
}

static int close_pair(void **state)
{
	close_fd(&pair[0]);
	close_fd(&pair[1]);
	return 0;
}

static int send_text(int fd, const char *text, size_t fd_count)
{
	struct message message = { .version = 3,
				   .type = 7,
				   .payload = (void *)text,
				   .length = strlen(text),
				   .fd_count = fd_count };

	for (size_t i = 0; i < fd_count; i++)
		message.fds[i] = STDERR_FILENO;
	return message_send(fd, &message, 0);
}

static int receive(struct message *message, size_t most_fds)
{
	*message = (struct message){ .payload = buffer,
				     .length = sizeof(buffer),
				     .fd_count = most_fds };
	return message_receive(pair[1], message, MSG_DONTWAIT);
}

static int lowest_free_fd(void)
{
	AUTO_CLOSE int fd = dup(STDERR_FILENO);

	return fd;
}

static void descriptors_arrive_up_to_the_limit_and_never_leak(void **state)
{
	int free_before = lowest_free_fd();

	for (size_t sent = 0; sent <= MESSAGE_MAX_FDS; sent++)
		for (size_t most = 0; most <= MESSAGE_MAX_FDS; most++) {
			struct message message;

			assert_int_equal(send_text(pair[0], "", sent), 0);
			assert_int_equal(receive(&message, most), sent <= most ? 1 : -1);
			assert_int_equal(message.fd_count, sent <= most ? sent : 0);
			for (size_t i = 0; i < message.fd_count; i++)
				assert_int_equal(fcntl(message.fds[i], F_GETFD), FD_CLOEXEC);
			message_close_fds(&message);
			assert_int_equal(lowest_free_fd(), free_before);
		}
}

static void a_shortage_of_descriptors_is_not_the_peers_fault(void **state)
{
	int free_before = lowest_free_fd();
	struct message message;
	struct rlimit usual;

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
	for (int room = 0; room < 2; room++) {
		const struct rlimit tight = { free_before + room, usual.rlim_max };

		assert_int_equal(send_text(pair[0], "", 2), 0);
		assert_int_equal(setrlimit(RLIMIT_NOFILE, &tight), 0);

		int errnum = receive(&message, 2) < 0 ? errno : 0;
		assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
		assert_int_equal(errnum, EMFILE);
		assert_int_equal(lowest_free_fd(), free_before);
	}
	assert_int_equal(send_text(pair[0], "", 3), 0);
	assert_true(receive(&message, 2) < 0 && errno == EPROTO);
}

static void a_message_of_the_wrong_size_is_refused_alone(void **state)
{
	int free_before = lowest_free_fd();
	struct message message;

	assert_int_equal(write(pair[0], "abc", 3), 3);
	assert_int_equal(send_text(pair[0], "123456789", 1), 0);
	assert_int_equal(send_text(pair[0], "12345678", 0), 0);
	for (int i = 0; i < 2; i++)
		assert_true(receive(&message, 1) < 0 && errno == EPROTO);
	assert_int_equal(lowest_free_fd(), free_before);

	assert_int_equal(receive(&message, 1), 1);
	assert_true(message.version == 3 && message.type == 7 && message.length == 8);
	assert_memory_equal(buffer, "12345678", 8);
	assert_true(receive(&message, 0) < 0 && errno == EAGAIN);
}

static void last_words_arrive_from_a_peer_that_left_input_unread(void **state)
{
	struct message message;

	assert_int_equal(send_text(pair[1], "unread", 0), 0);
	assert_int_equal(send_text(pair[0], "bye", 0), 0);
	close_fd(&pair[0]);
	assert_int_equal(receive(&message, 0), 1);
	assert_int_equal(message.length, 3);
	assert_int_equal(receive(&message, 0), 0);
	assert_true(send_text(pair[1], "late", 0) < 0 && errno == EPIPE);
}

#define PAIR_TEST(test) cmocka_unit_test_setup_teardown(test, open_pair, close_pair)

int main(void)
{
	const struct CMUnitTest tests[] = {
		PAIR_TEST(descriptors_arrive_up_to_the_limit_and_never_leak),
		PAIR_TEST(a_shortage_of_descriptors_is_not_the_peers_fault),
		PAIR_TEST(a_message_of_the_wrong_size_is_refused_alone),
		PAIR_TEST(last_words_arrive_from_a_peer_that_left_input_unread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
