/*
 * What the manager and session-unpack say to each other. `session-unpack JOB` reads one request,
 * does the job, sends one reply and exits.
 */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#define UNPACK_PROTOCOL_VERSION 1

/* Unpacks the input as UNPACK_TREE in the directory. Its reply is not to be trusted. */
#define UNPACK_JOB_EXTRACT "extract"
/* Puts the directory's filesystem on disk. */
#define UNPACK_JOB_SYNC "sync"
/* Puts the second directory's entries on disk, then deletes `name` from the first. */
#define UNPACK_JOB_ERASE "erase"

#define UNPACK_TREE "tree"

enum unpack_fd {
	UNPACK_FD_CONTROL = 3,
	UNPACK_FD_DIRECTORY,
	UNPACK_FD_SECOND, /* the input of an extract job, the second directory of an erase job */
};

enum unpack_message {
	UNPACK_REQUEST = 1, /* struct unpack_request */
	UNPACK_DONE,        /* struct unpack_report */
	UNPACK_FAILED,      /* struct error */
};

struct unpack_limits {
	uint64_t bytes;
	uint64_t entries;
};

struct unpack_request {
	struct unpack_limits limits;
	uid_t first_id;
	char name[NAME_MAX + 1];
};

#define UNPACK_MAX_WARNINGS 8
#define UNPACK_WARNING_SIZE 320

struct unpack_report {
	uint64_t bytes;
	uint64_t entries;
	char warnings[UNPACK_MAX_WARNINGS][UNPACK_WARNING_SIZE]; /* the unused ones are empty */
};
