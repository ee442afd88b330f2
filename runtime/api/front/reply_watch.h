/* Follows the manager's reply as it passes, to see where it ends and what may come after it. */
#pragma once

#include <llhttp.h>
#include <stdbool.h>
#include <stddef.h>

enum reply_outcome {
	REPLY_PENDING,
	REPLY_KEEPS_ALIVE,
	REPLY_CLOSES, /* or makes no sense */
	REPLY_UPGRADES,
};

struct reply_watch {
	llhttp_t llhttp;
	bool is_to_head;
	bool is_midway; /* so no other reply can be put in its place */
	enum reply_outcome outcome;
};

void reply_watch_start(struct reply_watch *watch, bool is_to_head);

/* Only while the outcome is pending. */
enum reply_outcome reply_watch_feed(struct reply_watch *watch, const char *data, size_t length);
