/* The random ids of sessions, commands and the like. */
#pragma once

#include <stdbool.h>

#include "runtime/base/error.h"

#define IDENTIFIER_LENGTH 16

/* With a port and a hyphen before it, the longest id is still a DNS label. */
#define NODE_NAME_MAX_LENGTH 40
#define NODE_NAME_SIZE (NODE_NAME_MAX_LENGTH + 1)

/* A node's sessions and approvals have "-NODE" after the random digits. */
#define IDENTIFIER_SIZE (IDENTIFIER_LENGTH + 1 + NODE_NAME_SIZE)

MUST_CHECK int identifier_make(char out[IDENTIFIER_SIZE], struct error *err);

/* Whether it is an id with no node. */
bool identifier_is_valid(const char *text);

bool identifier_is_node_name(const char *text);

/* Returns the end of `text` that names its node, or NULL if it is no such id. */
const char *identifier_node(const char *text);
