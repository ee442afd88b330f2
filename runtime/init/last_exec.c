/*
 * A seccomp filter lets execve through only if two of its unused argument registers hold a random
 * password. The password exists only in this process's memory and registers, which that one call
 * replaces, and reading a filter back needs CAP_SYS_ADMIN. So no supervisor has to stay alive.
 *
 * The session's own filter has already refused the calls of other architectures.
 */
#include "runtime/init/last_exec.h"

#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>

#include "runtime/base/cleanup.h"

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define SKIP_IF(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, count, 0)
#define REFUSE RETURN(SECCOMP_RET_ERRNO | EPERM)
#define REQUIRE_WORD(i)                                                                            \
	LOAD(offsetof(struct seccomp_data, args[3]) + (i) * sizeof(uint32_t)),                     \
		SKIP_IF(password->words[i], 1), REFUSE

union password {
	uint64_t registers[2];
	uint32_t words[4];
};

static int load_filter(const union password *password)
{
	struct sock_filter code[] = {
		LOAD(offsetof(struct seccomp_data, nr)),
		SKIP_IF(SYS_execve, 3),
		SKIP_IF(SYS_execveat, 1),
		RETURN(SECCOMP_RET_ALLOW),
		REFUSE,
		REQUIRE_WORD(0),
		REQUIRE_WORD(1),
		REQUIRE_WORD(2),
		REQUIRE_WORD(3),
		RETURN(SECCOMP_RET_ALLOW),
	};

	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0,
		       &(struct sock_fprog){ COUNT_OF(code), code });
}

static void try(const char *path, char *const argv[], const union password *password)
{
	syscall(SYS_execve, path, argv, environ, password->registers[0], password->registers[1]);
}

void last_exec(char *const argv[])
{
	const char *folders = getenv("PATH");
	union password password;
	int errnum = ENOENT;

	if (getrandom(&password, sizeof(password), 0) != sizeof(password) ||
	    load_filter(&password) < 0)
		return;
	if (strchr(argv[0], '/') || !folders) {
		try(argv[0], argv, &password);
		return;
	}
	for (int length; *folders; folders += length + (folders[length] == ':')) {
		char path[PATH_MAX];

		length = strcspn(folders, ":");
		if (snprintf(path, sizeof(path), "%.*s%s%s", length, folders, length ? "/" : "",
			     argv[0]) >= PATH_MAX)
			continue;
		try(path, argv, &password);
		if (errno != ENOENT && errno != ENOTDIR)
			errnum = errno;
	}
	errno = errnum;
}
