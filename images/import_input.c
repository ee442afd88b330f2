/* An import's bytes, which are hashed here on their way to the parser. */
#include <event2/event.h>
#include <string.h>
#include <sys/socket.h>

#include "images/import_state.h"

/* The most that one call hashes, and what the socket holds while the parser is busy. */
#define CHUNK_SIZE (1024 * 1024)

static void on_writable(evutil_socket_t fd, short what, void *context)
{
	struct image_import *import = context;

	import->options.on_writable(import->options.context);
}

int import_input_open(struct image_import *import, struct error *err)
{
	int pair[2];

	import->hash = digest_begin(err);
	if (!import->hash)
		return -1;

	/* Unlike a pipe, a socket can be written without the risk of SIGPIPE. */
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return error_sys(err, "cannot make a socket for the archive");
	import->input_fd = pair[0];
	import->parser_fd = pair[1];

	/* The host's limit is usually a fifth of that, and only root may pass it. */
	const int size = CHUNK_SIZE;
	if (setsockopt(import->input_fd, SOL_SOCKET, SO_SNDBUFFORCE, &size, sizeof(size)) < 0)
		setsockopt(import->input_fd, SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
	import->writable = event_new(import->store->workspace.jobs.base, import->input_fd, EV_WRITE,
				     on_writable, import);
	return import->writable
		       ? 0
		       : error_set(err, ERROR_UNAVAILABLE, "cannot watch the archive's socket");
}

static void stop_sending(struct image_import *import)
{
	if (import->writable)
		event_free(take_ptr(&import->writable));

	/* A child between fork and exec may hold a copy, so closing is not enough. */
	if (import->input_fd >= 0)
		shutdown(import->input_fd, SHUT_WR);
	close_fd(&import->input_fd);
}

void import_input_close(struct image_import *import)
{
	stop_sending(import);
	close_fd(&import->parser_fd);
}

static size_t send_some(struct image_import *import, const void *data, size_t length)
{
	ssize_t n = send(import->input_fd, data, length < CHUNK_SIZE ? length : CHUNK_SIZE,
			 MSG_DONTWAIT | MSG_NOSIGNAL);
	size_t taken = n < 0 ? 0 : n;
	struct error err;

	if (n < 0 && (errno == EPIPE || errno == ECONNRESET)) {
		stop_sending(import); /* the parser has given up, and will say why */
	} else if ((n < 0 && errno != EAGAIN) ||
		   (taken < length && event_add(import->writable, NULL) < 0)) {
		error_sys(&err, "cannot pass the archive to session-unpack");
		import_abort(import, &err);
	}
	return taken;
}

size_t image_import_write(struct image_import *import, const void *data, size_t length)
{
	if (import->input_fd < 0)
		return 0;

	size_t taken = import->has_adopted ? length : send_some(import, data, length);
	digest_add(import->hash, data, taken);
	import->received += taken;
	return taken;
}

static int check_digest(struct image_import *import, struct error *err)
{
	if (digest_end(import->hash, import->digest, err) < 0)
		return -1;
	if (!*import->expected || strcmp(import->expected, import->digest) == 0)
		return 0;
	error_set(err, ERROR_INVALID, "the archive's digest is %s, not the expected %s",
		  import->digest, import->expected);
	return error_remedy(err,
			    "download it again; the digest is of the file as it is, compressed");
}

void image_import_finish(struct image_import *import)
{
	struct error err;

	if (import->input_fd < 0)
		return;
	stop_sending(import);
	if (check_digest(import, &err) < 0)
		import_abort(import, &err);
	else if (import->has_adopted)
		import_wake(import);
}
