/* The user that a command runs as, from the session's own /etc/passwd and /etc/group. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "runtime/base/error.h"

#define ACCOUNT_MAX_GROUPS 256

struct account {
	uid_t uid;
	gid_t gid;
	gid_t groups[ACCOUNT_MAX_GROUPS];
	size_t group_count;
	char name[256];      /* empty without a passwd entry */
	char home[PATH_MAX]; /* likewise */
};

/* The tables' paths. Their contents are hostile, and one that cannot be read counts as empty. */
struct account_tables {
	const char *users;
	const char *groups;
};

/* `text` is USER[:GROUP], by name or number, or NULL for root. A number needs no entry. */
MUST_CHECK int account_find(const struct account_tables *tables, const char *text,
			    struct account *out, struct error *err);

/* Leaves `home` naming a folder that the user can write, making one under /home if need be. */
void account_provide_home(struct account *account);

/* Takes the account's ids for good. Any user may still listen on low ports. */
MUST_CHECK int account_become(const struct account *account, struct error *err);
