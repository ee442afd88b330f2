/* The duplex style: frames of runtime/base/frame.h both ways, after an upgrade. */
#include "runtime/api/exec_style.h"

#include <event2/buffer.h>

#include "runtime/base/frame.h"

static void write_frame(struct exec_reply *reply, enum frame_type type, const void *payload,
			size_t length)
{
	uint8_t header[FRAME_HEADER_SIZE];

	frame_encode_header(header, type, length);
	http_begin_upgrade(reply->http, FRAME_PROTOCOL);
	http_write_two(reply->http,
		       (struct iovec[]){ { header, sizeof(header) }, { (void *)payload, length } });
}

static void write_json(struct exec_reply *reply, enum frame_type type, const json_t *value)
{
	AUTO_FREE char *text = json_dumps(value, JSON_COMPACT);

	if (text)
		write_frame(reply, type, text, strlen(text));
}

static void started(struct exec_reply *reply, json_t *details)
{
	write_json(reply, FRAME_STARTED, details);
}

static void output(struct exec_reply *reply, int stream, const char *data, size_t length)
{
	write_frame(reply, stream == 1 ? FRAME_STDOUT : FRAME_STDERR, data, length);
}

static void consumed(struct exec_reply *reply, size_t length)
{
	uint8_t number[4];

	/* A command may take input that another client sent, or the request held. */
	length = length < reply->unacknowledged ? length : reply->unacknowledged;
	reply->unacknowledged -= length;
	frame_encode_number(number, length);
	if (length)
		write_frame(reply, FRAME_STDIN_ACK, number, sizeof(number));
	http_resume_input(reply->http);
}

static void finish(struct exec_reply *reply, json_t *result, const struct error *err)
{
	AUTO_JSON json_t *error = result ? NULL : json_from_error(err);

	write_json(reply, result ? FRAME_EXIT : FRAME_ERROR, result ? result : error);
	http_finish(reply->http);
}

static int obey(struct exec_reply *reply, const struct frame_header *header, const uint8_t *payload,
		struct error *err)
{
	struct exec *exec = reply->attachment.exec;

	switch (header->type) {
	case FRAME_STDIN:
		reply->unacknowledged += header->length;
		return exec_write(exec, payload, header->length, err);
	case FRAME_STDIN_END:
		exec_end_input(exec);
		return 0;
	case FRAME_SIGNAL:
		return exec_signal(&reply->attachment, reply->caller, frame_decode_number(payload),
				   err);
	case FRAME_RESIZE:
		exec_resize(exec, frame_decode_number(payload));
		return 0;
	case FRAME_CLOSE_OUTPUT:
		exec_close_output(exec, frame_decode_number(payload));
		return 0;
	default:
		return error_set(err, ERROR_INVALID, "a client may not send frames of type %d",
				 header->type);
	}
}

/* Returns 1 if it took a frame, and 0 if it must wait for more bytes or more room. */
static int take_frame(struct exec_reply *reply, struct evbuffer *input, struct error *err)
{
	uint8_t start[FRAME_HEADER_SIZE];
	struct frame_header header;

	if (evbuffer_copyout(input, start, sizeof(start)) < (ssize_t)sizeof(start))
		return 0;
	if (frame_decode_header(start, &header, err) < 0)
		return -1;

	size_t size = sizeof(start) + header.length;
	if (evbuffer_get_length(input) < size ||
	    (header.type == FRAME_STDIN &&
	     exec_input_backlog(reply->attachment.exec) >= FRAME_STDIN_WINDOW))
		return 0;

	const uint8_t *frame = evbuffer_pullup(input, size);
	if (!frame)
		return error_sys(err, "cannot hold a frame");
	if (obey(reply, &header, frame + sizeof(start), err) < 0)
		return -1;
	evbuffer_drain(input, size);
	return 1;
}

static void read_frames(struct exec_reply *reply, struct evbuffer *input, bool ended)
{
	struct exec *exec = reply->attachment.exec;
	struct error err;
	int took;

	if (!exec || !http_reply_has_begun(reply->http))
		return;
	while ((took = take_frame(reply, input, &err)) > 0)
		continue;
	if (took < 0) {
		exec_detach(&reply->attachment);
		finish(reply, NULL, &err);
	} else if (ended && evbuffer_get_length(input) == 0 && !exec_is_background(exec)) {
		exec_end_input(exec);
	}
}

const struct exec_style exec_style_frames = { started, output, consumed, read_frames, finish };
