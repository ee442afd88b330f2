/* The input is a type byte and a payload. What the manager accepts is safe to print and store. */
#include <sys/param.h>

#include "netns/protocol.h"
#include "tests/fuzz/target.h"

static void require_field(const char *text, size_t size)
{
	REQUIRE(strnlen(text, size) < size);
	require_printable(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	union gateway_payload payload;

	if (size == 0)
		return 0;

	struct message message = { .version = GATEWAY_PROTOCOL_VERSION,
				   .type = data[0],
				   .fd_count = data[0] == GATEWAY_INSPECT ? 2 : 0,
				   .payload = &payload,
				   .length = MIN(size - 1, sizeof(payload)) };
	memcpy(&payload, data + 1, message.length);
	if (!protocol_distrust(&message))
		return 0;
	if (message.type == GATEWAY_LOOKUP)
		require_field(payload.name.name, HOST_NAME_SIZE);
	if (message.type == GATEWAY_ASK || message.type == GATEWAY_INSPECT)
		require_field(payload.target.host, HOST_NAME_SIZE);
	if (message.type == GATEWAY_EVENT) {
		require_field(payload.event.protocol, sizeof(payload.event.protocol));
		require_field(payload.event.host, sizeof(payload.event.host));
		require_field(payload.event.address, sizeof(payload.event.address));
		require_field(payload.event.reason, sizeof(payload.event.reason));
	}
	return 0;
}
