/* Listing sessions. One page costs a bounded amount of work, however many are stored. */
#pragma once

#include "runtime/manager/page.h"
#include "runtime/manager/session.h"

struct session_filter {
	bool ended_too;
	const char *tenant; /* or NULL */
	json_t *labels; /* a list of [key, value], all of which must match; a null value is any */
};

/* A page may be short, or empty, and still have a next one. */
json_t *session_list(struct manager *manager, const struct caller *caller,
		     const struct session_filter *filter, const struct page *page,
		     struct error *err);
