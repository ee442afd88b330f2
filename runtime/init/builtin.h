/* Performing one of the operations of builtin_protocol.h, in a process forked from a monitor. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "runtime/base/error.h"

/* The monitor sends this as it ends an input that is whole. A pipe's end alone proves nothing. */
#define BUILTIN_SIGNAL_WHOLE SIGUSR1

/* Numbers are -1 if they were not given. */
struct builtin_request {
	const char *path;
	const char *to;
	const char *after; /* a name */
	int64_t mode, mtime, limit;
	int64_t follow, recursive, replace;
};

typedef int builtin_operation(const struct builtin_request *request, struct error *err);

builtin_operation builtin_read, builtin_write, builtin_read_tree, builtin_write_tree, builtin_stat,
	builtin_list, builtin_mkdir, builtin_move, builtin_remove;

/*
 * The process has its user and folder, every signal blocked, and only the standard descriptors.
 * `home` is what a path's leading ~ means, or NULL.
 */
_Noreturn void builtin_run(char **argv, const char *home);

/* Reads standard input. Returns 0 only at the end of an upload that arrived whole. */
MUST_CHECK ssize_t builtin_receive(void *data, size_t size, struct error *err);

/* Writes to standard output. */
MUST_CHECK int builtin_send(const void *data, size_t length, struct error *err);

/* Sends the record of `path`. */
MUST_CHECK int builtin_describe(const char *path, bool follow, struct error *err);

/* An error in our own words. The manager goes by `errnum` alone. Returns -1. */
#define builtin_refuse(err, number, ...)                                                           \
	(error_set(err, ERROR_INVALID, __VA_ARGS__), (err)->errnum = (number), -1)
