#include "cli/full/parts.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "tests/unit/claims.h"

struct watcher {
	bool swaps, saw_own, saw_secret;
};

static void make_file(const char *path, const char *text, off_t size)
{
	AUTO_CLOSE int fd = creat(path, 0600);

	assert_true(file_write_all(fd, text, strlen(text)) == 0 && ftruncate(fd, size) == 0);
}

/* The first piece leaves while "1" is read, after "2" has been found and before it is opened. */
static int watch(void *context, const void *data, size_t length, struct error *err)
{
	struct watcher *watcher = context;

	if (watcher->swaps)
		assert_true(rename("tree/a", "moved") == 0 && symlink("../outside", "tree/a") == 0);
	watcher->swaps = false;
	watcher->saw_own |= memmem(data, length, "public", 6) != NULL;
	watcher->saw_secret |= memmem(data, length, "secret", 6) != NULL;
	return 0;
}

/* A session that has the folder mounted can do this while its owner copies the folder. */
static void reads_nothing_through_a_folder_that_became_a_link(void **state)
{
	static const char *const made[] = { "tree/a", "tree",      "moved/1", "moved/2",
					    "moved",  "outside/2", "outside" };
	char folder[] = "/tmp/tree-pack-XXXXXX";
	struct watcher calm = { 0 }, raced = { .swaps = true };
	struct error err;

	assert_true(mkdtemp(folder) && chdir(folder) == 0);
	assert_true(!mkdir("tree", 0700) && !mkdir("tree/a", 0700) && !mkdir("outside", 0700));
	make_file("tree/a/1", "", 1 << 20);
	make_file("tree/a/2", "public", 6);
	make_file("outside/2", "secret", 6);

	int control = tree_pack("tree", &(struct tree_stream){ watch, .context = &calm }, &err);
	int outcome = tree_pack("tree", &(struct tree_stream){ watch, .context = &raced }, &err);
	for (size_t i = 0; i < COUNT_OF(made); i++)
		remove(made[i]);
	rmdir(folder);

	assert_true(control == 0 && calm.saw_own);
	assert_false(raced.saw_secret);
	assert_true(outcome < 0);
	assert_error("the failure names the file", &err, "a/2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_nothing_through_a_folder_that_became_a_link),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
