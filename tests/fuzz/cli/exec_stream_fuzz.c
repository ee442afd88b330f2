/*
 * The input is what a manager sends after the upgrade. The client finds the same output and the
 * same end however that is cut into pieces, and whether it receives standard output or splices it.
 */
#include <fcntl.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "cli/client/buffer.h"
#include "cli/client/exec_stream.h"
#include "tests/fuzz/target.h"

#define UPGRADED "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\n"
#define MOST_BYTES 16384 /* fits in the socket and in the pipe */

struct reading {
	struct buffer output, others;
	struct error end;
};

static int manager_fd;

static int dial(const struct remote *remote, struct error *err)
{
	int pair[2];

	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0);
	manager_fd = pair[1];
	REQUIRE(write(manager_fd, UPGRADED, strlen(UPGRADED)) > 0);
	return pair[0];
}

static void release(struct reading *reading)
{
	buffer_release(&reading->output);
	buffer_release(&reading->others);
}

static void append(struct buffer *buffer, const void *data, size_t length)
{
	REQUIRE(buffer_append(buffer, data, length, &(struct error){ 0 }) == 0);
}

/* Takes each frame in two parts, as a slow reader does. Returns false at the stream's end. */
static bool take_frames(struct exec_stream *stream, struct reading *reading)
{
	struct exec_frame frame, exit;
	int found;

	for (bool is_rest = false; (found = exec_stream_peek(stream, &frame, &reading->end)) > 0;) {
		size_t length = is_rest ? frame.length : frame.length / 2;

		REQUIRE(frame.type >= FRAME_STARTED && frame.type != FRAME_STDIN_ACK);
		REQUIRE(frame.type != FRAME_EXIT || exec_stream_find_exit(stream, &exit));
		append(frame.type == FRAME_STDOUT ? &reading->output : &reading->others, frame.data,
		       length);
		exec_stream_consume(stream, length);
		is_rest = length < frame.length;
	}
	REQUIRE(exec_stream_input_room(stream) <= FRAME_STDIN_WINDOW);
	return found == 0;
}

static void take_spliced(int pipe_fd, struct reading *reading)
{
	char data[MOST_BYTES];
	ssize_t length = read(pipe_fd, data, sizeof(data));

	append(&reading->output, data, MAX(length, 0));
}

static struct reading read_stream(const uint8_t *data, size_t size, size_t piece, bool splices)
{
	const struct client client = { .remote = &(struct remote){ .dial = dial } };
	struct reading reading = { 0 };
	struct error err;
	struct url url;
	AUTO_EXEC_STREAM struct exec_stream *stream =
		exec_stream_open(&client, url_init(&url, "/", NULL), NULL, &err);
	int ends[2];

	REQUIRE(stream && pipe2(ends, O_NONBLOCK) == 0);
	REQUIRE(exec_stream_send(stream, FRAME_STDIN, "some input", 10, &err) == 0);
	for (size_t at = 0; take_frames(stream, &reading);) {
		ssize_t sent = at < size ? write(manager_fd, data + at, MIN(piece, size - at)) : 0;

		at += MAX(sent, 0);
		if (at == size)
			shutdown(manager_fd, SHUT_WR);
		REQUIRE((splices ? exec_stream_splice(stream, ends[1], &err)
				 : exec_stream_receive(stream, &err)) >= 0);
		take_spliced(ends[0], &reading);
	}
	require_printable(reading.end.message);
	close(ends[0]);
	close(ends[1]);
	close(manager_fd);
	return reading;
}

static bool starts_with(const struct buffer *buffer, const struct buffer *start)
{
	return buffer->length >= start->length &&
	       memcmp(buffer_data(buffer), buffer_data(start), start->length) == 0;
}

/* Splicing also passes on the start of a last frame that is cut short. */
static void require_same(const struct reading *whole, struct reading other, bool spliced)
{
	REQUIRE(strcmp(whole->end.message, other.end.message) == 0);
	REQUIRE(starts_with(&other.others, &whole->others) &&
		other.others.length == whole->others.length);
	REQUIRE(starts_with(&other.output, &whole->output));
	REQUIRE(other.output.length == whole->output.length ||
		(spliced && whole->end.code == ERROR_UNAVAILABLE));
	release(&other);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size > MOST_BYTES)
		return 0;

	CLEANUP(release) struct reading whole = read_stream(data, size, size, false);
	size_t piece = 3 + size / 64;

	require_same(&whole, read_stream(data, size, piece, false), false);
	require_same(&whole, read_stream(data, size, piece, true), true);
	require_same(&whole, read_stream(data, size, size, true), true);
	return 0;
}
