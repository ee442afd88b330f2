/* Any file is refused by name, or gives a valid document that reads the same when saved as JSON. */
#include "runtime/policy/environment_file.h"
#include "tests/fuzz/target.h"

static json_t *read_file(const char *name, const char *bytes, size_t length, struct error *err)
{
	struct environment_file file = { name, "/folder", bytes, length, NULL };

	return environment_file_read(&file, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error err;
	AUTO_JSON json_t *document = read_file("e.yaml", (const char *)data, size, &err);

	if (!document) {
		require_refusal(&err);
		REQUIRE(text_starts_with(err.message, "e.yaml: "));
		return 0;
	}

	AUTO_ENVIRONMENT struct environment *environment = environment_parse(document, &err);
	AUTO_FREE char *saved = json_dumps(document, JSON_ENSURE_ASCII);
	AUTO_JSON json_t *again = read_file("e.json", saved, strlen(saved), &err);

	REQUIRE(environment && json_equal(document, again));
	return 0;
}
