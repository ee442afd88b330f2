/*
 * One direction of a relayed connection. It reads only while it has nothing to write, so a slow
 * receiver slows the sender, and it passes the end of the stream on as a half-close.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "netns/gateway/meter.h"
#include "netns/watch.h"
#include "runtime/base/error.h"

#define FLOW_UNLIMITED UINT64_MAX
#define FLOW_CHUNK (128 * 1024) /* the most that one read takes */

enum flow_state {
	FLOW_OPEN,
	FLOW_ENDING,  /* nothing more will be read */
	FLOW_ENDED,   /* and the receiver has been told */
	FLOW_STOPPED, /* the receiver is gone */
	FLOW_FAILED,  /* the sender has reset, or we are out of memory */
};

/* Zeroed, it can be released. The sockets are borrowed. */
struct flow {
	enum flow_state state;
	struct event *readable, *writable; /* NULL until that end is known */
	struct evbuffer *backlog;          /* read, and not yet written */
	uint64_t taken, passed;            /* bytes read, and written */
	uint64_t limit;                    /* `passed` never goes beyond this */
	struct meter *meter;               /* counts and limits what is written, or NULL */
	struct pump *pump;                 /* while one has the sockets */
};

/* Once, before any flow. */
MUST_CHECK int flow_prepare(struct error *err);

/* These give the flow its ends, the sender first. */
MUST_CHECK int flow_from(struct flow *flow, struct event_base *base, int fd,
			 event_callback_fn on_readable, void *context);
MUST_CHECK int flow_to(struct flow *flow, int fd, event_callback_fn on_writable, void *context);
void flow_release(struct flow *flow);

/* Reads once, into the backlog. The bytes stay at `*data` until any flow's next call. */
size_t flow_read(struct flow *flow, const void **data);

/*
 * Reads once, and moves the bytes on inside the kernel where it can. If there were many, a pump may
 * go on until `most` have been read, which is at least FLOW_CHUNK; `on_writable` follows that.
 */
void flow_splice(struct flow *flow, uint64_t most);

/* Drops what is beyond the limit, and reads no more. */
void flow_cut_short(struct flow *flow);

/* Writes what it may, then waits for whatever it needs next. */
void flow_advance(struct flow *flow);

/* Whether it has read bytes that are beyond the limit. */
bool flow_holds_back(const struct flow *flow);

/* For the two directions of a connection. After a reset, what came before it is still delivered. */
bool flow_pair_is_broken(const struct flow *one, const struct flow *other);
