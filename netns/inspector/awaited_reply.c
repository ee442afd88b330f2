#include "netns/inspector/awaited_reply.h"

/* What llhttp takes from on_headers_complete. */
enum {
	STOP = -1,
	READ_BODY,
	SKIP_BODY
};

static int on_headers_complete(llhttp_t *parser)
{
	struct awaited_reply *reply = parser->data;
	unsigned status = parser->status_code;

	if (status == HTTP_STATUS_SWITCHING_PROTOCOLS) {
		reply->state = REPLY_SWITCHED;
		return STOP;
	}
	if (reply->is_to_head || status < HTTP_STATUS_OK || status == HTTP_STATUS_NO_CONTENT ||
	    status == HTTP_STATUS_NOT_MODIFIED)
		return SKIP_BODY;
	return READ_BODY;
}

static int on_message_complete(llhttp_t *parser)
{
	struct awaited_reply *reply = parser->data;

	reply->has_begun = false;
	return parser->status_code < HTTP_STATUS_OK ? HPE_OK : HPE_PAUSED;
}

static int on_message_begin(llhttp_t *parser)
{
	((struct awaited_reply *)parser->data)->has_begun = true;
	return 0;
}

void awaited_reply_start(struct awaited_reply *reply, bool is_to_head)
{
	static const llhttp_settings_t settings = { .on_message_begin = on_message_begin,
						    .on_headers_complete = on_headers_complete,
						    .on_message_complete = on_message_complete };

	*reply = (struct awaited_reply){ .state = REPLY_AWAITED, .is_to_head = is_to_head };
	llhttp_init(&reply->parser, HTTP_RESPONSE, &settings);
	reply->parser.data = reply;
}

size_t awaited_reply_take(struct awaited_reply *reply, const char *data, size_t length)
{
	if (reply->state != REPLY_AWAITED)
		return reply->state == REPLY_NONE ? 0 : length;

	llhttp_errno_t result = llhttp_execute(&reply->parser, data, length);
	if (result == HPE_PAUSED) {
		reply->state = REPLY_NONE;
		return llhttp_get_error_pos(&reply->parser) - data;
	}
	if (result != HPE_OK && reply->state == REPLY_AWAITED)
		reply->state = REPLY_LOST;
	return length;
}
