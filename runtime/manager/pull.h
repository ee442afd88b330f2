/* An image on its way from a registry, through session-pull, to one caller's images. */
#pragma once

#include "runtime/base/json.h"
#include "runtime/manager/caller.h"
#include "runtime/manager/manager.h"

struct pull;

/* The hooks run from the event loop, never from inside a call below. All is borrowed. */
struct pull_hooks {
	/* A line of docs/registries.md: resolved, progress or retry. */
	void (*on_news)(void *context, json_t *line);

	/* With an image or an error. The pull is then freed. */
	void (*on_done)(void *context, json_t *image, const struct error *err);
	void *context;
};

/* `request` is the route's body, and must outlast the pull. Its credentials are taken out of it. */
struct pull *pull_begin(struct manager *manager, const struct caller *caller, json_t *request,
			const struct pull_hooks *hooks, struct error *err);

/* Stores nothing, calls no hook, and frees `pull`. */
void pull_cancel(struct pull *pull);
