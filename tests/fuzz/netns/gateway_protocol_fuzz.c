/* The input is a type byte and a payload. What the manager accepts is safe to print and store. */
#include <string.h>
#include <sys/param.h>

#include "netns/protocol.h"
#include "runtime/base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_printable(const char *text, size_t size)
{
	size_t length = strnlen(text, size);

	if (length == size || !text_is_utf8(text, length))
		abort();
	for (size_t i = 0; i < length; i++)
		if ((uint8_t)text[i] < ' ' || text[i] == 0x7f)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	union gateway_payload payload;

	if (size == 0)
		return 0;

	struct message message = { .version = GATEWAY_PROTOCOL_VERSION,
				   .type = data[0],
				   .payload = &payload,
				   .length = MIN(size - 1, sizeof(payload)) };
	memcpy(&payload, data + 1, message.length);
	if (!protocol_distrust(&message))
		return 0;
	if (message.type == GATEWAY_LOOKUP)
		require_printable(payload.name.name, HOST_NAME_SIZE);
	if (message.type == GATEWAY_EVENT) {
		require_printable(payload.event.protocol, sizeof(payload.event.protocol));
		require_printable(payload.event.host, sizeof(payload.event.host));
		require_printable(payload.event.address, sizeof(payload.event.address));
		require_printable(payload.event.reason, sizeof(payload.event.reason));
	}
	return 0;
}
