/*
 * The certificate authority of a session that has inspected hosts. Its key is derived from one of
 * the manager's and the session's id, so it is the same under the next manager, and no other's.
 */
#pragma once

#include "netns/inspector/certificate.h"
#include "runtime/init/command_spec.h"
#include "runtime/manager/session_state.h"
#include "runtime/sandbox/trust_files.h"

MUST_CHECK int authority_derive_key(const struct session *session, struct authority_key *key,
				    struct error *err);

/* What the sandbox is to write, if anything. `trust` is zeroed; clear it even after a failure. */
MUST_CHECK int authority_prepare(const struct session *session, struct trust_files *trust,
				 struct error *err);
void authority_clear(struct trust_files *trust);

/* Whether it is one of the variables that name those files. */
bool authority_sets_variable(const char *name);

/* Adds the variables that name those files, unless the image sets them, and the placeholders. */
void authority_write_variables(const struct session *session, struct command_writer *writer);
