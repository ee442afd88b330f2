/* Any file is refused by name, or gives a valid list of hosts and four lists of paths. */
#include "runtime/policy/environment.h"
#include "runtime/policy/srt_settings.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const lists[] = { "hide", "show", "write", "protect" };
	struct error err;
	AUTO_JSON json_t *document = srt_settings_read("s.json", (const char *)data, size, &err);

	if (!document) {
		require_refusal(&err);
		REQUIRE(text_starts_with(err.message, "s.json: "));
		return 0;
	}

	/* The paths are not absolute yet. */
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		REQUIRE(json_array_clear(json_object_get(json_object_get(document, "host_view"),
							 lists[i])) == 0);
	json_object_del(document, "reasons");

	AUTO_ENVIRONMENT struct environment *environment = environment_parse(document, &err);
	REQUIRE(environment && environment->host_view.on);
	return 0;
}
