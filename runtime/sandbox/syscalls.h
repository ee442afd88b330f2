/* The system calls that a session may make. Any other fails with ENOSYS. */
#pragma once

#include "runtime/confine/syscall_filter.h"

/* With `forbid_setuid`, no file can be given the setuid or setgid bit. */
MUST_CHECK int syscalls_compile(bool forbid_setuid, struct sock_fprog *out, struct error *err);
