#include "netns/gateway_channel.h"

#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "netns/watch.h"

#define MESSAGES_PER_TURN 64
#define MAX_QUEUED (1024 * 1024)

struct queued {
	STAILQ_ENTRY(queued) entry;
	struct message message;
	char payload[];
};

struct gateway_channel {
	struct gateway_channel_options options;
	struct event *readable, *writable, *failed;
	STAILQ_HEAD(, queued) queue;
	size_t queued;
	const char *broken;
};

void gateway_channel_break(struct gateway_channel *channel, const char *why)
{
	if (channel->broken)
		return;
	channel->broken = why;
	event_del(channel->readable);
	event_del(channel->writable);
	event_active(channel->failed, 0, 0);
}

static void on_failed(int fd, short what, void *context)
{
	struct gateway_channel *channel = context;

	channel->options.on_broken(channel->options.context, channel->broken);
}

void gateway_channel_receive(struct gateway_channel *channel, unsigned limit)
{
	for (unsigned i = 0; i < limit && !channel->broken; i++) {
		union gateway_payload payload;
		struct message message = { .payload = &payload,
					   .length = sizeof(payload),
					   .fd_count = channel->options.accept_fd };
		int result = message_receive(channel->options.fd, &message, MSG_DONTWAIT);

		if (result < 0 && errno == EAGAIN)
			return;
		if (result == 0)
			gateway_channel_break(channel, "closed its control socket");
		else if (result < 0 ||
			 !channel->options.on_message(channel->options.context, &message))
			gateway_channel_break(channel, "sent a message that cannot be used");
		message_close_fds(&message);
	}
}

static void on_readable(int fd, short what, void *channel)
{
	gateway_channel_receive(channel, MESSAGES_PER_TURN);
}

static void drop_first(struct gateway_channel *channel)
{
	struct queued *first = STAILQ_FIRST(&channel->queue);

	STAILQ_REMOVE_HEAD(&channel->queue, entry);
	channel->queued--;
	message_close_fds(&first->message);
	free(first);
}

static void on_writable(int fd, short what, void *context)
{
	struct gateway_channel *channel = context;

	while (channel->queued &&
	       message_send(fd, &STAILQ_FIRST(&channel->queue)->message, MSG_DONTWAIT) == 0)
		drop_first(channel);
	if (channel->queued && (errno != EAGAIN || event_add(channel->writable, NULL) < 0))
		gateway_channel_break(channel, "closed its control socket");
}

void gateway_channel_send(struct gateway_channel *channel, enum gateway_message_type type,
			  const void *payload, size_t length, int fd)
{
	bool has_room = !channel->broken && channel->queued < MAX_QUEUED;
	struct queued *item = has_room ? malloc(sizeof(*item) + length) : NULL;

	if (!item) {
		close_fd(&fd);
		gateway_channel_break(channel, "has left too many messages unread");
		return;
	}
	item->message = (struct message){ .version = GATEWAY_PROTOCOL_VERSION,
					  .type = type,
					  .payload = memcpy(item->payload, payload, length),
					  .length = length,
					  .fds = { fd },
					  .fd_count = fd >= 0 };
	STAILQ_INSERT_TAIL(&channel->queue, item, entry);
	if (++channel->queued == 1)
		on_writable(channel->options.fd, EV_WRITE, channel);
}

struct gateway_channel *gateway_channel_new(struct event_base *base,
					    const struct gateway_channel_options *options)
{
	struct gateway_channel *channel = calloc(1, sizeof(*channel));

	if (!channel) {
		close(options->fd);
		return NULL;
	}
	channel->options = *options;
	STAILQ_INIT(&channel->queue);
	channel->readable =
		event_new(base, options->fd, EV_READ | EV_PERSIST, on_readable, channel);
	channel->writable = event_new(base, options->fd, EV_WRITE, on_writable, channel);
	channel->failed = event_new(base, -1, 0, on_failed, channel);
	if (!channel->readable || !channel->writable || !channel->failed ||
	    event_add(channel->readable, NULL) < 0) {
		gateway_channel_free(channel);
		return NULL;
	}
	return channel;
}

void gateway_channel_free(struct gateway_channel *channel)
{
	if (!channel)
		return;
	while (channel->queued)
		drop_first(channel);
	watch_free(&channel->readable);
	watch_free(&channel->writable);
	watch_free(&channel->failed);
	close(channel->options.fd);
	free(channel);
}
