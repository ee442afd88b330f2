#include "runtime/init/account.h"

#include "tests/unit/claims.h"
#include "tests/unit/init/memory_file.h"

static const char users[] = "# a comment\n"
			    "root:x:0:0::/root:/bin/sh\n"
			    "not an entry\n"
			    "\n"
			    "ann:x:1000:100:Ann:/home/ann:/bin/sh\r\n"
			    "ann:x:0:0::/:/bin/sh\n"
			    "far:x:70000:100::/:/bin/sh\n"
			    "wraps:x:4294967296:100::/:/bin/sh\n"
			    "minus:x:4294967295:4294967295::/:/bin/sh\n"
			    "last:x:7:8::/var/last:/bin/sh";
static const char groups[] = "users:x:100:\n"
			     "staff:x:50:bob,ann\n"
			     "annex:x:51:anna,an\n"
			     "far:x:70000:ann\n";

/* "UID:GID [GROUP...] HOME", or the error. */
static const char *describe(const struct account_tables *tables, const char *text)
{
	static char out[PATH_MAX + 4096];
	struct account account;
	struct error err;
	AUTO_FILE FILE *stream = fmemopen(out, sizeof(out), "w");

	if (account_find(tables, text, &account, &err) < 0) {
		fprintf(stream, "error: %s", err.message);
		return out;
	}
	fprintf(stream, "%u:%u ", account.uid, account.gid);
	for (size_t i = 0; i < account.group_count; i++)
		fprintf(stream, "+%u ", account.groups[i]);
	fputs(*account.home ? account.home : "-", stream);
	return out;
}

static void finds_users_and_groups(void **state)
{
	static const struct {
		const char *claim, *text, *expected;
	} rows[] = {
		{ "the default is root", NULL, "0:0 /root" },
		{ "the first entry wins, with its groups", "ann", "1000:100 +50 /home/ann" },
		{ "a number finds its entry", "1000", "1000:100 +50 /home/ann" },
		{ "a number needs no entry", "1234", "1234:1234 -" },
		{ "the highest id", "65535", "65535:65535 -" },
		{ "a named group replaces all others", "ann:staff", "1000:50 /home/ann" },
		{ "a numbered group needs no entry", "1234:9", "1234:9 -" },
		{ "the last line needs no newline", "last", "7:8 /var/last" },
	};
	AUTO_MEMORY_FILE struct memory_file passwd = memory_file_of(BYTES(users));
	AUTO_MEMORY_FILE struct memory_file group = memory_file_of(BYTES(groups));
	const struct account_tables tables = { passwd.path, group.path };

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		assert_same(rows[i].claim, describe(&tables, rows[i].text), rows[i].expected);
}

static void never_falls_back_to_root(void **state)
{
	static const struct {
		const char *claim, *text, *part;
	} rows[] = {
		{ "an unknown name", "nosuch", "error: no user \"nosuch\"" },
		{ "an unknown group", "ann:nosuch", "error: no group \"nosuch\"" },
		{ "no user", ":staff", "error: no user" },
		{ "no group", "ann:", "error: no group" },
		{ "a sign makes a name", "-1", "error: no user" },
		{ "just past the range", "65536", "error: user 65536 is out of range" },
		{ "2^32 does not wrap", "4294967296", "error: user 4294967296 is out" },
		{ "2^64 does not wrap", "18446744073709551616", "is out of range" },
		{ "nor does a group", "0:4294967296", "error: group 4294967296 is out" },
		{ "nor does an entry", "wraps", "error: " },
		{ "an entry past the range", "far", "error: user far has the ids 70000:100" },
		{ "a group past the range", "ann:far", "error: user ann has the ids 1000:70000" },
		{ "an entry of -1", "minus", "error: " },
	};
	AUTO_MEMORY_FILE struct memory_file passwd = memory_file_of(BYTES(users));
	AUTO_MEMORY_FILE struct memory_file group = memory_file_of(BYTES(groups));
	const struct account_tables tables = { passwd.path, group.path };

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		assert_holds(rows[i].claim, describe(&tables, rows[i].text), rows[i].part);
}

static void takes_an_unusable_table_as_empty(void **state)
{
	AUTO_MEMORY_FILE struct memory_file huge = memory_file_of(BYTES(users));
	const char *const paths[] = { "/nonexistent", "/dev/zero", "/", huge.path };

	assert_int_equal(ftruncate(huge.fd, (off_t)1 << 30), 0);
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		const struct account_tables tables = { paths[i], paths[i] };

		assert_same(paths[i], describe(&tables, "root"), "0:0 -");
		assert_holds(paths[i], describe(&tables, "ann"), "error: no user");
	}
}

static void keeps_a_bounded_number_of_groups(void **state)
{
	AUTO_MEMORY_FILE struct memory_file passwd = memory_file_of(BYTES(users));
	AUTO_MEMORY_FILE struct memory_file group = memory_file_of("", 0);
	const struct account_tables tables = { passwd.path, group.path };
	struct account account;
	struct error err;

	for (int i = 0; i < 2 * ACCOUNT_MAX_GROUPS; i++)
		dprintf(group.fd, "g%d:x:%d:ann\n", i, i);
	assert_int_equal(account_find(&tables, "ann", &account, &err), 0);
	assert_int_equal(account.group_count, ACCOUNT_MAX_GROUPS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_users_and_groups),
		cmocka_unit_test(never_falls_back_to_root),
		cmocka_unit_test(takes_an_unusable_table_as_empty),
		cmocka_unit_test(keeps_a_bounded_number_of_groups),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
