#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "images/unpack/erase.h"
#include "tests/unit/images/scratch.h"

static void depth_costs_no_descriptors(void **state)
{
	struct rlimit usual;
	AUTO_CLOSE int fd = dup(scratch_fd);

	/* The name that a hoisted directory would take first. */
	for (int depth = 0; depth < 3000; depth++) {
		AUTO_CLOSE int parent_fd = take_fd(&fd);

		assert_return_code(mkdirat(parent_fd, "deep-0", 0700), errno);
		fd = openat(parent_fd, "deep-0", O_PATH);
	}
	close_fd(&fd);
	getrlimit(RLIMIT_NOFILE, &usual);
	assert_return_code(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, usual.rlim_max }), errno);

	int result = erase_at(scratch_fd, "deep-0");
	setrlimit(RLIMIT_NOFILE, &usual);
	assert_return_code(result, errno);
	assert_int_equal(scratch_count("."), 0);
}

static void links_are_not_followed(void **state)
{
	assert_return_code(mkdirat(scratch_fd, "kept", 0700), errno);
	assert_return_code(mkdirat(scratch_fd, "kept/inside", 0700), errno);
	assert_return_code(mkdirat(scratch_fd, "tree", 0700), errno);
	assert_return_code(symlinkat("../kept", scratch_fd, "tree/link"), errno);
	assert_return_code(symlinkat("kept", scratch_fd, "link"), errno);

	assert_int_equal(erase_at(scratch_fd, "tree"), 0);
	assert_int_equal(erase_at(scratch_fd, "link"), 0);
	assert_int_equal(erase_at(scratch_fd, "absent"), 0);
	assert_int_equal(scratch_count("."), 1);
	assert_int_equal(scratch_count("kept"), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(depth_costs_no_descriptors, scratch_make,
						scratch_remove),
		cmocka_unit_test_setup_teardown(links_are_not_followed, scratch_make,
						scratch_remove),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
