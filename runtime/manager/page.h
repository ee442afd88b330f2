/* Lists that come a page at a time: {data, next_page}. */
#pragma once

#include "runtime/base/json.h"

#define PAGE_DEFAULT_LIMIT 100
#define PAGE_MAX_LIMIT 1000

/* A page of records that can be large ends early, with the one that reaches this. */
#define PAGE_BYTES ((int64_t)1024 * 1024)

struct page {
	const char *after; /* an earlier page's next_page, or NULL */
	size_t limit;
};

/* `rows` holds up to limit + 1 objects, ordered by `key`. It is consumed, and may be NULL. */
json_t *page_from_rows(const struct page *page, json_t *rows, const char *key, struct error *err);

/* For an `after` that no page gave. It is not quoted, in case it is a token. Returns -1. */
int page_refuse_cursor(struct error *err);
