/*
 * What the manager and session-unpack say to each other. `session-unpack JOB` reads one request,
 * does the job, sends one reply and exits. Each job's descriptors are listed in order.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "images/platform.h"

#define UNPACK_PROTOCOL_VERSION 2

/* These three parse a tenant's bytes, in a jail of one directory. Their replies are not trusted. */

/* (directory, input, plan) Unpacks the input as UNPACK_TREE. If that holds images, plans them. */
#define UNPACK_JOB_EXTRACT "extract"
/* (directory, plan) Applies the layers of the plan's `image` to UNPACK_ROOT. */
#define UNPACK_JOB_APPLY "apply"
/* (directory, input) Applies the input, a snapshot, to UNPACK_ROOT and UNPACK_SCRATCH. */
#define UNPACK_JOB_STACK "stack"

/* These two parse nothing, and their jail is the store. held.h explains them. */

/* (store) Makes `tree` a copy of the first of `others`, with stubs for its files. */
#define UNPACK_JOB_SKELETON "skeleton"
/* (store) Replaces the stubs in `tree`, links what `others` have too, and measures it. */
#define UNPACK_JOB_SHARE "share"

/* (output, plan, root, [scratch]) Writes an OCI archive of trees that it can only read. */
#define UNPACK_JOB_EXPORT "export"

/* (directory) Deletes `name` from it, and then puts its filesystem on disk. */
#define UNPACK_JOB_SYNC "sync"
/* (directory, trees) Puts the second's entries on disk, then deletes `name` from the first. */
#define UNPACK_JOB_ERASE "erase"

#define UNPACK_TREE "tree"
#define UNPACK_ROOT "root"
#define UNPACK_SCRATCH "scratch"

/* A whiteout's name, so no image can have a file of its own there. */
#define UNPACK_SCRATCH_PREFIX ".wh..wh.scratch/"

/* In a snapshot's layer, this attribute holds a sparse file's whole path. */
#define UNPACK_PATH_ATTRIBUTE "sessiond.path"

enum unpack_fd {
	UNPACK_FD_CONTROL = 3,
	UNPACK_FD_FIRST,
	UNPACK_FD_SECOND,
	UNPACK_FD_THIRD,
	UNPACK_FD_FOURTH,
};

#define UNPACK_MAX_FDS 4

enum unpack_message {
	UNPACK_REQUEST = 1, /* struct unpack_request */
	UNPACK_DONE,        /* struct unpack_report */
	UNPACK_FAILED,      /* struct error */
};

struct unpack_limits {
	uint64_t bytes;
	uint64_t entries;
};

#define UNPACK_PATH_SIZE 96
#define UNPACK_MAX_OTHERS 16

struct unpack_request {
	struct unpack_limits limits;
	uid_t first_id;
	char name[NAME_MAX + 1];
	struct platform platform;

	unsigned image;
	unsigned held_layers; /* UNPACK_ROOT has so many already; the archive may lack them */
	bool with_scratch;

	/* Paths in the store. The unused ones are empty. */
	char tree[UNPACK_PATH_SIZE], held[UNPACK_PATH_SIZE];
	char others[UNPACK_MAX_OTHERS][UNPACK_PATH_SIZE];
};

#define UNPACK_MAX_WARNINGS 8
#define UNPACK_WARNING_SIZE 320

struct unpack_report {
	uint64_t bytes;
	uint64_t entries;
	char warnings[UNPACK_MAX_WARNINGS][UNPACK_WARNING_SIZE]; /* the unused ones are empty */
};
