#include "netns/gateway/inbox.h"

#include "tests/unit/claims.h"

static struct event_base *base;
static struct inbox_round turns;
static struct inbox loud, quiet;
static char delivered[INBOX_MAX_LETTERS + 2];

static void deliver(const struct envelope *envelope, const uint8_t *data)
{
	strncat(delivered, (const char *)data, 1);
}

static void put(struct inbox *inbox, char mark, size_t length, size_t count)
{
	static uint8_t data[8192];

	data[0] = mark;
	while (count--)
		inbox_put(&turns, inbox, &(struct envelope){ .deliver = deliver, .length = length },
			  data);
}

static int forget(void **state)
{
	memset(delivered, 0, sizeof(delivered));
	return 0;
}

static void a_flood_costs_a_neighbour_one_turn_and_no_datagram(void **state)
{
	put(&quiet, 'q', 1, 1);
	put(&loud, 'l', 1, 2 * INBOX_MAX_LETTERS);
	event_base_dispatch(base);
	assert_int_equal(strlen(delivered), INBOX_MAX_LETTERS + 1);
	assert_in_range(strcspn(delivered, "q"), 0, INBOX_PER_TURN);
}

static void bytes_are_bounded_too_and_the_room_comes_back(void **state)
{
	put(&loud, 'l', 8192, INBOX_MAX_LETTERS);
	inbox_round_finish(&turns);
	assert_int_equal(strlen(delivered), INBOX_MAX_BYTES / 8192);
	forget(state);
	put(&loud, 'a', 8192, 1);
	put(&loud, 'b', 1, 1);
	inbox_round_finish(&turns);
	assert_string_equal(delivered, "ab");
}

static void a_cleared_inbox_is_not_served(void **state)
{
	put(&quiet, 'q', 1, 1);
	put(&loud, 'l', 1, 100);
	inbox_clear(&loud);
	event_base_dispatch(base);
	assert_string_equal(delivered, "q");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_flood_costs_a_neighbour_one_turn_and_no_datagram, forget),
		cmocka_unit_test_setup(bytes_are_bounded_too_and_the_room_comes_back, forget),
		cmocka_unit_test_setup(a_cleared_inbox_is_not_served, forget),
	};

	base = event_base_new();
	return inbox_round_init(&turns, base) < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
