#include "tests/unit/claims.h"

#include "runtime/api/front/roster.h"

#define MOST 8 /* so two idle ones for each source */

static struct roster roster;
static struct seat seats[32];
static size_t seat_count;

static int set_up(void **state)
{
	roster_init(&roster, MOST);
	seat_count = 0;
	return 0;
}

static int tear_down(void **state)
{
	for (size_t i = 0; i < seat_count; i++)
		if (seats[i].source)
			roster_leave(&roster, &seats[i]);
	return roster.count == 0 && !roster.index ? 0 : -1;
}

/* Returns the number of the seat that had to leave, or -1. */
static int arrive(const char *from)
{
	struct seat *seat = &seats[seat_count++];
	union front_address peer;
	struct error err;

	assert_int_equal(front_address_parse(from, &peer, &err), 0);
	assert_int_equal(roster_join(&roster, seat, &peer), 0);

	struct seat *surplus = roster_surplus(&roster, seat);
	if (!surplus)
		return -1;
	roster_leave(&roster, surplus);
	return surplus - seats;
}

static void arrive_and_get_busy(size_t count)
{
	while (count--) {
		assert_int_equal(arrive("192.0.2.99:1"), -1);
		roster_set_idle(&seats[seat_count - 1], false);
	}
}

static void a_flood_pushes_out_its_own_oldest(void **state)
{
	assert_int_equal(arrive("192.0.2.1:1"), -1);
	assert_int_equal(arrive("192.0.2.2:1"), -1);
	assert_int_equal(arrive("192.0.2.2:2"), -1);
	assert_int_equal(arrive("192.0.2.2:3"), 1);
	assert_int_equal(arrive("[::ffff:192.0.2.2]:4"), 2);
	assert_int_equal(arrive("[::ffff:192.0.2.3]:1"), -1);
}

static void an_ipv6_source_is_a_whole_network(void **state)
{
	assert_int_equal(arrive("[2001:db8::1]:1"), -1);
	assert_int_equal(arrive("[2001:db8::2]:1"), -1);
	assert_int_equal(arrive("[2001:db8:0:1::1]:1"), -1);
	assert_int_equal(arrive("[2001:db8::ffff:0:0:3]:1"), 0);
}

static void when_full_the_heaviest_source_gives_way(void **state)
{
	arrive_and_get_busy(5);
	assert_int_equal(arrive("192.0.2.1:1"), -1);
	assert_int_equal(arrive("192.0.2.2:1"), -1);
	assert_int_equal(arrive("192.0.2.2:2"), -1);
	assert_int_equal(arrive("192.0.2.3:1"), 6);
	assert_int_equal(arrive("192.0.2.4:1"), 5);
}

static void a_busy_seat_never_gives_way(void **state)
{
	arrive_and_get_busy(MOST);
	assert_int_equal(arrive("192.0.2.1:1"), MOST);
	roster_set_idle(&seats[3], true);
	assert_int_equal(arrive("192.0.2.1:1"), 3);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_flood_pushes_out_its_own_oldest),
		TEST(an_ipv6_source_is_a_whole_network),
		TEST(when_full_the_heaviest_source_gives_way),
		TEST(a_busy_seat_never_gives_way),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
