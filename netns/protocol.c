#include "netns/protocol.h"

#include <string.h>

#include "runtime/base/text.h"

static void make_printable(char *text, size_t size)
{
	char raw[sizeof(struct gateway_event)];

	memcpy(raw, text, size);
	text_escape(text, size, raw, strnlen(raw, size));
}

static bool distrust_event(struct gateway_event *event)
{
	make_printable(event->protocol, sizeof(event->protocol));
	make_printable(event->host, sizeof(event->host));
	make_printable(event->address, sizeof(event->address));
	make_printable(event->reason, sizeof(event->reason));
	return event->type <= NETWORK_OMITTED && event->count <= INT64_MAX &&
	       event->bytes_sent <= INT64_MAX && event->bytes_received <= INT64_MAX;
}

static bool distrust_name(char text[HOST_NAME_SIZE + 2])
{
	char name[HOST_NAME_SIZE];

	return host_name_normalize(name, text, strnlen(text, HOST_NAME_SIZE + 2)) &&
	       text_copy(text, HOST_NAME_SIZE, name);
}

bool protocol_distrust(struct message *message)
{
	union gateway_payload *payload = message->payload;

	if (message->version != GATEWAY_PROTOCOL_VERSION ||
	    message->fd_count != (message->type == GATEWAY_INSPECT ? 2 : 0))
		return false;
	switch (message->type) {
	case GATEWAY_LOOKUP:
		return message->length == sizeof(payload->name) &&
		       distrust_name(payload->name.name);
	case GATEWAY_EVENT:
		return message->length == sizeof(payload->event) && distrust_event(&payload->event);
	case GATEWAY_FLUSHED:
		return message->length == sizeof(payload->serial);
	case GATEWAY_ASK:
	case GATEWAY_INSPECT:
		return message->length == sizeof(payload->target) && payload->target.port &&
		       distrust_name(payload->target.host);
	case GATEWAY_EGRESS:
		return message->length == sizeof(payload->egress) &&
		       payload->egress.sent <= INT64_MAX;
	default:
		return false;
	}
}
