#include "runtime/base/frame.h"
#include "tests/unit/claims.h"

static void the_wire_is_big_endian(void **state)
{
	uint8_t header[FRAME_HEADER_SIZE];

	frame_encode_header(header, FRAME_STDOUT, 0x010203);
	assert_memory_equal(header, "\x11\0\1\2\3", sizeof(header));
	assert_int_equal(frame_decode_number((const uint8_t *)"\xff\0\0\1"), 0xff000001);
}

/* The types are spelled as numbers, as docs/api.md gives them to other clients. */
static void only_documented_types_and_lengths_are_read(void **state)
{
	static const struct {
		uint32_t least, end;
	} lengths[256] = {
		[1] = { 0, 0x100001 },  [2] = { 0, 1 },         [3] = { 4, 5 },
		[4] = { 4, 5 },         [5] = { 4, 5 },         [16] = { 0, 0x100001 },
		[17] = { 0, 0x100001 }, [18] = { 0, 0x100001 }, [19] = { 4, 5 },
		[20] = { 0, 0x100001 }, [21] = { 0, 0x100001 },
	};
	static const uint32_t tried[] = { 0, 1, 3, 4, 5, 0x100000, 0x100001, UINT32_MAX };

	for (unsigned type = 0; type < COUNT_OF(lengths); type++)
		for (size_t i = 0; i < COUNT_OF(tried); i++) {
			bool valid =
				tried[i] >= lengths[type].least && tried[i] < lengths[type].end;
			uint8_t wire[FRAME_HEADER_SIZE];
			struct frame_header header;
			struct error err;

			frame_encode_header(wire, type, tried[i]);
			assert_int_equal(frame_decode_header(wire, &header, &err) == 0, valid);
			assert_true(!valid || (header.type == type && header.length == tried[i]));
		}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_wire_is_big_endian),
		cmocka_unit_test(only_documented_types_and_lengths_are_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
