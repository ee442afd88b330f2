/* Seccomp allow lists, written as tables and compiled by libseccomp. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

#include "runtime/base/error.h"

/* Matches when (argument & mask) == value. A mask of 0 always matches. */
struct syscall_test {
	unsigned argument;
	uint64_t mask;
	uint64_t value;
};

/* Applies to `name` when both tests match. Rules for one call must not contradict each other. */
struct syscall_rule {
	const char *name;
	int errnum; /* 0 allows the call */
	struct syscall_test tests[2];
};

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

/* Confines this thread and all that it starts. Needs no_new_privs. */
MUST_CHECK int syscall_filter_load(const struct sock_fprog *program, struct error *err);

/* Compiles and loads, for a process that confines itself once. */
MUST_CHECK int syscall_filter_enter(const struct syscall_policy *policies, size_t count,
				    struct error *err);
