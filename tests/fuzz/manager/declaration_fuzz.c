/* Any file is refused, or gives entries that each have a name, a tenant that fits and a body. */
#include "runtime/manager/declaration.h"

#include "runtime/manager/caller.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error err = { 0 };
	CLEANUP(declaration_release)
	json_t *entries = declaration_read("f", (const char *)data, size, &err);
	const json_t *entry;
	size_t i;

	if (!entries)
		require_refusal(&err);
	json_array_foreach(entries, i, entry) {
		REQUIRE(*json_text(entry, "name", ""));
		REQUIRE(strlen(json_text(entry, "tenant", "")) < TENANT_SIZE);
		REQUIRE(json_is_object(json_object_get(entry, "body")));
	}
	return 0;
}
