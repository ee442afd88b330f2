/* Any config.json gives nothing, a helper's name, credentials that can be sent, or an error. */
#include "cli/docker_config.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct image_reference reference;
	struct error err = { 0 };

	REQUIRE(image_reference_parse("registry.example.com:5000/team/app", &reference, &err) == 0);

	AUTO_JSON json_t *found = docker_config_find((const char *)data, size, &reference, &err);
	const char *key;
	json_t *value;

	REQUIRE(found || *err.message);
	REQUIRE(!found || json_is_null(found) || json_string_length(found) > 0 ||
		json_object_size(found) > 0);
	json_object_foreach(found, key, value)
		REQUIRE(json_is_string(value) &&
			strlen(json_string_value(value)) == json_string_length(value));
	return 0;
}
