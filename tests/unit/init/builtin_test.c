#include "runtime/init/builtin.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "runtime/init/protocol.h"
#include "runtime/init/tree_erase.h"
#include "tests/unit/claims.h"
#include "tests/unit/init/memory_file.h"

static char folder[64];

static int make_folder(void **state)
{
	snprintf(folder, sizeof(folder), "/tmp/builtin-XXXXXX");
	return mkdtemp(folder) && chdir(folder) == 0 ? 0 : -1;
}

static int remove_folder(void **state)
{
	struct error err;

	return tree_erase(AT_FDCWD, folder, ERASE_OWN, &err);
}

/* Returns the errno of its failure, or 0. */
static int perform(const char *const *argv, const char *input, bool whole)
{
	AUTO_MEMORY_FILE struct memory_file in = memory_file_of(input, strlen(input));
	AUTO_MEMORY_FILE struct memory_file out = memory_file_of("", 0);
	AUTO_MEMORY_FILE struct memory_file said = memory_file_of("", 0);
	struct exec_failure failure = { 0 };
	sigset_t all;
	int status;

	sigfillset(&all);
	if (fork() == 0) {
		sigprocmask(SIG_SETMASK, &all, NULL);
		lseek(in.fd, 0, SEEK_SET);
		dup2(in.fd, STDIN_FILENO);
		dup2(out.fd, STDOUT_FILENO);
		dup2(said.fd, STDERR_FILENO);
		if (whole)
			raise(BUILTIN_SIGNAL_WHOLE);
		builtin_run((char **)argv, NULL);
	}
	assert_true(wait(&status) > 0);
	assert_int_equal(pread(said.fd, &failure, sizeof(failure), 0),
			 status ? sizeof(failure) : 0);
	return failure.errnum;
}

#define ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void what_a_later_manager_asks_for_is_refused_undone(void **state)
{
	assert_int_equal(perform(ARGV("chown", "path=a"), "", true), ENOSYS);
	assert_int_equal(perform(ARGV("mkdir", "path=a", "owner=7"), "", true), ENOSYS);
	assert_int_equal(access("a", F_OK), -1);
	assert_int_equal(perform(ARGV("mkdir", "path=a"), "", true), 0);
	assert_int_equal(access("a", F_OK), 0);
}

static void an_end_of_input_alone_commits_nothing(void **state)
{
	char text[16];

	assert_int_equal(perform(ARGV("write", "path=a/f"), "old", true), 0);
	assert_int_equal(perform(ARGV("write", "path=a/f"), "new", false), ECANCELED);
	assert_int_equal(file_read_at(AT_FDCWD, "a/f", text, sizeof(text)), 3);
	assert_string_equal(text, "old");
	assert_int_equal(perform(ARGV("write_tree", "path=b/c"), "", false), ECANCELED);
	assert_int_equal(access("b", F_OK), -1);
}

static void a_failure_takes_back_only_the_parents_that_it_made(void **state)
{
	char path[400];

	assert_int_equal(perform(ARGV("mkdir", "path=stood"), "", true), 0);
	snprintf(path, sizeof(path), "path=stood//new/./er/%0300d", 0);
	assert_int_equal(perform(ARGV("mkdir", path), "", true), ENAMETOOLONG);
	assert_int_equal(perform(ARGV("mkdir", "path=missing/../stood/x"), "", true), ENOENT);
	assert_int_equal(access("missing", F_OK), -1);
	assert_int_equal(rmdir("stood"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(what_a_later_manager_asks_for_is_refused_undone,
						make_folder, remove_folder),
		cmocka_unit_test_setup_teardown(an_end_of_input_alone_commits_nothing, make_folder,
						remove_folder),
		cmocka_unit_test_setup_teardown(a_failure_takes_back_only_the_parents_that_it_made,
						make_folder, remove_folder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
