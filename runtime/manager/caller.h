/* Who is asking. Every stored object belongs to a tenant, and only the operator sees others'. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "runtime/manager/identifier.h"
#include "runtime/policy/named_values.h"

#define OPERATOR_TENANT "operator"
#define TENANT_SIZE (NAME_MAX_LENGTH + 1)

/* Each includes those below it. */
enum authority {
	AUTHORITY_OPERATOR, /* the host, and every tenant */
	AUTHORITY_TENANT,   /* all that one tenant has */
	AUTHORITY_SESSION,  /* one session, with its policy and lifetime */
	AUTHORITY_USE,      /* one session's commands, files, ports and events */
};

struct caller {
	char tenant[TENANT_SIZE];
	enum authority authority;
	char session[IDENTIFIER_SIZE]; /* the only one that it can see, or "" */
	char token[IDENTIFIER_SIZE];   /* the id of its token, or "" */
	int64_t expires_at;            /* when that token does, or 0 */
	char actor[32];                /* for the audit log */
};

/* The user who runs the manager, on its unix socket. */
#define CALLER_LOCAL                                                                               \
	((struct caller){                                                                          \
		.tenant = OPERATOR_TENANT, .authority = AUTHORITY_OPERATOR, .actor = "local" })

static inline bool caller_is_operator(const struct caller *caller)
{
	return caller->authority == AUTHORITY_OPERATOR &&
	       strcmp(caller->tenant, OPERATOR_TENANT) == 0;
}

/* For SQL: the one tenant whose objects the caller sees, or NULL for all. */
static inline const char *caller_scope(const struct caller *caller)
{
	return caller_is_operator(caller) ? NULL : caller->tenant;
}
