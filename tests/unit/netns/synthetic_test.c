#include "netns/synthetic.h"

#include "tests/unit/claims.h"

#define AUTO_NAMES CLEANUP(synthetic_release)

static const struct subnet small = { IPV4(198, 18, 0, 0), 24 };

static uint32_t give(struct synthetic *names, bool listed, const char *name)
{
	uint32_t address = synthetic_next(names, listed);

	if (address)
		assert_int_equal(synthetic_assign(names, address, name), 0);
	return address;
}

static void accepts_only_usable_ranges(void **state)
{
	static const struct {
		const char *claim;
		struct subnet range;
		int result;
	} rows[] = {
		{ "the default is usable", { IPV4(198, 18, 0, 0), 15 }, 0 },
		{ "a documentation range is usable", { IPV4(192, 0, 2, 0), 24 }, 0 },
		{ "a /25 is too small", { IPV4(192, 0, 2, 0), 25 }, -1 },
		{ "a /7 is too large", { IPV4(10, 0, 0, 0), 7 }, -1 },
		{ "host bits must be clear", { IPV4(198, 18, 0, 1), 15 }, -1 },
		{ "loopback never leaves a session", { IPV4(127, 1, 0, 0), 16 }, -1 },
		{ "it must not cover the sessions", { IPV4(169, 0, 0, 0), 8 }, -1 },
		{ "multicast takes no connection", { IPV4(239, 0, 0, 0), 8 }, -1 },
	};
	struct error err;

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		assert_claim(rows[i].claim,
			     synthetic_check_range(rows[i].range, &err) == rows[i].result);
}

static void listed_names_run_out_and_are_never_recycled(void **state)
{
	AUTO_NAMES struct synthetic names;
	unsigned given = 0;

	synthetic_init(&names, small);
	uint32_t first = give(&names, true, "first");
	while (give(&names, true, "later"))
		given++;
	assert_int_equal(given, 126);
	assert_string_equal(synthetic_name(&names, first), "first");
	assert_int_not_equal(give(&names, false, "unlisted"), 0);
}

static void unlisted_names_take_turns_inside_their_half(void **state)
{
	AUTO_NAMES struct synthetic names;

	synthetic_init(&names, small);
	uint32_t listed = give(&names, true, "listed"), oldest = give(&names, false, "oldest");
	for (int i = 0; i < 1000; i++)
		assert_in_range(give(&names, false, "newer"), small.address + 129,
				small.address + 254);
	assert_string_equal(synthetic_name(&names, oldest), "newer");
	assert_string_equal(synthetic_name(&names, listed), "listed");
}

static void a_restored_address_is_not_given_again(void **state)
{
	AUTO_NAMES struct synthetic names;

	synthetic_init(&names, small);
	assert_true(synthetic_is_vacant(&names, small.address + 5));
	assert_int_equal(synthetic_assign(&names, small.address + 5, "restored"), 0);
	assert_false(synthetic_is_vacant(&names, small.address + 5));
	assert_true(synthetic_is_vacant(&names, small.address + 200));
	assert_false(synthetic_is_vacant(&names, small.address + 255));
	assert_false(synthetic_is_vacant(&names, IPV4(203, 0, 113, 1)));
	assert_null(synthetic_name(&names, small.address + 4));
	assert_null(synthetic_name(&names, 0));
	assert_int_equal(give(&names, true, "new"), small.address + 6);
}

static void a_kept_address_leaves_the_ring_which_never_runs_out(void **state)
{
	AUTO_NAMES struct synthetic names;
	unsigned kept = 1;

	synthetic_init(&names, small);
	uint32_t first = give(&names, false, "first");
	assert_true(synthetic_keep(&names, first));
	assert_false(synthetic_keep(&names, first));
	assert_false(synthetic_keep(&names, give(&names, true, "listed")));
	for (int i = 0; i < 1000; i++)
		kept += synthetic_keep(&names, give(&names, false, "newer"));
	assert_int_equal(kept, 63);
	assert_string_equal(synthetic_name(&names, first), "first");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(accepts_only_usable_ranges),
		cmocka_unit_test(listed_names_run_out_and_are_never_recycled),
		cmocka_unit_test(unlisted_names_take_turns_inside_their_half),
		cmocka_unit_test(a_kept_address_leaves_the_ring_which_never_runs_out),
		cmocka_unit_test(a_restored_address_is_not_given_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
