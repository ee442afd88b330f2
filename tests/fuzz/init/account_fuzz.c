/*
 * Whatever a session writes to its tables, an account has ids of that session, and a number stays
 * that number. The first line is USER[:GROUP]; the rest serves as both tables.
 */
#include "runtime/confine/id_range.h"
#include "runtime/init/account.h"
#include "tests/fuzz/target.h"
#include "tests/unit/init/memory_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *rest = memchr(data, '\n', size);

	if (!rest)
		return 0;

	AUTO_FREE char *text = strndup((const char *)data, rest - data);
	AUTO_MEMORY_FILE struct memory_file file = memory_file_of(rest, data + size - rest);
	const struct account_tables tables = { file.path, file.path };
	size_t digits = strspn(text, "0123456789");
	struct account account;
	struct error err;

	if (account_find(&tables, text, &account, &err) < 0)
		return 0;
	REQUIRE(account.uid < ID_RANGE_SIZE && account.gid < ID_RANGE_SIZE);
	REQUIRE(account.group_count <= ACCOUNT_MAX_GROUPS);
	for (size_t i = 0; i < account.group_count; i++)
		REQUIRE(account.groups[i] < ID_RANGE_SIZE);
	if (digits && digits == strcspn(text, ":"))
		REQUIRE(account.uid == strtoull(text, NULL, 10));
	return 0;
}
