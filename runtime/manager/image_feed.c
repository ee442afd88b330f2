#include "runtime/manager/image_feed.h"

#include <errno.h>
#include <fcntl.h>

#define PIPE_SIZE (1024 * 1024)

/* Returns whether the upload took all that was held. */
static bool pass_on(struct image_feed *feed)
{
	feed->start += image_upload_write(feed->upload, feed->buffer + feed->start,
					  feed->end - feed->start);
	return feed->start == feed->end;
}

static void on_readable(void *context)
{
	struct image_feed *feed = context;
	ssize_t length = read(feed->fd, feed->buffer, sizeof(feed->buffer));
	struct error err;

	if (length > 0) {
		feed->start = 0;
		feed->end = length;
		if (!pass_on(feed))
			wakeup_stop(&feed->reading);
	} else if (length == 0 || (errno != EAGAIN && errno != EINTR)) {
		error_sys(&err, "cannot read the image's files");
		wakeup_stop(&feed->reading);
		feed->on_end(feed->context, length < 0 ? &err : NULL);
	}
}

int image_feed_start(struct image_feed *feed, struct event_base *base, int fd,
		     struct image_upload *upload, struct error *err)
{
	feed->fd = fd;
	feed->upload = upload;
	fcntl(feed->fd, F_SETPIPE_SZ, PIPE_SIZE); /* only for speed */
	wakeup_init(&feed->reading, base, on_readable, feed);
	return wakeup_when_ready(&feed->reading, feed->fd, EV_READ, err);
}

void image_feed_resume(struct image_feed *feed)
{
	struct error err;

	if (feed->start < feed->end && pass_on(feed) &&
	    wakeup_when_ready(&feed->reading, feed->fd, EV_READ, &err) < 0)
		feed->on_end(feed->context, &err);
}

void image_feed_stop(struct image_feed *feed)
{
	wakeup_stop(&feed->reading);
}
