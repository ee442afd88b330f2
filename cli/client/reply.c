#include "cli/client/reply.h"

static int on_head(llhttp_t *parser)
{
	struct reply *reply = parser->data;
	bool interim = parser->status_code / 100 == 1 && parser->status_code != 101;

	if (parser->status_code < 100)
		return -1;
	if (!interim)
		reply->status = parser->status_code;
	return 0;
}

static int on_body(llhttp_t *parser, const char *data, size_t length)
{
	struct reply *reply = parser->data;

	if (reply->body.length + length > REPLY_MAX_BODY)
		error_set(reply->err, ERROR_TOO_LARGE, "the manager's reply is over %zu MiB",
			  REPLY_MAX_BODY >> 20);
	else if (buffer_append(&reply->body, data, length, reply->err) == 0)
		return 0;
	return HPE_USER;
}

static int on_end(llhttp_t *parser)
{
	struct reply *reply = parser->data;

	reply->complete = reply->status != 0;
	return reply->complete ? HPE_PAUSED : 0;
}

void reply_init(struct reply *reply)
{
	static const llhttp_settings_t settings = {
		.on_headers_complete = on_head,
		.on_body = on_body,
		.on_message_complete = on_end,
	};

	*reply = (struct reply){ 0 };
	llhttp_init(&reply->parser, HTTP_RESPONSE, &settings);
}

void reply_release(struct reply *reply)
{
	buffer_release(&reply->body);
}

static int feed_end(struct reply *reply, struct error *err)
{
	llhttp_finish(&reply->parser);
	if (reply->complete)
		return 0;
	error_set(err, ERROR_UNAVAILABLE,
		  "the manager closed the connection before it had replied");
	return error_remedy(err, "sessiond.log in the state directory may say why");
}

ssize_t reply_feed(struct reply *reply, const char *data, size_t length, struct error *err)
{
	if (reply->complete)
		return 0;
	reply->parser.data = reply;
	reply->err = err;
	if (length == 0)
		return feed_end(reply, err);

	llhttp_errno_t outcome = llhttp_execute(&reply->parser, data, length);
	if (reply->complete)
		return llhttp_get_error_pos(&reply->parser) - data;
	if (outcome == HPE_USER)
		return -1;
	if (outcome != HPE_OK)
		return error_set(err, ERROR_INTERNAL, "the manager's reply is not HTTP: %s",
				 llhttp_get_error_reason(&reply->parser));

	reply->head_length += reply->status ? 0 : length;
	if (reply->head_length > REPLY_MAX_HEAD)
		return error_set(err, ERROR_TOO_LARGE, "the manager's reply has endless headers");
	return length;
}

json_t *reply_document(const struct reply *reply, struct error *err)
{
	AUTO_JSON json_t *document =
		json_parse_object(buffer_data(&reply->body), reply->body.length, err);

	if (reply->status / 100 == 2 && document)
		return take_ptr(&document);
	if (json_is_object(json_object_get(document, "error")))
		json_to_error(document, err);
	else
		error_set(err, ERROR_INTERNAL,
			  "the manager sent HTTP status %d with a body that makes no sense",
			  reply->status);
	return NULL;
}
