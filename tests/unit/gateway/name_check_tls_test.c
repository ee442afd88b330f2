/* Hellos made by hand, so that they can be as odd as a hostile client's. */
#include "tests/unit/gateway/name_check_feed.h"

#define SERVER_NAME 0
#define PADDING 21
#define ECH 0xfe0d

struct bytes {
	char data[80 * 1024];
	size_t length;
};

static struct bytes extensions, message, wire;

static void put(struct bytes *out, const void *data, size_t length)
{
	memcpy(out->data + out->length, data, length);
	out->length += length;
}

static void put16(struct bytes *out, size_t number)
{
	put(out, (uint8_t[]){ number >> 8, number }, 2);
}

static void add_extension(unsigned type, const char *data, size_t length)
{
	put16(&extensions, type);
	put16(&extensions, length);
	put(&extensions, data, length);
}

static void add_name(const char *name, size_t length)
{
	char list[300] = { 0, length + 3, 0, 0, length };

	memcpy(list + 5, name, length);
	add_extension(SERVER_NAME, list, length + 5);
}

static void add_filler(unsigned type, size_t length)
{
	static const char zeros[UINT16_MAX];

	add_extension(type, zeros, length);
}

/* Moves the extensions added so far into a new `message`. */
static void make_message(void)
{
	static const char fixed[] = "\3\3"
				    "0123456789abcdef0123456789abcdef"
				    "\0\0\2\x13\1\1\0";

	message.length = 0;
	put(&message, BYTES("\1\0"));
	put16(&message, sizeof(fixed) - 1 + 2 + extensions.length);
	put(&message, BYTES(fixed));
	put16(&message, extensions.length);
	put(&message, extensions.data, extensions.length);
	extensions.length = 0;
}

/* Cuts `message` into a record of `first` bytes, and more of `step`. */
static void make_records(size_t first, size_t step)
{
	wire.length = 0;
	for (size_t at = 0, size = first; at < message.length; at += size, size = step) {
		size = MIN(size, message.length - at);
		put(&wire, BYTES("\x16\3\1"));
		put16(&wire, size);
		put(&wire, message.data + at, size);
	}
}

static void make_hello(void)
{
	make_message();
	make_records(16384, 16384);
}

static void expect_passes(uint16_t port, size_t first, size_t step)
{
	AUTO_CHECK struct name_check *check = name_check_new(NAME, port);

	feed_split(check, wire.data, wire.length, first, step);
	assert_string_equal(name_check_reason(check), "");
	assert_int_equal(name_check_cleared(check), wire.length);
	assert_int_equal(name_check_protocol(check), NAME_CHECK_TLS);
}

static void expect_refused(uint16_t port, const char *reason, const char *claimed)
{
	AUTO_CHECK struct name_check *check = name_check_new(NAME, port);

	assert_int_equal(name_check_feed(check, wire.data, wire.length), NAME_CHECK_REFUSED);
	assert_holds("the reason", name_check_reason(check), reason);
	assert_string_equal(name_check_claimed_name(check), claimed);
	assert_int_equal(name_check_cleared(check), 0);
}

static void a_hello_passes_split_at_any_segment_or_record(void **state)
{
	add_name(BYTES("API.Example.com."));
	make_message();
	for (size_t at = 1; at <= message.length; at++) {
		make_records(at, 16384);
		for (size_t first = 0; first <= wire.length; first += 1 + (at < message.length) * 6)
			expect_passes(first % 2 ? 443 : 8443, first, wire.length);
	}
	make_records(1, 1);
	expect_passes(443, 0, 1);
}

static void another_name_is_refused_at_any_split(void **state)
{
	add_name(BYTES(OTHER));
	make_message();
	for (size_t at = 1; at <= message.length; at++) {
		make_records(at, at);
		expect_refused(443, "server name is not", OTHER);
		expect_refused(8443, "server name is not", OTHER);
	}
}

static void large_hellos_and_dummy_ech_pass(void **state)
{
	for (size_t size = 12; size <= 60; size += 24) {
		add_filler(ECH, 250);
		add_filler(PADDING, size * 1024);
		add_name(BYTES(NAME));
		make_hello();
		expect_passes(443, 0, 1460);
	}
}

static void a_hello_past_the_limit_is_refused(void **state)
{
	add_name(BYTES(NAME));
	add_filler(PADDING, 12 * 1024);
	make_message();
	make_records(1, 1);
	expect_refused(443, "64 KiB", "");
}

static void a_name_is_required_on_web_ports_only(void **state)
{
	make_hello();
	expect_refused(443, "names no server", "");
	expect_passes(6380, 0, 1);
}

static void ambiguous_names_are_refused(void **state)
{
	add_name(BYTES(NAME));
	add_name(BYTES(OTHER));
	make_hello();
	expect_refused(8443, "malformed", "");

	add_extension(SERVER_NAME, BYTES("\0\x28\0\0\x0f" NAME "\0\0\x13" OTHER));
	make_hello();
	expect_refused(8443, "malformed", "");

	add_name(BYTES(NAME "\0.example.net"));
	make_hello();
	expect_refused(443, "server name is not", NAME "\\x00.example.net");
}

static void nothing_hides_around_a_hello(void **state)
{
	static const struct {
		const char *bytes;
		size_t length;
	} preludes[] = { { BYTES("\x15\3\1\0\2\1\x5a") }, { BYTES("\x16\3\1\0\0") } };

	add_name(BYTES(NAME));
	make_message();
	for (size_t i = 0; i < COUNT_OF(preludes); i++) {
		make_records(16384, 16384);
		memmove(wire.data + preludes[i].length, wire.data, wire.length);
		memcpy(wire.data, preludes[i].bytes, preludes[i].length);
		wire.length += preludes[i].length;
		expect_refused(8443, "malformed", "");
	}

	put(&message, message.data, message.length);
	make_records(16384, 16384);
	expect_refused(443, "malformed", "");
}

static void early_data_passes_but_an_early_second_hello_does_not(void **state)
{
	static const char early[] = "\x14\3\3\0\1\1\x17\3\3\0\3xyz";
	AUTO_CHECK struct name_check *check = name_check_new(NAME, 443);

	add_name(BYTES(NAME));
	make_hello();
	name_check_feed(check, wire.data, wire.length);
	assert_int_equal(name_check_feed(check, BYTES(early)), NAME_CHECK_MORE);
	assert_int_equal(
		server_says(check, "HTTP/1.1 400 This port does not speak TLS at all\r\n\r\n"),
		NAME_CHECK_MORE);
	assert_int_equal(name_check_feed(check, wire.data, wire.length), NAME_CHECK_REFUSED);
	assert_int_equal(name_check_cleared(check), wire.length + sizeof(early) - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_hello_passes_split_at_any_segment_or_record),
		cmocka_unit_test(another_name_is_refused_at_any_split),
		cmocka_unit_test(large_hellos_and_dummy_ech_pass),
		cmocka_unit_test(a_hello_past_the_limit_is_refused),
		cmocka_unit_test(a_name_is_required_on_web_ports_only),
		cmocka_unit_test(ambiguous_names_are_refused),
		cmocka_unit_test(nothing_hides_around_a_hello),
		cmocka_unit_test(early_data_passes_but_an_early_second_hello_does_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
