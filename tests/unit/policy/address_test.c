#include "runtime/policy/address.h"
#include "tests/unit/policy/addresses.h"

static void special_ranges_end_where_they_should(void **state)
{
	static const struct row {
		const char *first, *last;
		enum address_class class;
	} rows[] = {
		{ "0.0.0.0", "0.0.0.0", ADDRESS_LOOPBACK },
		{ "0.0.0.1", "0.255.255.255", ADDRESS_RESERVED },
		{ "10.0.0.0", "10.255.255.255", ADDRESS_PRIVATE },
		{ "100.64.0.0", "100.127.255.255", ADDRESS_CGNAT },
		{ "100.100.100.200", "100.100.100.200", ADDRESS_METADATA },
		{ "127.0.0.0", "127.255.255.255", ADDRESS_LOOPBACK },
		{ "168.63.129.16", "168.63.129.16", ADDRESS_METADATA },
		{ "169.254.0.0", "169.254.255.255", ADDRESS_LINK_LOCAL },
		{ "169.254.0.23", "169.254.0.23", ADDRESS_METADATA },
		{ "169.254.42.42", "169.254.42.42", ADDRESS_METADATA },
		{ "169.254.169.254", "169.254.169.254", ADDRESS_METADATA },
		{ "169.254.170.2", "169.254.170.2", ADDRESS_METADATA },
		{ "169.254.170.23", "169.254.170.23", ADDRESS_METADATA },
		{ "172.16.0.0", "172.31.255.255", ADDRESS_PRIVATE },
		{ "192.0.0.0", "192.0.0.255", ADDRESS_RESERVED },
		{ "192.0.0.192", "192.0.0.192", ADDRESS_METADATA },
		{ "192.88.99.0", "192.88.99.255", ADDRESS_RESERVED },
		{ "192.168.0.0", "192.168.255.255", ADDRESS_PRIVATE },
		{ "198.18.0.0", "198.19.255.255", ADDRESS_BENCHMARKING },
		{ "224.0.0.0", "239.255.255.255", ADDRESS_MULTICAST },
		{ "240.0.0.0", "255.255.255.255", ADDRESS_RESERVED },
	};

	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		assert_claim(row->first, address_classify(ipv4(row->first) - 1) != row->class);
		assert_claim(row->first, address_classify(ipv4(row->first)) == row->class);
		assert_claim(row->last, address_classify(ipv4(row->last)) == row->class);
		assert_claim(row->last, address_classify(ipv4(row->last) + 1) != row->class);
	}
}

static void either_family_is_classified(void **state)
{
	static const struct row {
		const char *address;
		enum address_class class;
	} rows[] = {
		{ "192.0.2.1", ADDRESS_PUBLIC },
		{ "198.51.100.1", ADDRESS_PUBLIC },
		{ "203.0.113.1", ADDRESS_PUBLIC },
		{ "2001:db8::1", ADDRESS_PUBLIC },
		{ "2001:200::", ADDRESS_PUBLIC },
		{ "::", ADDRESS_LOOPBACK },
		{ "::1", ADDRESS_LOOPBACK },
		{ "::2", ADDRESS_RESERVED },
		{ "::127.0.0.1", ADDRESS_RESERVED },
		{ "::ffff:0:10.0.0.1", ADDRESS_RESERVED },
		{ "64:ff9b:1::192.0.2.1", ADDRESS_PRIVATE },
		{ "100::1", ADDRESS_RESERVED },
		{ "2001::1", ADDRESS_RESERVED },
		{ "2001:1ff:ffff::", ADDRESS_RESERVED },
		{ "2001:2::1", ADDRESS_BENCHMARKING },
		{ "4000::", ADDRESS_RESERVED },
		{ "fc00::1", ADDRESS_PRIVATE },
		{ "fdff::1", ADDRESS_PRIVATE },
		{ "fd00:ec2::254", ADDRESS_METADATA },
		{ "fd20:ce::254", ADDRESS_METADATA },
		{ "fe80::1", ADDRESS_LINK_LOCAL },
		{ "febf::1", ADDRESS_LINK_LOCAL },
		{ "fec0::1", ADDRESS_PRIVATE },
		{ "ff02::1", ADDRESS_MULTICAST },
		{ "::ffff:169.254.169.254", ADDRESS_METADATA },
		{ "64:ff9b::169.254.169.254", ADDRESS_METADATA },
		{ "2002:a9fe:a9fe::", ADDRESS_METADATA },
	};

	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		struct in6_addr address = ipv6(row->address);

		assert_claim(row->address, address_classify6(&address) == row->class);
	}
}

static void wrapping_an_address_in_ipv6_hides_nothing(void **state)
{
	static const struct {
		const char *prefix;
		size_t offset;
	} carriers[] = { { "::ffff:0:0", 12 }, { "64:ff9b::", 12 }, { "2002::1", 2 } };

	for (int round = 0; round < 30000; round++) {
		uint32_t address = pick(1ULL << 32), wire = htonl(address), found = 0;
		struct in6_addr wrapped = ipv6(carriers[round % 3].prefix);

		memcpy(wrapped.s6_addr + carriers[round % 3].offset, &wire, sizeof(wire));
		assert_true(address_embedded(&wrapped, &found));
		assert_int_equal(found, address);
		assert_int_equal(address_classify6(&wrapped), address_classify(address));
		assert_int_equal(address_range_length(address) == 0,
				 address_classify(address) == ADDRESS_PUBLIC);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(special_ranges_end_where_they_should),
		cmocka_unit_test(either_family_is_classified),
		cmocka_unit_test(wrapping_an_address_in_ipv6_hides_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
