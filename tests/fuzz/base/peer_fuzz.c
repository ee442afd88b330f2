/* What a peer sends, read as a frame's header, a message, a child's error and an error in JSON. */
#include <sys/param.h>
#include <sys/socket.h>

#include "runtime/base/frame.h"
#include "runtime/base/json.h"
#include "runtime/base/message.h"
#include "tests/fuzz/target.h"

#define MESSAGE_HEADER_SIZE 4

static void read_frame(const uint8_t *data)
{
	uint8_t again[FRAME_HEADER_SIZE];
	struct frame_header header;
	struct error err;

	if (frame_decode_header(data, &header, &err) < 0) {
		require_refusal(&err);
		return;
	}
	frame_encode_header(again, header.type, header.length);
	REQUIRE(header.length <= FRAME_MAX_PAYLOAD && memcmp(again, data, sizeof(again)) == 0);
}

static void require_safe(const struct error *err)
{
	REQUIRE(error_code_name(err->code));
	require_printable(err->message);
	require_printable(err->remedy);
}

static void read_message(const uint8_t *data, size_t size)
{
	struct error err = { 0 };
	struct message message = { .payload = &err, .length = sizeof(err), .fd_count = 1 };
	bool fits = size >= MESSAGE_HEADER_SIZE && size - MESSAGE_HEADER_SIZE <= sizeof(err);
	int pair[2];

	REQUIRE(message_pair(pair) == 0 && write(pair[0], data, size) == (ssize_t)size);
	REQUIRE((message_receive(pair[1], &message, MSG_DONTWAIT) > 0) == fits);
	REQUIRE(message.fd_count == 0 && (!fits || message.length == size - MESSAGE_HEADER_SIZE));
	close(pair[0]);
	close(pair[1]);
	error_distrust(&err);
	require_safe(&err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error err;
	AUTO_JSON json_t *document = json_parse_object((const char *)data, size, &err);

	if (document)
		json_to_error(document, &err);
	require_safe(&err);
	if (size >= FRAME_HEADER_SIZE)
		read_frame(data);
	read_message(data, MIN(size, 2 * sizeof(err)));
	return 0;
}
