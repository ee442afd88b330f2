#include "cli/client/exec_stream.h"

#include <fcntl.h>
#include <sys/param.h>

#include "cli/client/exchange.h"

#define READ_SIZE ((size_t)256 * 1024)

/* More than all the buffers between a command and us, so that a dead command's exit is in reach. */
#define MAX_BACKLOG ((size_t)8 * 1024 * 1024)

struct exec_stream {
	struct exchange *exchange;
	struct buffer incoming; /* starts at a frame's header */
	size_t consumed;        /* of that frame's payload */
	bool ended;
	struct buffer outgoing;
	size_t unacknowledged;
};

#define UPGRADE_HEADERS                                                                            \
	"Connection: Upgrade\r\nUpgrade: " FRAME_PROTOCOL "\r\nSessiond-Needs-Upgrade: 1\r\n"

/* The manager reads 32 KiB of a head. */
#define MAX_BODY_IN_HEADER (24 * 1024)

/* For a proxy that upgrades only a request with no body. If it does not fit, `err` stays. */
static struct exchange *upgrade_without_body(const struct client *client,
					     const struct request *request, struct error *err)
{
	AUTO_FREE char *body = json_dumps(request->body, JSON_COMPACT | JSON_ENSURE_ASCII);
	const char *key = client->idempotency_key;
	char headers[MAX_BODY_IN_HEADER];

	if (!body ||
	    snprintf(headers, sizeof(headers), UPGRADE_HEADERS "Sessiond-Body: %s\r\n%s%s%s", body,
		     key ? "Idempotency-Key: " : "", key ?: "",
		     key ? "\r\n" : "") >= (int)sizeof(headers))
		return NULL;
	return exchange_open(client,
			     &(struct request){ request->method, request->url, headers, NULL }, 101,
			     err);
}

struct exec_stream *exec_stream_open(const struct client *client, const struct url *url,
				     const json_t *body, struct error *err)
{
	struct request request = {
		.method = body ? "POST" : "GET",
		.url = url,
		.headers = UPGRADE_HEADERS,
		.body = body,
	};
	AUTO_EXCHANGE struct exchange *exchange = exchange_open(client, &request, 101, err);

	if (!exchange && err->code == ERROR_UPGRADE)
		exchange = upgrade_without_body(client, &request, err);
	if (!exchange)
		return NULL;

	struct exec_stream *stream = calloc(1, sizeof(*stream));
	if (!stream) {
		error_sys(err, "cannot attach to the command");
		return NULL;
	}
	stream->incoming = exchange->unparsed;
	exchange->unparsed = (struct buffer){ 0 };
	stream->exchange = take_ptr(&exchange);
	return stream;
}

void exec_stream_free(struct exec_stream **stream)
{
	if (!*stream)
		return;
	exchange_free(&(*stream)->exchange);
	buffer_release(&(*stream)->incoming);
	buffer_release(&(*stream)->outgoing);
	free(take_ptr(stream));
}

int exec_stream_fd(const struct exec_stream *stream)
{
	return stream->exchange->transport.fd;
}

size_t exec_stream_input_room(const struct exec_stream *stream)
{
	return FRAME_STDIN_WINDOW - stream->unacknowledged;
}

int exec_stream_send(struct exec_stream *stream, enum frame_type type, const void *data,
		     size_t length, struct error *err)
{
	uint8_t header[FRAME_HEADER_SIZE];

	if (type == FRAME_STDIN && length > exec_stream_input_room(stream))
		return error_set(err, ERROR_INVALID, "more input than the command has room for");
	frame_encode_header(header, type, length);
	if (buffer_append(&stream->outgoing, header, sizeof(header), err) < 0 ||
	    buffer_append(&stream->outgoing, data, length, err) < 0)
		return -1;
	if (type == FRAME_STDIN)
		stream->unacknowledged += length;
	exec_stream_flush(stream);
	return 0;
}

int exec_stream_send_number(struct exec_stream *stream, enum frame_type type, uint32_t number,
			    struct error *err)
{
	uint8_t payload[4];

	frame_encode_number(payload, number);
	return exec_stream_send(stream, type, payload, sizeof(payload), err);
}

bool exec_stream_has_queued(const struct exec_stream *stream)
{
	return stream->outgoing.length > 0;
}

void exec_stream_flush(struct exec_stream *stream)
{
	struct buffer *queue = &stream->outgoing;
	ssize_t n = transport_send(&stream->exchange->transport, buffer_data(queue), queue->length);

	/* A failure is no error: the command may be over, with its last frames yet to be read. */
	if (n >= 0 || errno != EAGAIN)
		buffer_consume(queue, n >= 0 ? (size_t)n : queue->length);
}

bool exec_stream_can_receive(const struct exec_stream *stream)
{
	return !stream->ended && stream->incoming.length < MAX_BACKLOG;
}

static int receive(struct exec_stream *stream, size_t most, struct error *err)
{
	char *room = buffer_reserve(&stream->incoming, most, err);
	if (!room)
		return -1;

	ssize_t n = transport_receive(&stream->exchange->transport, room, most);
	if (n < 0)
		return errno == EAGAIN ? 0 : error_sys(err, "cannot read from the manager");
	stream->incoming.length += n;
	stream->ended = n == 0;
	return 0;
}

int exec_stream_receive(struct exec_stream *stream, struct error *err)
{
	return receive(stream, READ_SIZE, err);
}

static uint8_t *first_header(const struct exec_stream *stream)
{
	return (uint8_t *)buffer_data(&stream->incoming);
}

static size_t first_length(const struct exec_stream *stream)
{
	return frame_decode_number(first_header(stream) + 1);
}

static bool awaits_output(const struct exec_stream *stream)
{
	return stream->incoming.length == FRAME_HEADER_SIZE &&
	       first_header(stream)[0] == FRAME_STDOUT && first_length(stream) > 0 &&
	       first_length(stream) <= FRAME_MAX_PAYLOAD;
}

/* What is left of a frame stays as a shorter one, so that receiving can take over at any time. */
int exec_stream_splice(struct exec_stream *stream, int pipe_fd, struct error *err)
{
	size_t held = stream->incoming.length;

	if (stream->exchange->transport.link)
		return exec_stream_receive(stream, err);
	if (held < FRAME_HEADER_SIZE && receive(stream, FRAME_HEADER_SIZE - held, err) < 0)
		return -1;
	if (stream->incoming.length < FRAME_HEADER_SIZE)
		return 0;

	size_t length = first_length(stream);
	if (awaits_output(stream)) {
		ssize_t n = splice(exec_stream_fd(stream), NULL, pipe_fd, NULL, length,
				   SPLICE_F_NONBLOCK);

		if (n == (ssize_t)length)
			buffer_consume(&stream->incoming, FRAME_HEADER_SIZE);
		else if (n > 0)
			frame_encode_header(first_header(stream), FRAME_STDOUT, length - n);
		if (n > 0 || (n < 0 && errno == EAGAIN))
			return n < 0;
	}

	/* This ends at the next frame's header. */
	return receive(
		stream,
		MIN(length + (size_t)2 * FRAME_HEADER_SIZE - stream->incoming.length, READ_SIZE),
		err);
}

/* Returns 1 if all of a frame is at `offset`. */
static int frame_at(const struct buffer *incoming, size_t offset, struct exec_frame *frame,
		    struct error *err)
{
	const char *at = buffer_data(incoming) + offset;
	size_t available = incoming->length - offset;
	struct frame_header header;

	if (available < FRAME_HEADER_SIZE)
		return 0;
	if (frame_decode_header((const uint8_t *)at, &header, err) < 0)
		return -1;
	if (header.type < FRAME_STARTED) {
		error_set(err, ERROR_INTERNAL, "the manager sent a client's frame");
		return -1;
	}
	*frame = (struct exec_frame){ header.type, at + FRAME_HEADER_SIZE, header.length };
	return available - FRAME_HEADER_SIZE >= header.length;
}

static int acknowledge(struct exec_stream *stream, const struct exec_frame *frame,
		       struct error *err)
{
	uint32_t count = frame_decode_number((const uint8_t *)frame->data);

	if (count > stream->unacknowledged)
		return error_set(err, ERROR_INTERNAL, "the manager acknowledged input never sent");
	stream->unacknowledged -= count;
	exec_stream_consume(stream, frame->length);
	return 0;
}

int exec_stream_peek(struct exec_stream *stream, struct exec_frame *frame, struct error *err)
{
	int found;

	while ((found = frame_at(&stream->incoming, 0, frame, err)) > 0) {
		if (frame->type != FRAME_STDIN_ACK) {
			frame->data += stream->consumed;
			frame->length -= stream->consumed;
			return 1;
		}
		if (acknowledge(stream, frame, err) < 0)
			return -1;
	}
	if (found < 0 || !stream->ended)
		return found;
	error_set(err, ERROR_UNAVAILABLE, "lost the manager while the command was running");
	return error_remedy(err, "sessiond.log in the state directory may say why");
}

void exec_stream_consume(struct exec_stream *stream, size_t length)
{
	size_t payload = first_length(stream);

	stream->consumed += length;
	if (stream->consumed == payload) {
		buffer_consume(&stream->incoming, FRAME_HEADER_SIZE + payload);
		stream->consumed = 0;
	}
}

bool exec_stream_find_exit(const struct exec_stream *stream, struct exec_frame *frame)
{
	struct error ignored;

	for (size_t at = 0; frame_at(&stream->incoming, at, frame, &ignored) > 0;
	     at += FRAME_HEADER_SIZE + frame->length)
		if (frame->type == FRAME_EXIT)
			return true;
	return false;
}
