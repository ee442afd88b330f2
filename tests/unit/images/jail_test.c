/* What code could do inside the unpacker's jail. Each claim is checked by a child that enters it.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "images/unpack/jail.h"
#include "tests/unit/images/scratch.h"

static int view_fd;

static bool only_reads_its_view(void)
{
	struct stat info;

	return fstatat(view_fd, "seen", &info, 0) == 0 && mkdirat(view_fd, "new", 0) < 0 &&
	       errno == EROFS && fstatat(view_fd, "../outside", &info, 0) < 0 && errno == ENOENT;
}

static bool sees_only_its_folder(void)
{
	struct stat info;

	return fstatat(AT_FDCWD, "/inside", &info, 0) == 0 &&
	       fstatat(AT_FDCWD, "../outside", &info, 0) < 0 && errno == ENOENT &&
	       fstatat(AT_FDCWD, scratch_path, &info, 0) < 0 && errno == ENOENT;
}

static bool gives_only_image_ids(void)
{
	return mkdirat(AT_FDCWD, "owned", 0) == 0 &&
	       fchownat(AT_FDCWD, "owned", 7, 65535, 0) == 0 &&
	       fchownat(AT_FDCWD, "owned", 65536, 0, 0) < 0 && errno == EINVAL;
}

static bool makes_no_socket(void)
{
	return socket(AF_INET, SOCK_STREAM, 0) < 0 && socket(AF_UNIX, SOCK_STREAM, 0) < 0;
}

static bool runs_no_new_code(void)
{
	return syscall(SYS_execve, "/absent", NULL, NULL) < 0 && errno == ENOSYS &&
	       mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;
}

static bool makes_no_whiteout(void)
{
	return mknodat(AT_FDCWD, "fifo", S_IFIFO, 0) == 0 &&
	       mknodat(AT_FDCWD, "whiteout", S_IFCHR, 0) < 0 &&
	       mknodat(AT_FDCWD, "stub", S_IFSOCK, 0) < 0;
}

static bool sets_no_trusted_attribute(void)
{
	int fd = open("/inside", O_RDONLY);

	return fsetxattr(fd, "trusted.overlay.opaque", "y", 1, 0) < 0 && errno == EPERM;
}

static void the_jail_holds(void **state)
{
	static const struct {
		const char *claim;
		bool (*holds)(void);
	} rows[] = {
		{ "it sees only its folder", sees_only_its_folder },
		{ "it only reads its view", only_reads_its_view },
		{ "it gives files only the image's ids", gives_only_image_ids },
		{ "it makes no socket", makes_no_socket },
		{ "it runs no new code", runs_no_new_code },
		{ "it makes no whiteout and no stub", makes_no_whiteout },
		{ "it sets no trusted attribute", sets_no_trusted_attribute },
	};
	struct stat info;

	skip_unless_root();
	assert_return_code(mkdirat(scratch_fd, "outside", 0755), errno);
	assert_return_code(mkdirat(scratch_fd, "jail", 0755), errno);
	assert_return_code(mkdirat(scratch_fd, "jail/inside", 0755), errno);
	assert_return_code(mkdirat(scratch_fd, "view", 0755), errno);
	assert_return_code(mkdirat(scratch_fd, "view/seen", 0755), errno);
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct error err;
		int status = -1;
		pid_t pid = fork();

		if (pid == 0) {
			int fd = openat(scratch_fd, "jail", O_RDONLY);
			struct jail_options options = { .directory_fd = fd,
							.first_id = SCRATCH_FIRST_ID,
							.view_fds = &view_fd,
							.view_count = 1 };

			view_fd = openat(scratch_fd, "view", O_RDONLY);
			_exit(jail_enter(&options, &err) < 0 ? 2 : !rows[i].holds());
		}
		if (waitpid(pid, &status, 0) != pid || status != 0)
			fail_msg("%s: wait status %#x", rows[i].claim, status);
	}
	assert_return_code(fstatat(scratch_fd, "jail/owned", &info, 0), errno);
	assert_int_equal(info.st_uid, 7);
	assert_int_equal(info.st_gid, 65535);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(the_jail_holds, scratch_make, scratch_remove),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
