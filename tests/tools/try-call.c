/* try-call NAME: makes one system call that a sandbox may refuse, and prints "ok" or the errno. */
#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TEXT(literal) ((long)(literal))

#ifdef __x86_64__
static int call_as_i386(void)
{
	long result = 20; /* getpid there */

	__asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
	puts(result < 0 ? strerrorname_np(-result) : "ok");
	return 0;
}
#endif

int main(int argc, char **argv)
{
	const struct {
		const char *name;
		long number, arguments[4];
	} calls[] = {
		{ "getpid", SYS_getpid, { 0 } },
		{ "x32-getpid", 0x40000000 | SYS_getpid, { 0 } },
		{ "unshare-user", SYS_unshare, { CLONE_NEWUSER } },
		{ "unshare-mount", SYS_unshare, { CLONE_NEWNS } },
		{ "clone-user", SYS_clone, { CLONE_NEWUSER | SIGCHLD } },
		{ "clone3", SYS_clone3, { 0 } },
		{ "io_uring", SYS_io_uring_setup, { 0 } },
		{ "bpf", SYS_bpf, { 0 } },
		{ "keyctl", SYS_keyctl, { 0 } },
		{ "perf", SYS_perf_event_open, { 0 } },
		{ "userfaultfd", SYS_userfaultfd, { 1 } },
		{ "mount", SYS_mount, { TEXT("x"), TEXT("/tmp"), TEXT("tmpfs") } },
		{ "fsopen", SYS_fsopen, { TEXT("tmpfs") } },
		{ "chroot", SYS_chroot, { TEXT("/tmp") } },
		{ "mknod", SYS_mknodat, { AT_FDCWD, TEXT("/tmp/node"), S_IFCHR | 0600, 0x103 } },
		{ "trace-init", SYS_ptrace, { PTRACE_SEIZE, 1 } },
		{ "unix", SYS_socket, { AF_UNIX, SOCK_STREAM } },
		{ "vsock", SYS_socket, { AF_VSOCK, SOCK_STREAM } },
		{ "packet", SYS_socket, { AF_PACKET, SOCK_RAW } },
		{ "raw", SYS_socket, { AF_INET, SOCK_RAW, 6 } },
		{ "netfilter", SYS_socket, { AF_NETLINK, SOCK_RAW, NETLINK_NETFILTER } },
		{ "setuid-file",
		  SYS_openat,
		  { AT_FDCWD, TEXT("made"), O_CREAT | O_WRONLY, S_ISUID | 0755 } },
		{ "setuid-tmpfile",
		  SYS_openat,
		  { AT_FDCWD, TEXT("."), O_TMPFILE | O_WRONLY, S_ISUID | 0755 } },
	};

#ifdef __x86_64__
	if (argc == 2 && strcmp(argv[1], "i386-getpid") == 0)
		return call_as_i386();
#endif
	for (size_t i = 0; argc == 2 && i < sizeof(calls) / sizeof(calls[0]); i++) {
		const long *with = calls[i].arguments;

		if (strcmp(calls[i].name, argv[1]) != 0)
			continue;
		if (syscall(calls[i].number, with[0], with[1], with[2], with[3], 0, 0) < 0)
			puts(strerrorname_np(errno));
		else
			puts("ok");
		return 0;
	}
	fputs("try-call: no such call\n", stderr);
	return 2;
}
