#include "cli/client/buffer.h"

#include "tests/unit/claims.h"

static void is_a_queue_whose_memory_follows_its_length(void **state)
{
	CLEANUP(buffer_release) struct buffer buffer = { 0 };
	unsigned char written = 0, read = 0, piece[300];
	struct error err;

	for (int round = 0; round < 5000; round++) {
		size_t length = buffer.length < 1000 ? pick(sizeof(piece)) : 0;

		for (size_t i = 0; i < length; i++)
			piece[i] = written++;
		assert_int_equal(buffer_append(&buffer, piece, length, &err), 0);

		length = pick(buffer.length / 2 + 2);
		length = length < buffer.length ? length : buffer.length;
		for (size_t i = 0; i < length; i++)
			assert_int_equal((unsigned char)buffer_data(&buffer)[i], read++);
		buffer_consume(&buffer, length);
	}
	assert_in_range(buffer.capacity, 1, 4000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(is_a_queue_whose_memory_follows_its_length),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
