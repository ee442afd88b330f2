/*
 * ask-filter: reads lines of "LABEL NUMBER [ARGUMENT...]", and prints each label with what this
 * process's seccomp filter says to that system call: "passes", or an errno.
 *
 * No call is ever run. A second filter hands each to a thread that only answers it, and the kernel
 * lets a refusal by the first filter outrank that.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MARK 0x5a17c0deL /* in the sixth argument of the calls that are only questions */
#define PASSES 4000      /* no real errno */

static int listener_fd;

static void *answer(void *unused)
{
	for (;;) {
		struct seccomp_notif notice = { 0 };

		if (ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_RECV, &notice) == 0)
			ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_SEND,
			      &(struct seccomp_notif_resp){ .id = notice.id, .error = -PASSES });
	}
	return NULL;
}

static int catch_marked_calls(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[5])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, MARK, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	pthread_t thread;

	listener_fd =
		syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
			&(struct sock_fprog){ sizeof(code) / sizeof(*code), code });
	return listener_fd < 0 || pthread_create(&thread, NULL, answer, NULL) != 0 ? -1 : 0;
}

/* The C library's syscall() could leave the mark in its register, for the next call to carry. */
static int ask(const long words[6])
{
	int errnum = syscall(words[0], words[1], words[2], words[3], words[4], words[5], MARK) < 0
			     ? errno
			     : 0;

	syscall(SYS_getpid, 0L, 0L, 0L, 0L, 0L, 0L);
	return errnum;
}

int main(void)
{
	char line[256];

	if (catch_marked_calls() < 0) {
		perror("ask-filter");
		return 2;
	}
	while (fgets(line, sizeof(line), stdin)) {
		char *rest = line + strcspn(line, " ");
		int label_length = rest - line;
		long words[6];

		for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
			words[i] = strtoul(rest, &rest, 0);

		int errnum = ask(words);
		printf("%.*s %s\n", label_length, line,
		       errnum == PASSES ? "passes" : strerrorname_np(errnum));
	}
	return 0;
}
