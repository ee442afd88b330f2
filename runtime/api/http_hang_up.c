/*
 * When a client counts as gone. A local one that shuts down its sending side still gets its reply.
 * TCP cannot tell that from a close, so a remote one gets only a reply that is already whole.
 */
#include "runtime/api/http_state.h"

#include <event2/buffer.h>
#include <poll.h>

bool http_hang_up_noticed(struct http_connection *http)
{
	struct pollfd socket = { .fd = http->fd };

	if (http->lingering)
		return http->at_end;
	if (http_is_tunnel(http)) {
		if (!http->at_end || evbuffer_get_length(http->input) > 0)
			return false;
	} else if (http->is_remote && http->exchange.reply != REPLY_FINISHED) {
		socket.events = POLLRDHUP;
	}
	if (!http->stirred)
		return false;
	http->stirred = false;
	return poll(&socket, 1, 0) > 0;
}
