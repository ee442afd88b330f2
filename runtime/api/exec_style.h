/* The ways of putting one command on one HTTP exchange: buffered, as lines, or as frames. */
#pragma once

#include "runtime/api/call.h"
#include "runtime/manager/exec.h"

/* Starts zeroed. */
struct exec_reply {
	struct http_connection *http;
	const struct caller *caller;
	struct tenant_ticket *ticket;
	struct exec_attachment attachment;
	bool base64;
	struct evbuffer *held[2]; /* output of each stream that is not yet written */
	bool truncated, over_budget;
	size_t unacknowledged; /* input */
};

/* All but `finish` may be NULL. */
struct exec_style {
	void (*started)(struct exec_reply *reply, json_t *details);
	void (*output)(struct exec_reply *reply, int stream, const char *data, size_t length);
	void (*consumed)(struct exec_reply *reply, size_t length);
	void (*input)(struct exec_reply *reply, struct evbuffer *input, bool ended);

	/* With a borrowed result, or an error once the reply has begun. */
	void (*finish)(struct exec_reply *reply, json_t *result, const struct error *err);
};

extern const struct exec_style exec_style_buffered, exec_style_background, exec_style_lines,
	exec_style_frames;

/* The one that the request's headers ask for. */
const struct exec_style *exec_style_choose(const struct http_head *head, struct error *err);

void exec_reply_release(struct exec_reply *reply);
