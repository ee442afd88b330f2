#include "tests/unit/policy/settings.h"

#define LIMITS(members) "{'limits': {" members "}}"

static void limits_are_read_as_numbers_or_text(void **state)
{
	assert_described("{}", "limits", "{'memory': 1073741824, 'cpus': null, 'pids': 1024}");
	assert_described(LIMITS("'memory': '8m', 'cpus': 0.01, 'pids': 4"), "limits",
			 "{'memory': 8388608, 'cpus': 0.01, 'pids': 4}");
	assert_described(LIMITS("'memory': 9000000, 'cpus': ' 2.0 ', 'pids': '64'"), "limits",
			 "{'memory': 9000000, 'cpus': 2, 'pids': 64}");
	assert_described(LIMITS("'cpus': 1.001"), "limits",
			 "{'memory': 1073741824, 'cpus': 1.001, 'pids': 1024}");
}

static void a_default_that_is_written_out_was_asked_for(void **state)
{
	AUTO_ENVIRONMENT struct environment *environment = settings(LIMITS("'pids': 1024"));

	assert_true(environment->limits.pids.asked);
	assert_false(environment->limits.memory.asked);
	assert_false(environment->limits.millicpus.asked);
}

static void scratch_is_half_of_memory_unless_given(void **state)
{
	assert_described("{}", "scratch", "536870912");
	assert_described(LIMITS("'memory': '8M'"), "scratch", "4194304");
	assert_described("{'scratch': '2G', 'limits': {'memory': '4G'}}", "scratch", "2147483648");
}

static void zero_and_nonsense_never_mean_no_limit(void **state)
{
	static const struct refusal rows[] = {
		{ LIMITS("'memory': 0"), "limits: memory: 0B is too small" },
		{ LIMITS("'memory': 512"), "a number with no unit is bytes" },
		{ LIMITS("'memory': -1"), "0 or more" },
		{ LIMITS("'memory': '65T'"), "too large" },
		{ LIMITS("'memory': 'max'"), "not a size" },
		{ LIMITS("'cpus': 0"), "out of range" },
		{ LIMITS("'cpus': '-1'"), "out of range" },
		{ LIMITS("'cpus': 1e300"), "out of range" },
		{ LIMITS("'cpus': 'nan'"), "not a number" },
		{ LIMITS("'cpus': '0x2'"), "not a number" },
		{ LIMITS("'cpus': '1,5'"), "not a number" },
		{ LIMITS("'cpus': ''"), "not a number" },
		{ LIMITS("'cpus': true"), "expected a number" },
		{ LIMITS("'pids': 3"), "from 4 to 4194304" },
		{ LIMITS("'pids': 4194305"), "from 4 to 4194304" },
		{ LIMITS("'pids': 10.5"), "whole number" },
		{ LIMITS("'cpu': 1"), "nearest valid key is \"cpus\"" },
		{ "{'scratch': 0}", "scratch: 0B is too small" },
		{ "{'scratch': '1G'}", "default limit of 1G" },
	};

	assert_refusals(rows, COUNT_OF(rows));
}

static bool fits(uint64_t memory, uint64_t scratch, struct error *err)
{
	return limits_fit_scratch(&(struct limits){ .memory = { memory, true } }, &scratch, err) ==
	       0;
}

static uint64_t megabytes_after(const char *text, const char *words)
{
	const char *at = strstr(text, words);

	assert_claim(text, at);
	return strtoull(at + strlen(words), NULL, 10) * MIB;
}

static void both_remedies_for_too_much_scratch_work(void **state)
{
	for (int round = 0; round < 5000; round++) {
		uint64_t memory = 8 * MIB + ((uint64_t)pick(1U << 20) << pick(20));
		uint64_t scratch = memory - memory / 10 + 1 + pick(GIB);
		struct error err, unused;

		assert_true(fits(memory, 0, &err));
		assert_false(fits(memory, scratch, &err));
		assert_true(fits(megabytes_after(err.remedy, "memory) to "), scratch, &unused));
		assert_true(fits(memory, megabytes_after(err.remedy, "scratch to "), &unused));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(limits_are_read_as_numbers_or_text),
		cmocka_unit_test(a_default_that_is_written_out_was_asked_for),
		cmocka_unit_test(scratch_is_half_of_memory_unless_given),
		cmocka_unit_test(zero_and_nonsense_never_mean_no_limit),
		cmocka_unit_test(both_remedies_for_too_much_scratch_work),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
