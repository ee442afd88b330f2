/*
 * The file operations that init performs itself. Each travels as a command with COMMAND_BUILTIN,
 * whose arguments are the operation's name and then KEY=VALUE strings. As in protocol.h, names and
 * layouts never change; an init that lacks an operation or a key fails with ENOSYS.
 *
 * On success it exits with 0, having written bytes, an archive or records to standard output. On
 * failure it writes a struct exec_failure to standard error.
 */
#pragma once

#include <stdint.h>

#define BUILTIN_READ "read"
#define BUILTIN_WRITE "write"
#define BUILTIN_READ_TREE "read_tree"
#define BUILTIN_WRITE_TREE "write_tree"
#define BUILTIN_STAT "stat"
#define BUILTIN_LIST "list"
#define BUILTIN_MKDIR "mkdir"
#define BUILTIN_MOVE "move"
#define BUILTIN_REMOVE "remove"

/* The most names on a page, and the most bytes of records from one operation. */
#define BUILTIN_MAX_LIMIT 1000
#define BUILTIN_MAX_RECORDS (320 * 1024)

/* Its name and its link's target follow. One with no name ends a page that is not the last. */
struct builtin_record {
	int64_t size;
	int64_t mtime_ms;
	uint32_t mode; /* with the type */
	uint32_t uid;
	uint32_t gid;
	uint16_t name_length;
	uint16_t target_length;
};
