/* The tools as an MCP client sees them. The manager checks their arguments and performs them. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "runtime/base/json.h"

#define CATALOG_PREFIX "sb_"

struct catalog_argument {
	const char *name;
	const char *schema; /* JSON */
	bool required;
	const char *description;
};

struct catalog_tool {
	const char *name, *title, *description;
	struct catalog_argument arguments[7];
	bool optional; /* offered only with --tools */
	bool slow;     /* later calls do not wait for it */
	bool read_only, destructive, idempotent, open_world;

	/* Writes the manager's result as text for a model. */
	void (*render)(FILE *out, const json_t *result);
};

/* A set of tools is a mask; 0 holds those that are always offered. */
MUST_CHECK int catalog_choose(const char *names, unsigned *set, struct error *err);
bool catalog_offers(unsigned set, const struct catalog_tool *tool);

/* NULL if there is none. */
const struct catalog_tool *catalog_find(const char *name);

/* The `tools` of a reply to tools/list. */
json_t *catalog_describe(unsigned set);
