/*
 * A mount can protect only a name that exists. So Landlock denies the command all creation, and a
 * seccomp filter hands each call that creates to a supervisor, which makes the permitted names
 * itself. Whatever the supervisor lets the kernel go on with, Landlock refuses, so changing a path
 * after it has been read gains nothing.
 *
 * The session's own filter has already refused io_uring and the calls of other architectures.
 */
#include "runtime/init/guard.h"

#include <fcntl.h>
#include <linux/btrfs.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "runtime/base/file.h"
#include "runtime/base/message.h"
#include "runtime/base/path.h"
#include "runtime/base/text.h"
#include "runtime/confine/guard_list.h"
#include "runtime/init/guard_supervisor.h"

#define LARGEST_LIST (64 * 1024 * 1024)

#define CREATION                                                                                   \
	(LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR |                              \
	 LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |                              \
	 LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK |                            \
	 LANDLOCK_ACCESS_FS_MAKE_SYM | LANDLOCK_ACCESS_FS_REFER)

int guard_load(struct guard *guard, struct error *err)
{
	AUTO_CLOSE int fd = open(GUARD_LIST_PATH, O_RDONLY | O_CLOEXEC);

	guard->list = fd < 0 ? NULL : file_slurp(fd, LARGEST_LIST, &guard->length);
	return guard->list ? 0 : error_sys(err, "cannot read the list of protected paths");
}

/* Some filesystems ignore case. */
static bool is_within(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	return strncasecmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

/* The nearest entry decides: a hidden folder may have a writable one in it. */
bool guard_forbids(const struct guard *guard, const char *path, bool moved)
{
	size_t forbidden = 0, writable = 0;

	GUARD_FOREACH(entry, guard) {
		const char *listed = entry + 1;

		if (*entry == GUARD_FORBIDDEN && moved && is_within(listed, path))
			return true;
		if (*entry == GUARD_FORBIDDEN && is_within(path, listed))
			forbidden = MAX(forbidden, strlen(listed));
		if (*entry == GUARD_WRITABLE && path_is_within(path, listed))
			writable = MAX(writable, strlen(listed));
	}
	return forbidden && forbidden >= writable;
}

static int grant(int ruleset_fd, const char *path, uint64_t access)
{
	AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
	struct landlock_path_beneath_attr rule = { .allowed_access = access, .parent_fd = fd };

	/* What the host has since removed needs no grant. */
	if (fd < 0)
		return errno == ENOENT || errno == EACCES ? 0 : -1;
	return syscall(SYS_landlock_add_rule, ruleset_fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static int deny_creation(const struct guard *guard, struct error *err)
{
	/* A read-only mount does not stop a write to a named pipe. */
	struct landlock_ruleset_attr handled = { .handled_access_fs =
							 CREATION | LANDLOCK_ACCESS_FS_WRITE_FILE };
	AUTO_CLOSE int fd = syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);

	if (fd < 0) {
		error_sys(err, "cannot use Landlock, which protects the host's files");
		return error_remedy(err, "add landlock to the kernel's lsm= boot parameter");
	}
	GUARD_FOREACH(entry, guard)
		if ((*entry == GUARD_WRITABLE &&
		     grant(fd, entry + 1, LANDLOCK_ACCESS_FS_WRITE_FILE) < 0) ||
		    (*entry == GUARD_FREE && grant(fd, entry + 1, CREATION) < 0))
			return error_sys(err, "cannot permit writes to %s", entry + 1);
	if (syscall(SYS_landlock_restrict_self, fd, 0) < 0)
		return error_sys(err, "cannot confine the command with Landlock");
	return 0;
}

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define SKIP(value, if_so, if_not) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, if_so, if_not)
#define ALLOW RETURN(SECCOMP_RET_ALLOW)
#define NOTIFY RETURN(SECCOMP_RET_USER_NOTIF)
#define REFUSE(errnum) RETURN(SECCOMP_RET_ERRNO | (errnum))

#define SOCKET_TYPE_BITS 0xf

struct program {
	struct sock_filter code[128];
	unsigned short length;
};

#define EMIT(program, ...)                                                                         \
	do {                                                                                       \
		const struct sock_filter part[] = { __VA_ARGS__ };                                 \
		memcpy((program)->code + (program)->length, part, sizeof(part));                   \
		(program)->length += COUNT_OF(part);                                               \
	} while (0)

/* Either end of a datagram pair could still send to any path. */
static void refuse_unix_sockets(struct program *program)
{
	EMIT(program, SKIP(SYS_socket, 0, 4), LOAD(args[0]), SKIP(AF_UNIX, 0, 1), REFUSE(EPERM),
	     ALLOW);
	EMIT(program, SKIP(SYS_socketpair, 0, 6), LOAD(args[1]),
	     BPF_STMT(BPF_ALU | BPF_AND | BPF_K, SOCKET_TYPE_BITS), SKIP(SOCK_STREAM, 2, 0),
	     SKIP(SOCK_SEQPACKET, 1, 0), REFUSE(EPERM), ALLOW);
}

/* These make and remove folders unseen by Landlock, and a snapshot would show what is hidden. */
static void refuse_subvolumes(struct program *program)
{
	static const uint32_t requests[] = {
		BTRFS_IOC_SUBVOL_CREATE,  BTRFS_IOC_SUBVOL_CREATE_V2, BTRFS_IOC_SNAP_CREATE,
		BTRFS_IOC_SNAP_CREATE_V2, BTRFS_IOC_SNAP_DESTROY,     BTRFS_IOC_SNAP_DESTROY_V2,
	};

	EMIT(program, SKIP(SYS_ioctl, 0, 2 * COUNT_OF(requests) + 2), LOAD(args[1]));
	for (size_t i = 0; i < COUNT_OF(requests); i++)
		EMIT(program, SKIP(requests[i], 0, 1), REFUSE(EPERM));
	EMIT(program, ALLOW);
}

static void hand_over(struct program *program, const struct guarded_call *call)
{
	if (call->action != GUARDED_OPEN || !call->flags) {
		EMIT(program, SKIP(call->number, 0, 1), NOTIFY);
		return;
	}
	EMIT(program, SKIP(call->number, 0, 4),
	     BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
		      offsetof(struct seccomp_data, args) + (call->flags - 1) * sizeof(uint64_t)),
	     BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_CREAT, 0, 1), NOTIFY, ALLOW);
}

static int load_filter(const struct guard *guard)
{
	struct program program = { 0 };
	bool unix_sockets = false;

	GUARD_FOREACH(entry, guard)
		unix_sockets |= *entry == GUARD_UNIX_SOCKETS;

	/* The flags of openat2 are behind a pointer. Its callers fall back on openat. */
	EMIT(&program, LOAD(nr), SKIP(SYS_openat2, 0, 1), REFUSE(ENOSYS));
	refuse_subvolumes(&program);
	if (!unix_sockets)
		refuse_unix_sockets(&program);
	for (const struct guarded_call *call = guarded_calls; call->action; call++)
		hand_over(&program, call);
	EMIT(&program, ALLOW);
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
		       SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
		       &(struct sock_fprog){ program.length, program.code });
}

int guard_enter(const struct guard *guard, int socket_fd, struct error *err)
{
	if (deny_creation(guard, err) < 0)
		return -1;

	AUTO_CLOSE int fd = load_filter(guard);
	if (fd < 0 ||
	    message_send(socket_fd, &(struct message){ .fds = { fd }, .fd_count = 1 }, 0) < 0)
		return error_sys(err, "cannot have the command's new files supervised");
	return 0;
}
