#include "netns/gateway/name_check_replies.h"

/* What llhttp takes from on_headers_complete. */
enum {
	STOP = -1,
	READ_BODY,
	SKIP_BODY
};

static int on_headers_complete(llhttp_t *parser)
{
	struct http_replies *replies = parser->data;
	size_t slot = replies->answered % HTTP_REPLIES_MAX_AWAITED;
	unsigned status = parser->status_code;

	if (replies->answered == replies->expected)
		return STOP;
	if (status == HTTP_STATUS_SWITCHING_PROTOCOLS) {
		replies->switched = replies->answered + 1 == replies->expected;
		return STOP;
	}
	if (status < HTTP_STATUS_OK)
		return SKIP_BODY;

	replies->answered++;
	if (replies->bodiless[slot / 8] >> slot % 8 & 1 || status == HTTP_STATUS_NO_CONTENT ||
	    status == HTTP_STATUS_NOT_MODIFIED)
		return SKIP_BODY;
	replies->in_data =
		(parser->flags & (F_CONTENT_LENGTH | F_TRANSFER_ENCODING)) == F_CONTENT_LENGTH;
	return READ_BODY;
}

/* After the last chunk, a trailer can set `content_length`. */
static int on_chunk_header(llhttp_t *parser)
{
	((struct http_replies *)parser->data)->in_data = parser->content_length > 0;
	return 0;
}

static int on_data_end(llhttp_t *parser)
{
	((struct http_replies *)parser->data)->in_data = false;
	return 0;
}

void http_replies_expect(struct http_replies *replies, bool is_head)
{
	size_t slot = replies->expected % HTTP_REPLIES_MAX_AWAITED;

	if (replies->expected - replies->answered == HTTP_REPLIES_MAX_AWAITED)
		replies->lost = true;
	replies->bodiless[slot / 8] &= ~(1U << slot % 8);
	replies->bodiless[slot / 8] |= is_head << slot % 8;
	replies->expected++;

	/* A 101 to an earlier request, which asked for none, does not carry over to this one. */
	replies->switched = false;
}

void http_replies_feed(struct http_replies *replies, const char *data, size_t length)
{
	static const llhttp_settings_t settings = {
		.on_headers_complete = on_headers_complete,
		.on_chunk_header = on_chunk_header,
		.on_chunk_complete = on_data_end,
		.on_message_complete = on_data_end,
	};

	if (!replies->parser.data) {
		llhttp_init(&replies->parser, HTTP_RESPONSE, &settings);
		replies->parser.data = replies;
	}
	if (!replies->lost && llhttp_execute(&replies->parser, data, length) != HPE_OK)
		replies->lost = true;
}

/* The parser has to see the last byte, to move on. */
uint64_t http_replies_skippable(const struct http_replies *replies)
{
	if (replies->lost)
		return UINT64_MAX;
	return replies->in_data && replies->parser.content_length
		       ? replies->parser.content_length - 1
		       : 0;
}

void http_replies_skip(struct http_replies *replies, uint64_t length)
{
	if (replies->in_data && !replies->lost)
		replies->parser.content_length -= length;
}
