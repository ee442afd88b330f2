#include "netns/gateway_channel.h"

#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "netns/watch.h"

#define MESSAGES_PER_TURN 64
#define MAX_QUEUED (1024 * 1024)
#define MAX_QUEUED_FDS 512

struct queued {
	STAILQ_ENTRY(queued) entry;
	struct message message;
	char payload[];
};

struct gateway_channel {
	struct gateway_channel_options options;
	struct event *readable, *writable, *failed;
	STAILQ_HEAD(, queued) queue;
	size_t queued, queued_fds;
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
					   .fd_count = channel->options.most_fds };
		int result = message_receive(channel->options.fd, &message, MSG_DONTWAIT);

		if (result < 0 && errno == EAGAIN)
			return;
		if (result < 0 && errno == EMFILE && channel->options.may_lose_fds)
			continue;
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
	channel->queued_fds -= first->message.fd_count;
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

/* `message` has all but its payload. */
static void enqueue(struct gateway_channel *channel, struct message message, const void *payload)
{
	bool has_room = !channel->broken && channel->queued < MAX_QUEUED;
	struct queued *item = has_room ? malloc(sizeof(*item) + message.length) : NULL;

	if (!item) {
		message_close_fds(&message);
		gateway_channel_break(channel, "has left too many messages unread");
		return;
	}
	message.version = GATEWAY_PROTOCOL_VERSION;
	message.payload = memcpy(item->payload, payload, message.length);
	item->message = message;
	STAILQ_INSERT_TAIL(&channel->queue, item, entry);
	channel->queued_fds += message.fd_count;
	if (++channel->queued == 1)
		on_writable(channel->options.fd, EV_WRITE, channel);
}

void gateway_channel_send(struct gateway_channel *channel, enum gateway_message_type type,
			  const void *payload, size_t length, int fd)
{
	enqueue(channel,
		(struct message){
			.type = type, .length = length, .fds = { fd }, .fd_count = fd >= 0 },
		payload);
}

int gateway_channel_send_pair(struct gateway_channel *channel, enum gateway_message_type type,
			      const void *payload, size_t length, const int fds[2])
{
	struct message message = {
		.type = type, .length = length, .fds = { fds[0], fds[1] }, .fd_count = 2
	};

	if (channel->queued_fds >= MAX_QUEUED_FDS) {
		message_close_fds(&message);
		return -1;
	}
	enqueue(channel, message, payload);
	return 0;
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
