/* Steps that the manager's helper programs share as they confine themselves. */
#pragma once

#include <sys/resource.h>

#include "runtime/base/error.h"

/* For seccomp's allow lists: what any C program needs, and what OpenSSL and an event loop add. */
#define HELPER_CALLS                                                                               \
	"brk munmap mremap madvise futex sigaltstack rt_sigreturn restart_syscall exit "           \
	"exit_group "
#define HELPER_TLS_CALLS                                                                           \
	HELPER_CALLS "getrandom getpid gettid clock_gettime gettimeofday time rt_sigprocmask "

/* The main() of a helper whose one argument is the id to become. It logs the failure of `run`. */
_Noreturn void helper_main(int argc, char **argv, int (*run)(uid_t id, struct error *err));

/* Raises the limit on open files as far as it goes, and writes it to `count`. */
MUST_CHECK int helper_claim_descriptors(rlim_t *count, struct error *err);

/* 0 leaves a limit as it is, and none is raised. */
struct helper_limits {
	rlim_t files, memory, cpu_s;
};

/* Also gives up core dumps, and the manager's log unless ASan needs it for its reports. */
MUST_CHECK int helper_give_up_resources(struct helper_limits limits, struct error *err);

/* Becomes untraceable, and dies with the manager. A change of ids resets both, so do that first. */
MUST_CHECK int helper_tie_to_manager(struct error *err);
