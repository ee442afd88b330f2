#include "runtime/policy/allowlist.h"
#include "tests/unit/policy/addresses.h"

/* `entries` are separated by spaces; one that starts with "!" is denied. */
struct row {
	const char *claim, *entries, *host;
	enum verdict verdict; /* on port 443 */
	bool is_local;
};

#define ROW(claim, entries, host, verdict)                                                         \
	{                                                                                          \
		claim, entries, host, VERDICT_##verdict, false                                     \
	}
#define LOCAL(claim, entries, host, verdict)                                                       \
	{                                                                                          \
		claim, entries, host, VERDICT_##verdict, true                                      \
	}

static struct allowlist *list_of(const char *entries)
{
	struct allowlist *list = allowlist_new();
	AUTO_FREE char *copy = strdup(entries);
	struct error err;

	for (char *rest, *entry = strtok_r(copy, " ", &rest); entry;
	     entry = strtok_r(NULL, " ", &rest)) {
		bool denied = *entry == '!';

		if (allowlist_add(list, denied ? LIST_DENY : LIST_ALLOW, entry + denied, &err) < 0)
			fail_msg("%s", err.message);
	}
	return list;
}

static void check_rows(const struct row *rows, size_t count,
		       enum verdict (*check)(const struct allowlist *, const struct row *))
{
	for (const struct row *row = rows; row < rows + count; row++) {
		struct allowlist *list = list_of(row->entries);

		assert_same(row->claim, verdict_reason(check(list, row)),
			    verdict_reason(row->verdict));
		allowlist_free(list);
	}
}

static enum verdict by_name(const struct allowlist *list, const struct row *row)
{
	return allowlist_check_name(list, row->host, 443);
}

static enum verdict by_address(const struct allowlist *list, const struct row *row)
{
	return allowlist_check_address(list, ipv4(row->host), 443, row->is_local);
}

static enum verdict as_resolved(const struct allowlist *list, const struct row *row)
{
	struct in6_addr address = ipv6(row->host);

	return allowlist_check_resolved(list, &address, 443, row->is_local);
}

static void names(void **state)
{
	static const struct row rows[] = {
		ROW("an empty list allows nothing", "", "example.org", UNLISTED),
		ROW("a name allows itself", "Example.ORG.", "example.org", ALLOWED),
		ROW("but nothing below it", "example.org", "a.example.org", UNLISTED),
		ROW("a wildcard goes to any depth", "*.example.org", "a.b.example.org", ALLOWED),
		ROW("a wildcard excludes its suffix", "*.example.org", "example.org", UNLISTED),
		ROW("a wildcard ends at a label", "*.example.org", "notexample.org", UNLISTED),
		ROW("a port narrows an entry", "example.org:80", "example.org", UNLISTED_PORT),
		ROW("entries add up", "a.example:80 *.example:443", "a.example", ALLOWED),
		ROW("* is every name", "*", "localhost", ALLOWED),
		ROW("a CIDR is no name", "0.0.0.0/0 192.0.2.1", "192.0.2.1", UNLISTED),
		ROW("deny beats a wider allow", "* !A.example.", "a.example", DENIED),
		ROW("and a narrower one", "a.example:443 !*.example", "a.example", DENIED),
		ROW("a denied port leaves the others", "a.example !a.example:80", "a.example",
		    ALLOWED),
	};

	check_rows(rows, COUNT_OF(rows), by_name);
}

static void addresses(void **state)
{
	static const struct row rows[] = {
		ROW("a name is no address", "example.org", "192.0.2.1", UNLISTED),
		ROW("a CIDR's last address", "192.0.2.0/25", "192.0.2.127", ALLOWED),
		ROW("and the next", "192.0.2.0/25", "192.0.2.128", UNLISTED),
		ROW("another port", "192.0.2.1:22", "192.0.2.1", UNLISTED_PORT),
		ROW("deny beats allow", "192.0.2.1 !192.0.2.0/24", "192.0.2.1", DENIED),
		ROW("* is every public address", "*", "192.0.2.1", ALLOWED),
		ROW("but no private one", "*", "10.0.0.1", SPECIAL_ADDRESS),
		ROW("nor is a CIDR that is wider", "10.0.0.0/7", "10.0.0.1", SPECIAL_ADDRESS),
		ROW("a private range grants itself", "10.0.0.0/8", "10.0.0.1", ALLOWED),
		ROW("a range grants no metadata", "169.254.0.0/16", "169.254.169.254",
		    SPECIAL_ADDRESS),
		ROW("* grants none in public space", "*", "168.63.129.16", SPECIAL_ADDRESS),
		ROW("its own entry does", "169.254.169.254", "169.254.169.254", ALLOWED),
		LOCAL("* is not the host", "*", "192.0.2.1", SPECIAL_ADDRESS),
		LOCAL("nor is its network", "10.0.0.0/24", "10.0.0.5", SPECIAL_ADDRESS),
		LOCAL("the host needs its own entry", "10.0.0.5:443", "10.0.0.5", ALLOWED),
	};

	check_rows(rows, COUNT_OF(rows), by_address);
}

static void where_a_name_may_lead(void **state)
{
	static const struct row rows[] = {
		ROW("a public address", "", "192.0.2.1", ALLOWED),
		ROW("in IPv6 too", "", "2001:db8::1", ALLOWED),
		ROW("not a denied one", "!192.0.2.0/24", "192.0.2.1", DENIED),
		ROW("not through NAT64 either", "!192.0.2.1", "64:ff9b::192.0.2.1", DENIED),
		ROW("not loopback", "* 0.0.0.0/0", "127.0.0.1", SPECIAL_ADDRESS),
		ROW("not 0.0.0.0", "* 0.0.0.0/8", "0.0.0.0", SPECIAL_ADDRESS),
		ROW("not metadata", "*", "169.254.169.254", SPECIAL_ADDRESS),
		ROW("not metadata in IPv6", "*", "fd00:ec2::254", SPECIAL_ADDRESS),
		ROW("not CGNAT", "*", "100.64.0.1", SPECIAL_ADDRESS),
		ROW("not multicast", "*", "224.0.0.1", SPECIAL_ADDRESS),
		ROW("a granted address", "10.0.0.0/24:443", "10.0.0.1", ALLOWED),
		ROW("only on the granted port", "10.0.0.1:80", "10.0.0.1", SPECIAL_ADDRESS),
		ROW("and not through 6to4", "10.0.0.1", "2002:a00:1::", SPECIAL_ADDRESS),
		LOCAL("granted loopback", "127.0.0.0/8", "127.0.0.1", ALLOWED),
		LOCAL("which is not ::1", "127.0.0.0/8", "::1", SPECIAL_ADDRESS),
		LOCAL("not the host", "*", "192.0.2.1", SPECIAL_ADDRESS),
		LOCAL("not the host in IPv6", "*", "2001:db8::1", SPECIAL_ADDRESS),
	};

	check_rows(rows, COUNT_OF(rows), as_resolved);
}

static void duplicates_and_failures_add_nothing(void **state)
{
	struct allowlist *list = list_of("b.example a.example B.example. b.example:1 !b.example");
	struct error err;

	assert_int_equal(allowlist_add(list, LIST_ALLOW, "c..example", &err), -1);
	assert_int_equal(allowlist_count(list, LIST_ALLOW), 3);
	assert_int_equal(allowlist_count(list, LIST_DENY), 1);
	assert_string_equal(allowlist_entry(list, LIST_ALLOW, 1)->name, "a.example");
	assert_null(allowlist_entry(list, LIST_ALLOW, 3));
	allowlist_free(list);
}

static void a_list_may_fill_its_limit_but_not_pass_it(void **state)
{
	struct allowlist *list = allowlist_new();
	struct error err;
	char name[32];

	for (int i = 0; i < ALLOWLIST_MAX_ENTRIES; i++) {
		snprintf(name, sizeof(name), "h%d.example", i);
		assert_int_equal(allowlist_add(list, i % 2 ? LIST_ALLOW : LIST_DENY, name, &err),
				 0);
	}
	assert_int_equal(allowlist_add(list, LIST_ALLOW, name, &err), 0);
	assert_int_equal(allowlist_add(list, LIST_ALLOW, "more.example", &err), -1);
	assert_error("one too many", &err, "more than 100000");
	assert_int_equal(allowlist_check_name(list, name, 443), VERDICT_ALLOWED);
	assert_int_equal(allowlist_check_name(list, "more.example", 443), VERDICT_UNLISTED);
	allowlist_free(list);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names),
		cmocka_unit_test(addresses),
		cmocka_unit_test(where_a_name_may_lead),
		cmocka_unit_test(duplicates_and_failures_add_nothing),
		cmocka_unit_test(a_list_may_fill_its_limit_but_not_pass_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
