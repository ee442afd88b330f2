/* Finds the end of the reply to one request. It changes no byte, and holds none back. */
#pragma once

#include <llhttp.h>
#include <stdbool.h>

/* Zeroed, it awaits nothing. */
struct awaited_reply {
	enum {
		REPLY_NONE,
		REPLY_AWAITED,
		REPLY_SWITCHED, /* a 101 */
		REPLY_LOST,     /* it is not HTTP as we read it, so its end is unknown */
	} state;
	bool is_to_head;
	bool has_begun;
	llhttp_t parser;
};

void awaited_reply_start(struct awaited_reply *reply, bool is_to_head);

/* Returns how many of the bytes belong to it. */
size_t awaited_reply_take(struct awaited_reply *reply, const char *data, size_t length);
