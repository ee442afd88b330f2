/*
 * Starts a program as pid 1 of a new sandbox. A set-up process builds the sandbox around itself
 * and then becomes that program, so the caller waits for nothing, and no mount is ever made in
 * the caller's namespace. All of it but the cgroup ends with that process.
 */
#pragma once

#include <sys/types.h>

#include "runtime/policy/environment.h"
#include "runtime/sandbox/cgroup.h"
#include "runtime/sandbox/sandbox_kit.h"
#include "runtime/sandbox/trust_files.h"
#include "runtime/sandbox/volume_tree.h"

#define SANDBOX_MAX_FDS 8

struct sandbox_options {
	const struct environment *environment;
	const struct cgroup *cgroup;
	const struct volume_sources *volumes;
	const struct trust_files *trust; /* or NULL */
	int image_fd;
	int image_scratch_fd;    /* the stored tree that fills the scratch, or -1 */
	const char *working_dir; /* made if the image lacks it; or NULL */
	uid_t first_id;          /* of ID_RANGE_SIZE host ids */
	const char *hostname;
	const char *resolver;   /* an address */
	const char *state_path; /* resolved; no mount may show any of it */

	/* The program's descriptors 3, 4, ... */
	int fds[SANDBOX_MAX_FDS];
	size_t fd_count;
};

struct sandbox_process {
	pid_t pid;
	int pidfd;
	int report_fd; /* readable when sandbox_read_report() has news */
};

MUST_CHECK int sandbox_start(const struct sandbox_kit *kit, const struct sandbox_options *options,
			     struct sandbox_process *out, struct error *err);

/*
 * Returns 1 with the sandbox's network namespace, which comes early so that the caller can fill it
 * meanwhile; 0 when the set-up process has become the program, or died; -1 if the set-up failed.
 */
MUST_CHECK int sandbox_read_report(int report_fd, int *netns_fd, struct error *err);
