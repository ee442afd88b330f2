/*
 * Mocks: listed names that lead to a port on the manager's loopback, whatever DNS says. They are
 * kept with the allow list, as an object from "NAME" or "NAME:PORT" to that port, and allow
 * nothing.
 */
#pragma once

#include "runtime/policy/allowlist.h"

#define MOCKS_MAX 1000

/* Replaces an earlier mock of the same `host`. */
MUST_CHECK int mock_add(struct allowlist *list, const char *host, int64_t port, struct error *err);

/* Adds each member of the object `mocks`. */
MUST_CHECK int mock_add_all(struct allowlist *list, json_t *mocks, struct error *err);

/* The loopback port that TCP to `name` and `port` leads to, or 0. */
uint16_t mock_find(const struct allowlist *list, const char *name, uint16_t port);
