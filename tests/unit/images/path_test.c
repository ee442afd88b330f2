#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "images/unpack/limits.h"
#include "images/unpack/path.h"

static void names_are_cleaned_or_refused(void **state)
{
	static const struct {
		const char *claim, *name, *clean;
	} rows[] = {
		{ "a dot is the root", ".", "" },
		{ "a slash is the root", "/", "" },
		{ "an absolute name is inside", "/etc/x", "etc/x" },
		{ "dots and extra slashes go", ".//a/./b//", "a/b" },
		{ "dots within a name stay", "..a/.../b..", "..a/.../b.." },
		{ "any byte stays", "caf\xe9\\\n", "caf\xe9\\\n" },
		{ "a leading .. is refused", "../x", NULL },
		{ "an inner .. is refused", "a/../b", NULL },
		{ "a final .. is refused", "a/../", NULL },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		char out[PATH_MAX];
		struct error err;
		int result = path_clean(out, rows[i].name, &err);

		if (rows[i].clean ? result < 0 || strcmp(out, rows[i].clean) != 0 : result == 0)
			fail_msg("%s", rows[i].claim);
	}
}

/* Cleans a path of `total` bytes whose components have `each`. */
static int clean_repeated(size_t each, size_t total)
{
	char name[2 * PATH_MAX] = "", out[PATH_MAX];
	struct error err;

	for (size_t i = 0; i < total; i++)
		name[i] = i % (each + 1) == each ? '/' : 'a';
	return path_clean(out, name, &err) < 0 ? (int)err.code : -1;
}

static void limits_are_exact(void **state)
{
	assert_int_equal(clean_repeated(1, 2 * UNPACK_MAX_DEPTH), -1);
	assert_int_equal(clean_repeated(1, 2 * UNPACK_MAX_DEPTH + 1), ERROR_TOO_LARGE);
	assert_int_equal(clean_repeated(NAME_MAX, NAME_MAX), -1);
	assert_int_equal(clean_repeated(NAME_MAX + 1, NAME_MAX + 1), ERROR_TOO_LARGE);
	assert_int_equal(clean_repeated(200, PATH_MAX - 1), -1);
	assert_int_equal(clean_repeated(200, PATH_MAX), ERROR_TOO_LARGE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_are_cleaned_or_refused),
		cmocka_unit_test(limits_are_exact),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
