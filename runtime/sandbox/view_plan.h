/* A host view's settings, turned into rules about real paths. It only reads the host's files. */
#pragma once

#include "runtime/policy/host_view.h"

/* Of two rules for one path, the later kind decides whether it is seen. */
enum view_kind {
	VIEW_PROTECT, /* says nothing about that */
	VIEW_PRIVATE, /* an empty folder of the session's own */
	VIEW_WRITE,
	VIEW_HIDE,
	VIEW_SHOW,
	VIEW_SEAL, /* hidden, and nothing in it can be shown */
};

struct view_rule {
	enum view_kind kind;
	char *path; /* only its last component can be a link; it need not exist */
};

/* Starts zeroed. */
struct view_plan {
	struct view_rule *rules; /* once made: parents before their children */
	size_t count;
};

enum view_access {
	ACCESS_HIDDEN,
	ACCESS_PRIVATE,
	ACCESS_READ,
	ACCESS_WRITE,
};

MUST_CHECK int view_plan_make(struct view_plan *plan, const struct host_view *view,
			      const char *state_path, struct error *err);
void view_plan_clear(struct view_plan *plan);

/* Adds a rule for where `path` leads. One that forbids also protects each link on the way. */
MUST_CHECK int view_plan_add(struct view_plan *plan, enum view_kind kind, const char *path,
			     struct error *err);

enum view_access view_plan_access(const struct view_plan *plan, const char *path);
