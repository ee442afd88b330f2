#include "runtime/api/front/reply_watch.h"

/* What llhttp wants from on_headers_complete when no body follows. */
#define NO_BODY 1

static int on_begin(llhttp_t *llhttp)
{
	struct reply_watch *watch = llhttp->data;

	watch->is_midway = true;
	return 0;
}

static int on_head(llhttp_t *llhttp)
{
	const struct reply_watch *watch = llhttp->data;

	return watch->is_to_head ? NO_BODY : 0;
}

static int on_end(llhttp_t *llhttp)
{
	struct reply_watch *watch = llhttp->data;

	if (llhttp->status_code == HTTP_STATUS_CONTINUE) {
		watch->is_midway = false;
		return 0;
	}
	if (llhttp->status_code == HTTP_STATUS_SWITCHING_PROTOCOLS)
		watch->outcome = REPLY_UPGRADES;
	else
		watch->outcome =
			llhttp_should_keep_alive(llhttp) ? REPLY_KEEPS_ALIVE : REPLY_CLOSES;
	return HPE_PAUSED;
}

static const llhttp_settings_t hooks = {
	.on_message_begin = on_begin,
	.on_headers_complete = on_head,
	.on_message_complete = on_end,
};

void reply_watch_start(struct reply_watch *watch, bool is_to_head)
{
	*watch = (struct reply_watch){ .is_to_head = is_to_head };
	llhttp_init(&watch->llhttp, HTTP_RESPONSE, &hooks);
	watch->llhttp.data = watch;
}

enum reply_outcome reply_watch_feed(struct reply_watch *watch, const char *data, size_t length)
{
	if (llhttp_execute(&watch->llhttp, data, length) != HPE_OK &&
	    watch->outcome == REPLY_PENDING)
		watch->outcome = REPLY_CLOSES;
	return watch->outcome;
}
