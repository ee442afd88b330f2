#include "netns/gateway/session.h"

#include "tests/unit/claims.h"

static struct session_table table;
static struct connection connections[2 * SESSION_MAX_CONNECTIONS];
static size_t used;

static struct session *attach(uint32_t slot)
{
	const struct gateway_attach message = { .link = { SESSION_NETWORK + slot, 1000 + slot },
						.synthetic = { IPV4(198, 18, 0, 0), 15 } };

	assert_int_equal(session_add(&table, &message, allowlist_new()), 0);
	return session_find(&table, message.link);
}

static void cut(void *connection)
{
	session_drop(connection);
}

static size_t take_all(struct session *session)
{
	for (; session_may_connect(session); used++)
		session_hold(session, &connections[used], cut, &connections[used]);
	return session->connection_count;
}

static int detach_all(void **state)
{
	for (size_t slot = 0; slot < SESSION_SLOTS; slot++)
		if (table.slots[slot])
			session_remove(table.slots[slot]);
	used = 0;
	return 0;
}

static void an_address_alone_names_no_session(void **state)
{
	assert_non_null(attach(1));
	assert_null(session_find(&table, (struct link_id){ SESSION_NETWORK + 1, 999 }));
	assert_null(
		session_find(&table, (struct link_id){ SESSION_NETWORK + SESSION_SLOTS, 1001 }));
}

static void a_session_has_a_ceiling(void **state)
{
	table.spare_connections = 100000;
	assert_int_equal(take_all(attach(1)), SESSION_MAX_CONNECTIONS);
}

static void greedy_sessions_leave_room_for_the_next(void **state)
{
	table.spare_connections = 800;
	assert_int_equal(take_all(attach(1)), 400);
	assert_int_equal(take_all(attach(2)), 200);
	assert_int_equal(take_all(attach(3)), 100);
	assert_true(session_may_connect(attach(4)));
	detach_all(state);
	assert_int_equal(table.spare_connections, 800);
}

static void borrowing_leaves_room_too(void **state)
{
	struct session *session = attach(1);
	size_t borrowed = 0;

	table.spare_connections = 10;
	session_hold(session, connections, cut, connections);
	while (session_borrow_room(session))
		borrowed++;
	assert_int_equal(borrowed, 8);
	assert_true(session_may_connect(attach(2)));
	while (borrowed--)
		session_return_room(session);
	assert_int_equal(table.spare_connections, 9);
}

static void a_recycled_address_leaves_its_name(void **state)
{
	struct session *session = attach(1);
	uint32_t address = synthetic_next(&session->names, false);

	assert_int_equal(session_set_name(session, "old", address), 0);
	assert_int_equal(session_set_name(session, "new", address), 0);
	assert_int_equal(session_address_of(session, "old"), 0);
	assert_int_equal(session_address_of(session, "new"), address);
}

static unsigned spend(struct report_allowance *allowance, int64_t now_ms)
{
	unsigned taken = 0;

	while (report_allowance_take(allowance, now_ms))
		taken++;
	return taken;
}

static void reports_come_back_at_their_rate_up_to_the_burst(void **state)
{
	struct report_allowance allowance = { 0 };

	assert_int_equal(spend(&allowance, 5000), REPORT_BURST);
	assert_int_equal(spend(&allowance, 6000), REPORTS_PER_SECOND);
	assert_int_equal(spend(&allowance, 9000000), REPORT_BURST);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(an_address_alone_names_no_session, detach_all),
		cmocka_unit_test_teardown(a_session_has_a_ceiling, detach_all),
		cmocka_unit_test(greedy_sessions_leave_room_for_the_next),
		cmocka_unit_test_teardown(borrowing_leaves_room_too, detach_all),
		cmocka_unit_test_teardown(a_recycled_address_leaves_its_name, detach_all),
		cmocka_unit_test(reports_come_back_at_their_rate_up_to_the_burst),
	};

	table.base = event_base_new();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
