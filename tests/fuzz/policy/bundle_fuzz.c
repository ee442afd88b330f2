/* Whatever a config.json holds, the session that it asks for has nothing of the host's. */
#include "runtime/policy/bundle.h"
#include "runtime/policy/environment.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(bundle_clear) struct bundle bundle = { 0 };
	struct error err;
	json_t *warning;
	size_t i;

	if (bundle_parse((const char *)data, size, &bundle, &err) < 0) {
		require_refusal(&err);
		return 0;
	}
	REQUIRE(*bundle.root && !strstr(bundle.root, "/../") &&
		!text_starts_with(bundle.root, "../"));
	REQUIRE(json_array_size(bundle.warnings) <= BUNDLE_MAX_WARNINGS + 1);
	json_array_foreach(bundle.warnings, i, warning)
		require_printable(json_string_value(warning));

	AUTO_ENVIRONMENT struct environment *environment = environment_parse(bundle.session, &err);
	if (!environment) {
		require_refusal(&err);
		return 0;
	}
	REQUIRE(environment->mount_count == 0 && environment->volume_count == 0);
	REQUIRE(allowlist_count(environment->network, LIST_ALLOW) == 0);
	return 0;
}
