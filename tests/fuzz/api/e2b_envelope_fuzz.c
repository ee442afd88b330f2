/* An envelope lies within its input, is not seen before its last byte, and can be written back. */
#include "tests/fuzz/target.h"

#include "runtime/api/e2b/envelope.h"

#define MOST 1000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t header[ENVELOPE_HEADER_SIZE];
	const char *message = (const char *)data;
	size_t length = size;
	struct error err;
	ssize_t whole = envelope_measure(data, size, MOST, &err);

	if (whole < 0)
		require_refusal(&err);
	if (whole > 0) {
		REQUIRE((size_t)whole <= size && whole <= ENVELOPE_HEADER_SIZE + MOST);
		REQUIRE(envelope_measure(data, whole - 1, MOST, &err) == 0);
	}
	if (envelope_unwrap(&message, &length, &err) < 0) {
		require_refusal(&err);
		REQUIRE(whole <= 0 || (size_t)whole < size);
		return 0;
	}
	REQUIRE(message + length == (const char *)data + size);
	envelope_write_header(header, 0, length);
	REQUIRE(memcmp(header, data, sizeof(header)) == 0);
	return 0;
}
