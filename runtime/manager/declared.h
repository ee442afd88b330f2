/*
 * Following the files that the config file's `declared` names. A change is applied whole or not at
 * all. Each function that takes a `struct declared` also takes NULL, for a manager with no files.
 */
#pragma once

#include "runtime/manager/declared_store.h"

struct declared;

/* Applies the files now, and sets `manager->declared`. Bad files are reported, and no failure. */
MUST_CHECK int declared_start(struct manager *manager, void (*on_applied)(void *context),
			      void *context, struct error *err);
void declared_stop(struct declared *declared);

/* False until a starting node has its tenants, and has tried to pull each image. */
bool declared_is_ready(const struct declared *declared);

/* Whether the files, as they are now, were refused. */
bool declared_has_fault(const struct declared *declared);
size_t declared_count_missing_images(const struct declared *declared);

/* {applied_at, error, images}, or JSON null. */
json_t *declared_describe(const struct declared *declared);

/* ERROR_CONFLICT if the files own what a caller other than they is about to change. */
MUST_CHECK int declared_check_changeable(struct manager *manager, const struct caller *caller,
					 enum declared_kind kind, const char *name,
					 struct error *err);

/* If `err` is of a declared image that has yet to arrive, makes it worth a retry. Returns -1. */
int declared_excuse_image(struct manager *manager, const char *name, struct error *err);
