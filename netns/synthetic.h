/*
 * One session's synthetic addresses. A listed name keeps its address, from the lower half of the
 * range, for good. Unlisted names take turns in a ring at the start of the upper half. One that
 * becomes listed there keeps the address that clients have cached, and the ring grows. No I/O.
 */
#pragma once

#include <stddef.h>

#include "netns/layout.h"
#include "runtime/base/error.h"

#define SYNTHETIC_MAX_LISTED 16384U
#define SYNTHETIC_MAX_UNLISTED 1024U

struct synthetic_entry {
	char *name; /* NULL where there is none */
	bool kept;  /* in the ring: it is passed over */
};

struct synthetic_pool {
	uint32_t first_address;
	uint32_t limit;
	struct synthetic_entry *entries; /* by address */
	uint32_t count, capacity;
};

struct synthetic {
	struct subnet range;
	struct synthetic_pool listed, unlisted;
	uint32_t turn, kept_count; /* in the ring */
};

MUST_CHECK int synthetic_check_range(struct subnet range, struct error *err);

void synthetic_init(struct synthetic *synthetic, struct subnet range);
void synthetic_release(struct synthetic *synthetic);

/* The address for the next name, or 0 if there is none left. */
uint32_t synthetic_next(const struct synthetic *synthetic, bool listed);

/* NULL if `address` has not been given out. */
const char *synthetic_name(const struct synthetic *synthetic, uint32_t address);

/* Whether a listed name from before a restart can have `address` back. */
bool synthetic_is_vacant(const struct synthetic *synthetic, uint32_t address);

/* Copies `name`. `address` is the next one, or a vacant one. Sets errno. */
MUST_CHECK int synthetic_assign(struct synthetic *synthetic, uint32_t address, const char *name);

/* Takes a given address out of the ring. Returns false unless it was in it, and can be spared. */
bool synthetic_keep(struct synthetic *synthetic, uint32_t address);

void synthetic_visit(const struct synthetic *synthetic,
		     void (*visit)(void *context, const char *name, uint32_t address),
		     void *context);
