#include "runtime/api/front/endpoint.h"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/ioctl.h>

/* One may simply be on its way. */
#define UNANSWERED 2

static void on_socket_ready(void *context)
{
	struct endpoint *end = context;

	end->readable = end->writable = end->stirred = true;
	end->on_ready(end->context);
}

int endpoint_open(struct endpoint *end, struct event_base *base, int fd, SSL_CTX *tls,
		  void (*on_ready)(void *context), void *context)
{
	struct error ignored;

	*end = (struct endpoint){ .fd = fd, .on_ready = on_ready, .context = context };
	if (tls) {
		end->tls = SSL_new(tls);
		if (!end->tls || SSL_set_fd(end->tls, fd) != 1)
			return -1;
		SSL_set_accept_state(end->tls);
	}
	wakeup_init(&end->ready, base, on_socket_ready, end);
	return wakeup_when_ready(&end->ready, fd, EV_READ | EV_WRITE | EV_ET, &ignored);
}

void endpoint_close(struct endpoint *end)
{
	wakeup_stop(&end->ready);
	SSL_free(end->tls);
	close_fd(&end->fd);
	*end = (struct endpoint){ .fd = -1 };
}

/* Turns what an OpenSSL call returned into what ours do. */
static ssize_t from_tls(struct endpoint *end, int outcome)
{
	if (outcome > 0)
		return outcome;

	int why = SSL_get_error(end->tls, outcome);
	if (why == SSL_ERROR_WANT_READ || why == SSL_ERROR_WANT_WRITE)
		return ENDPOINT_WAIT;
	if (why == SSL_ERROR_ZERO_RETURN)
		return 0;
	if (ERR_GET_REASON(ERR_peek_error()) != SSL_R_HTTP_REQUEST)
		return ENDPOINT_BROKEN;
	SSL_free(take_ptr(&end->tls));
	return ENDPOINT_NOT_TLS;
}

static ssize_t from_socket(ssize_t outcome)
{
	if (outcome >= 0)
		return outcome;
	return errno == EAGAIN ? ENDPOINT_WAIT : ENDPOINT_BROKEN;
}

ssize_t endpoint_read(struct endpoint *end, void *out, size_t size)
{
	if (!end->readable || end->input_ended || size == 0)
		return ENDPOINT_WAIT;
	ERR_clear_error();

	ssize_t length = end->tls ? from_tls(end, SSL_read(end->tls, out, size))
				  : from_socket(read(end->fd, out, size));
	end->readable = length != ENDPOINT_WAIT;
	end->input_ended = length == 0;
	return length;
}

ssize_t endpoint_write(struct endpoint *end, const void *data, size_t length)
{
	if (!end->writable || length == 0)
		return ENDPOINT_WAIT;
	ERR_clear_error();

	ssize_t written = end->tls ? from_tls(end, SSL_write(end->tls, data, length))
				   : from_socket(write(end->fd, data, length));
	end->writable = written != ENDPOINT_WAIT;
	return written == 0 ? ENDPOINT_BROKEN : written;
}

ssize_t endpoint_end_output(struct endpoint *end)
{
	if (!end->writable || end->output_ended)
		return ENDPOINT_WAIT;
	ERR_clear_error();
	if (end->tls && SSL_shutdown(end->tls) < 0) {
		end->writable = false;
		return from_tls(end, -1) == ENDPOINT_WAIT ? ENDPOINT_WAIT : ENDPOINT_BROKEN;
	}
	end->output_ended = true;
	return from_socket(shutdown(end->fd, SHUT_WR));
}

int endpoint_trouble(struct endpoint *end)
{
	struct pollfd socket = { .fd = end->fd, .events = POLLRDHUP };
	bool stirred = end->stirred;

	end->stirred = false;
	return stirred && poll(&socket, 1, 0) > 0 ? socket.revents : 0;
}

bool endpoint_has_backlog(const struct endpoint *end)
{
	int bytes;

	return ioctl(end->fd, SIOCOUTQ, &bytes) == 0 && bytes > 0;
}

/*
 * Keepalive covers only a quiet connection: with output in flight the kernel would try for a
 * quarter of an hour. TCP_USER_TIMEOUT would shorten that, but also cuts a reader that has paused.
 */
bool endpoint_is_dead(const struct endpoint *end, int64_t timeout_ms)
{
	struct tcp_info info;

	if (getsockopt(end->fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){ sizeof(info) }) < 0)
		return true;
	return (info.tcpi_retransmits >= UNANSWERED || info.tcpi_probes >= UNANSWERED) &&
	       info.tcpi_last_ack_recv >= timeout_ms && info.tcpi_last_data_recv >= timeout_ms;
}
