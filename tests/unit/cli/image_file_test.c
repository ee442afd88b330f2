#include "cli/image_file.h"

#include "tests/unit/claims.h"

static void tells_a_file_from_a_name_by_spelling(void **state)
{
	static const char *const files[] = { "/x",    "./x",        "../x",  "-",
					     "a.tar", "d/a.tar.gz", "A.TGZ", "a.json" };
	static const char *const names[] = { "debian",  "team/debian:12", "Makefile",
					     "a.tar:1", "python3.11",     "sha256:0123" };

	for (size_t i = 0; i < COUNT_OF(files); i++)
		assert_claim(files[i], image_file_is_meant(files[i]));
	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_claim(names[i], !image_file_is_meant(names[i]));
}

static void derives_a_valid_name(void **state)
{
	static const char *const rows[][2] = {
		{ "debian.tar.gz", "debian" }, { "/a.b/alpine-3.19_x.TAR.ZST", "alpine-3.19_x" },
		{ "./rootfs", "rootfs" },      { "my image (1).tgz", "my-image-1" },
		{ "._hidden.tar", "hidden" },  { "\346\227\245.tar", "(none)" },
		{ ".tar", "(none)" },
	};
	char long_path[400] = "";
	char out[IMAGE_NAME_SIZE];

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		const char *name = image_file_default_name(rows[i][0], out);

		assert_same(rows[i][0], name ? name : "(none)", rows[i][1]);
	}
	memset(long_path, 'x', sizeof(long_path) - 1);
	assert_int_equal(strlen(image_file_default_name(long_path, out)), IMAGE_NAME_SIZE - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tells_a_file_from_a_name_by_spelling),
		cmocka_unit_test(derives_a_valid_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
