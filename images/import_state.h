/* An import, as its own files see it. import.c explains the whole. */
#pragma once

#include "images/digest.h"
#include "images/import.h"
#include "images/store_private.h"
#include "images/unpack/limits.h"
#include "runtime/base/json.h"

/* In an import's directory: all that a parser sees, and the finished trees by their number. */
#define IMPORT_JAIL "jail"
#define IMPORT_TREE "tree-%zu"

/* Does one thing, and arranges for the next step. After a failure the import is wound up. */
typedef int import_step(struct image_import *import, struct error *err);

struct image_import {
	LIST_ENTRY(image_import) link;
	struct image_store *store;
	struct image_import_options options;
	struct unpack_request request;  /* what all of its jobs are told */
	char name[WORKSPACE_NAME_SIZE]; /* in the workspace; empty when nothing is there */
	int staging_fd, jail_fd, plan_fd;

	import_step *next;
	struct image_job *job; /* whose exit runs `next`; or NULL, and then this does: */
	struct event *wake;
	struct unpack_report report; /* of the last job */
	struct error error;
	bool failed;

	int input_fd;  /* -1 once no more is sent */
	int parser_fd; /* its other end, until a parser has that */
	struct event *writable;
	struct digest_state *hash;
	uint64_t received;
	char expected[IMAGE_DIGEST_SIZE];
	char digest[IMAGE_DIGEST_SIZE]; /* empty until the input ends */

	struct image_import_result result;
	size_t current; /* the image being built */
	struct image_kin kin;
	struct image_claim *base_claim;
	json_t *trees; /* the name in the store for each IMPORT_TREE */
	struct image_claim *claims[UNPACK_MAX_IMAGES];
	size_t claim_count;

	char source_key[IMAGE_DIGEST_SIZE], digest_key[IMAGE_DIGEST_SIZE];
	struct image_import *leader;
	uint64_t leader_received;
	import_step *when_alone;
	bool has_adopted; /* a leader's result, so the input is only hashed */
};

/* import.c */

/* Starts a job. If it succeeds, `next` runs with its report in the import. */
MUST_CHECK int import_run(struct image_import *import, struct image_job_options *job,
			  import_step *next, struct error *err);

/* The same for a job that parses the input, which it gets after the jail. */
MUST_CHECK int import_parse_input(struct image_import *import, const char *job_name,
				  import_step *next, struct error *err);

/* Runs `next` from the event loop, soon. */
void import_wake(struct image_import *import);

/* Fails the import from outside a step. */
void import_abort(struct image_import *import, const struct error *err);

/* Moves the directory `name` out of the parsers' reach, to be stored as `tree`. */
MUST_CHECK int import_take_tree(struct image_import *import, const char *name, const char *tree,
				struct error *err);

/* Adds the last report's warnings to `image`. */
void import_keep_warnings(const struct image_import *import, json_t *image);

/* A digest that stands for `text` within the import's scope. */
MUST_CHECK int import_scoped_key(const struct image_import *import, const char *purpose,
				 const char *text, char out[IMAGE_DIGEST_SIZE], struct error *err);

/* The last steps: storing the trees that were taken, and winding up with those that are claimed. */
import_step import_commit, import_conclude;

/* import_input.c */

MUST_CHECK int import_input_open(struct image_import *import, struct error *err);
void import_input_close(struct image_import *import);

/* import_layers.c */

/* The first steps for the images of a plan, and for one layer on a base. */
import_step import_build_images, import_stack_layer;

/* import_follow.c */

/* Notes that the input has this digest, or is said to. */
MUST_CHECK int import_key_by_digest(struct image_import *import, const char *digest,
				    struct error *err);

/* Runs `step`, unless another import of the same input does the work first. */
MUST_CHECK int import_follow_or(struct image_import *import, import_step *step, struct error *err);

/* Lets those who wait for `leader` go on, with its result if it has one. */
void import_release_followers(struct image_import *leader, bool has_result);
