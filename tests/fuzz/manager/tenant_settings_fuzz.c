/* Any document is refused, or gives settings whose description reads back as the same. */
#include "runtime/manager/tenant_settings.h"
#include "tests/fuzz/target.h"

static json_t *describe(json_t *document, struct tenant_settings settings, struct error *err)
{
	if (field_tenant_settings(document, &settings, err) < 0)
		return NULL;
	return tenant_settings_describe(&settings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error err;
	AUTO_JSON json_t *document = json_parse_object((const char *)data, size, &err);
	AUTO_JSON json_t *first =
		document ? describe(document, tenant_settings_default(), &err) : NULL;

	if (!first) {
		require_refusal(&err);
		return 0;
	}

	AUTO_JSON json_t *second = describe(first, (struct tenant_settings){ 0 }, &err);
	REQUIRE(json_equal(first, second));
	return 0;
}
