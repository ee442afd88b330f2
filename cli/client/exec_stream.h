/*
 * The client's end of a duplex exec (runtime/base/frame.h). Once open it never blocks: the caller
 * polls exec_stream_fd(), and slows the command down by not receiving.
 */
#pragma once

#include "cli/client/client.h"
#include "runtime/base/frame.h"

#define AUTO_EXEC_STREAM CLEANUP(exec_stream_free)

struct exec_stream;

struct exec_frame {
	enum frame_type type;
	const char *data; /* valid until the next call on the stream */
	size_t length;
};

/* Posts `body` to an exec or run route, or with none gets a background command's. */
struct exec_stream *exec_stream_open(const struct client *client, const struct url *url,
				     const json_t *body, struct error *err);

/* Before the last frame, this makes the manager kill a foreground command. */
void exec_stream_free(struct exec_stream **stream);

int exec_stream_fd(const struct exec_stream *stream);

/* How much input may be sent now, such that a signal sent after it still gets through. */
size_t exec_stream_input_room(const struct exec_stream *stream);

/* These queue a frame and send what they can. */
MUST_CHECK int exec_stream_send(struct exec_stream *stream, enum frame_type type, const void *data,
				size_t length, struct error *err);
MUST_CHECK int exec_stream_send_number(struct exec_stream *stream, enum frame_type type,
				       uint32_t number, struct error *err);

/* While frames are queued, poll for POLLOUT and then flush. */
bool exec_stream_has_queued(const struct exec_stream *stream);
void exec_stream_flush(struct exec_stream *stream);

/* Whether there is a point in polling for POLLIN: the connection is open and the backlog small. */
bool exec_stream_can_receive(const struct exec_stream *stream);
MUST_CHECK int exec_stream_receive(struct exec_stream *stream, struct error *err);

/*
 * The same while no whole frame is waiting, but standard output goes straight to a pipe where it
 * can, uncopied. Returns 1 if the pipe may be full.
 */
MUST_CHECK int exec_stream_splice(struct exec_stream *stream, int pipe_fd, struct error *err);

/*
 * Returns 1 and the next frame, which stays the next until all its data is consumed, or 0 if more
 * has to be received first. Acknowledgements are handled here and never returned.
 */
MUST_CHECK int exec_stream_peek(struct exec_stream *stream, struct exec_frame *frame,
				struct error *err);
void exec_stream_consume(struct exec_stream *stream, size_t length);

/* Looks past the output that is waiting, for the exit frame. */
bool exec_stream_find_exit(const struct exec_stream *stream, struct exec_frame *frame);
