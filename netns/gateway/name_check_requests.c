/*
 * If the gateway and a server disagree on where a request ends, a body can hide a request for
 * another host. llhttp finds the ends, but it accepts spellings that servers read differently. So
 * it gets a line only when that is whole and has passed name_check_lines.c, and the line passes on
 * only when llhttp has accepted it too.
 */
#include "netns/gateway/name_check_requests.h"

#include <string.h>
#include <sys/param.h>

static int on_headers_complete(llhttp_t *parser)
{
	struct http_requests *requests = parser->data;

	requests->part = parser->flags & F_CHUNKED ? PART_CHUNK_SIZE : PART_DATA;
	requests->data_left = parser->content_length;
	return 0;
}

static int on_chunk_header(llhttp_t *parser)
{
	struct http_requests *requests = parser->data;

	requests->part = parser->content_length > 0 ? PART_DATA : PART_TRAILER;
	requests->data_left = parser->content_length;
	return 0;
}

static int on_message_complete(llhttp_t *parser)
{
	((struct http_requests *)parser->data)->part = PART_REQUEST_LINE;
	return 0;
}

static bool parse(struct http_requests *requests, const char *data, size_t length)
{
	llhttp_errno_t result = llhttp_execute(&requests->parser, data, length);

	return result == HPE_OK || result == HPE_PAUSED_UPGRADE ||
	       name_verdict_refuse(requests->verdict, HTTP_MALFORMED);
}

static bool parse_line(struct http_requests *requests, const char *line)
{
	return parse(requests, line, strlen(line)) && parse(requests, "\r\n", 2);
}

/* For a line after which llhttp must have moved on, or it reads the request differently. */
static bool parse_last_line(struct http_requests *requests, const char *line)
{
	enum request_part before = requests->part;

	return parse_line(requests, line) &&
	       (requests->part != before || name_verdict_refuse(requests->verdict, HTTP_MALFORMED));
}

static bool start_request(struct http_requests *requests, const char *line)
{
	static const llhttp_settings_t settings = {
		.on_headers_complete = on_headers_complete,
		.on_chunk_header = on_chunk_header,
		.on_message_complete = on_message_complete,
	};

	if (!http_check_request_line(requests->verdict, &requests->head, line))
		return false;
	llhttp_init(&requests->parser, HTTP_REQUEST, &settings);
	requests->parser.data = requests;
	requests->part = PART_HEADER;

	/* llhttp knows only some methods and only ASCII paths, and framing depends on neither. */
	return parse_line(requests, "POST / HTTP/1.1");
}

static bool end_head(struct http_requests *requests)
{
	if (!requests->head.has_host)
		return name_verdict_refuse(requests->verdict,
					   "the HTTP request has no Host header");
	if (!parse_last_line(requests, ""))
		return false;
	requests->heads++;
	return true;
}

static bool check_line(struct http_requests *requests, const char *line)
{
	struct name_verdict *verdict = requests->verdict;

	switch (requests->part) {
	case PART_REQUEST_LINE:
		return !*line || start_request(requests, line);
	case PART_HEADER:
		if (!*line)
			return end_head(requests);
		return http_check_header(verdict, &requests->head, line) &&
		       parse_line(requests, line);
	case PART_CHUNK_SIZE:
		return http_check_chunk_size(verdict, line) && parse_last_line(requests, line);
	case PART_CHUNK_END:
		requests->part = PART_CHUNK_SIZE;
		return *line ? name_verdict_refuse(verdict, HTTP_MALFORMED)
			     : parse_line(requests, line);
	default:
		if (!*line)
			return parse_last_line(requests, line);
		return http_check_trailer(verdict, line) && parse_line(requests, line);
	}
}

/* The buffer holds one line, with its LF. */
static bool end_line(struct http_requests *requests)
{
	size_t length = evbuffer_get_length(requests->line);
	char *line = (char *)evbuffer_pullup(requests->line, -1);

	if (!line)
		return name_verdict_refuse(requests->verdict, NAME_VERDICT_NO_MEMORY);
	if (length < 2 || line[length - 2] != '\r')
		return name_verdict_refuse(requests->verdict,
					   "a line of the HTTP request ends in LF, not CRLF");
	for (size_t i = 0; i < length - 2; i++)
		if (((unsigned char)line[i] < ' ' && line[i] != '\t') || line[i] == 0x7f)
			return name_verdict_refuse(requests->verdict,
						   "the HTTP request holds a control character");
	line[length - 2] = '\0';
	return check_line(requests, line) && evbuffer_drain(requests->line, length) == 0;
}

/* These two return whether all that has been taken may pass. */
static bool take_line(struct http_requests *requests, const char *data, size_t *length)
{
	const char *newline = memchr(data, '\n', *length);

	if (newline)
		*length = newline + 1 - data;
	if (evbuffer_add(requests->line, data, *length) < 0)
		return name_verdict_refuse(requests->verdict, NAME_VERDICT_NO_MEMORY);
	return newline && end_line(requests) && requests->part != PART_HEADER;
}

static bool take_data(struct http_requests *requests, const char *data, size_t *length)
{
	*length = MIN(*length, requests->data_left);
	requests->data_left -= *length;

	/* For a plain body, on_message_complete() then moves on to the next request. */
	if (requests->data_left == 0)
		requests->part = PART_CHUNK_END;
	return parse(requests, data, *length);
}

size_t http_requests_take(struct http_requests *requests, const char *data, size_t length)
{
	bool passes = requests->part == PART_DATA ? take_data(requests, data, &length)
						  : take_line(requests, data, &length);

	requests->position += length;
	if (passes)
		requests->verdict->cleared = requests->position;
	return length;
}
