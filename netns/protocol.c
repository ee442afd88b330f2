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

static bool distrust_lookup(struct gateway_name *lookup)
{
	char name[HOST_NAME_SIZE];

	return host_name_normalize(name, lookup->name,
				   strnlen(lookup->name, sizeof(lookup->name))) &&
	       text_copy(lookup->name, sizeof(lookup->name), name);
}

bool protocol_distrust(struct message *message)
{
	union gateway_payload *payload = message->payload;

	if (message->version != GATEWAY_PROTOCOL_VERSION)
		return false;
	switch (message->type) {
	case GATEWAY_LOOKUP:
		return message->length == sizeof(payload->name) && distrust_lookup(&payload->name);
	case GATEWAY_EVENT:
		return message->length == sizeof(payload->event) && distrust_event(&payload->event);
	case GATEWAY_FLUSHED:
		return message->length == sizeof(payload->serial);
	default:
		return false;
	}
}
