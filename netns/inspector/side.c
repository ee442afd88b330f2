#include "netns/inspector/side.h"

#include <openssl/err.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "netns/watch.h"
#include "runtime/base/file.h"

enum {
	WAIT = -1,
	BROKEN = -2
};

int side_open(struct side *side, struct event_base *base, int fd, event_callback_fn on_ready,
	      void *context)
{
	*side = (struct side){ .fd = fd };
	side->ready =
		event_new(base, fd, EV_READ | EV_WRITE | EV_ET | EV_PERSIST, on_ready, context);
	return !side->ready || file_set_nonblocking(fd) < 0 ? -1 : event_add(side->ready, NULL);
}

void side_close(struct side *side)
{
	watch_free(&side->ready);
	SSL_free(side->tls);
	close_fd(&side->fd);
	*side = (struct side){
		.fd = -1, .input_ended = true, .was_cut = true, .output_ended = true
	};
}

static ssize_t from_socket(ssize_t outcome)
{
	if (outcome >= 0)
		return outcome;
	return errno == EAGAIN ? WAIT : BROKEN;
}

static ssize_t from_tls(const struct side *side, int outcome)
{
	if (outcome > 0)
		return outcome;

	int why = SSL_get_error(side->tls, outcome);
	if (why == SSL_ERROR_WANT_READ || why == SSL_ERROR_WANT_WRITE)
		return WAIT;
	return why == SSL_ERROR_ZERO_RETURN ? 0 : BROKEN;
}

static size_t note_input(struct side *side, ssize_t length)
{
	side->input_ended = length == 0 || length == BROKEN;
	side->was_cut = length == BROKEN;
	return MAX(length, 0);
}

int side_peek(struct side *side)
{
	unsigned char byte = 0;

	return note_input(side, from_socket(recv(side->fd, &byte, 1, MSG_PEEK))) ? byte : -1;
}

int side_start_tls(struct side *side, SSL *tls)
{
	side->tls = tls;
	return tls && SSL_set_fd(tls, side->fd) == 1 ? 0 : -1;
}

int side_shake_hands(struct side *side)
{
	ERR_clear_error();

	ssize_t outcome = from_tls(side, SSL_do_handshake(side->tls));
	if (outcome == WAIT)
		return 0;
	return outcome > 0 ? 1 : -1;
}

size_t side_read(struct side *side, char out[SIDE_BLOCK])
{
	if (side->input_ended)
		return 0;
	ERR_clear_error();
	return note_input(side, side->tls ? from_tls(side, SSL_read(side->tls, out, SIDE_BLOCK))
					  : from_socket(read(side->fd, out, SIDE_BLOCK)));
}

static ssize_t write_block(struct side *side, const void *data, size_t length)
{
	if (!data || side->output_ended)
		return BROKEN;
	ERR_clear_error();
	return side->tls ? from_tls(side, SSL_write(side->tls, data, (int)length))
			 : from_socket(write(side->fd, data, length));
}

bool side_write(struct side *side, struct evbuffer *pending)
{
	size_t length = MIN(evbuffer_get_length(pending), SIDE_BLOCK);
	ssize_t written =
		length ? write_block(side, evbuffer_pullup(pending, (ssize_t)length), length)
		       : WAIT;

	if (written == WAIT)
		return false;
	side->output_ended = written <= 0;
	evbuffer_drain(pending, written > 0 ? (size_t)written : evbuffer_get_length(pending));
	return true;
}

void side_end_output(struct side *side, bool is_whole)
{
	if (side->output_ended)
		return;
	ERR_clear_error();
	if (side->tls && is_whole && SSL_shutdown(side->tls) < 0 && from_tls(side, -1) == WAIT)
		return;
	side->output_ended = true;
	shutdown(side->fd, SHUT_WR);
}
