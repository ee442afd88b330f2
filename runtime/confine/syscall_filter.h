/* Seccomp allow lists, written as tables and compiled by libseccomp. */
#pragma once

#include <fcntl.h>
#include <linux/filter.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "runtime/base/error.h"

/* Matches when (argument & mask) == value. A mask of 0 always matches, but see ARGUMENT_IS_SET. */
struct syscall_test {
	unsigned argument;
	uint64_t mask;
	uint64_t value;
};

/* The call is not made, and returns 0. */
#define SYSCALL_IGNORED (-1)

/* Applies to `name` when all tests match. Rules for one call must not contradict each other. */
struct syscall_rule {
	const char *name;
	int errnum; /* 0 allows the call; or an errno, or SYSCALL_IGNORED */
	struct syscall_test tests[3];
};

/* clang-format off */
#define ARGUMENT_IS(argument, value) { argument, UINT32_MAX, value }

/* For pointers, all of whose bits count. */
#define ARGUMENT_IS_NULL(argument) { argument, UINT64_MAX, 0 }
#define ARGUMENT_IS_SET(argument) { argument, 0, 1 }

/* Rows for a table of rules: memory that is never executable, and files that are only read. */
#define ALLOW_MAPPING_DATA \
	{ "mmap", 0, { { 2, PROT_EXEC, 0 } } }, \
	{ "mmap2", 0, { { 2, PROT_EXEC, 0 } } }, \
	{ "mprotect", 0, { { 2, PROT_EXEC, 0 } } }
#define ALLOW_OPENING_TO_READ { "openat", 0, { { 2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY } } }

/*
 * Other protocols would have the kernel load, and expose, rarely audited modules. The type counts
 * too: with protocol 0, other types stand for SCTP, DCCP and packet sockets.
 */
#define SOCKET_TYPE_IS(type) { 1, 0xf, type }
#define ALLOW_SOCKET(family, type, protocol) \
	{ "socket", 0, { ARGUMENT_IS(0, family), SOCKET_TYPE_IS(type), ARGUMENT_IS(2, protocol) } }
#define ALLOW_TCP_AND_UDP(family) \
	ALLOW_SOCKET(family, SOCK_STREAM, 0), ALLOW_SOCKET(family, SOCK_STREAM, IPPROTO_TCP), \
	ALLOW_SOCKET(family, SOCK_DGRAM, 0), ALLOW_SOCKET(family, SOCK_DGRAM, IPPROTO_UDP)
/* clang-format on */

struct syscall_policy {
	const char
		*allowed; /* names separated by spaces; those of other architectures are skipped */
	const struct syscall_rule *rules;
	size_t rule_count;
	bool kill; /* any other call ends the process, instead of failing with ENOSYS */
};

/* Compiles the union of `policies`; the first decides `kill`. The caller frees `out->filter`. */
MUST_CHECK int syscall_filter_compile(const struct syscall_policy *policies, size_t count,
				      struct sock_fprog *out, struct error *err);

/* Puts refusals in front of `program`, where they may contradict it. On failure it is unchanged. */
MUST_CHECK int syscall_filter_except(struct sock_fprog *program, const struct syscall_rule *rules,
				     size_t count, struct error *err);

/* Confines every thread of this process, and all that they start. Needs no_new_privs. */
MUST_CHECK int syscall_filter_load(const struct sock_fprog *program, struct error *err);

/* Compiles and loads, for a process that confines itself once. */
MUST_CHECK int syscall_filter_enter(const struct syscall_policy *policies, size_t count,
				    struct error *err);
