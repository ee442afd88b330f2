/*
 * Between the manager and session-pull, which fetches one image. The request is a JSON object in a
 * memory file (request.c has the keys), so that no credential is in an argument or a variable.
 * session-pull sends a plan, and waits to hear how many layers to leave out. Then it writes an OCI
 * layout to the pipe as a tar, and ends with PULL_DONE or PULL_FAILED.
 */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "images/store.h"
#include "runtime/base/units.h"

#define PULL_PROTOCOL_VERSION 1

#define PULL_CONTROL_FD 3
#define PULL_REQUEST_FD 4
#define PULL_ARCHIVE_FD 5

/* docs/registries.md repeats these. */
#define PULL_MAX_DOCUMENT (4 * MIB)
#define PULL_MAX_LAYERS 256U
#define PULL_MAX_BYTES (64 * GIB)

enum pull_message {
	PULL_PLAN,     /* struct pull_plan */
	PULL_PROCEED,  /* from the manager; uint32_t: the lowest layers that it holds */
	PULL_PROGRESS, /* struct pull_progress */
	PULL_RETRY,    /* struct pull_retry */
	PULL_DONE,     /* nothing */
	PULL_FAILED,   /* struct error */
};

struct pull_plan {
	char digest[IMAGE_DIGEST_SIZE]; /* of the manifest or index that the reference names */
	uint32_t layer_count;
	struct pull_layer {
		char digest[IMAGE_DIGEST_SIZE];
		char diff_id[IMAGE_DIGEST_SIZE];
		uint64_t size;
	} layers[PULL_MAX_LAYERS];
};

struct pull_progress {
	uint64_t layer; /* from 1 */
	uint64_t bytes; /* of all layers */
};

struct pull_retry {
	struct error cause;
	uint32_t wait_ms;
};

/* Whether layer `index` is fetched: it is not held, nor the same blob as one that is sent. */
static inline bool pull_plan_fetches(const struct pull_plan *plan, uint32_t held, uint32_t index)
{
	for (uint32_t i = held; i < index; i++)
		if (strncmp(plan->layers[i].digest, plan->layers[index].digest,
			    IMAGE_DIGEST_SIZE) == 0)
			return false;
	return index >= held;
}
