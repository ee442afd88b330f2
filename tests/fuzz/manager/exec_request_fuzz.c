/* Any document is refused, or gives a command with no NUL in it, which can be recorded. */
#include "runtime/manager/exec_request.h"
#include "tests/fuzz/target.h"

static void check_request(const struct exec_request *request)
{
	AUTO_JSON json_t *summary = exec_request_summary(request);
	AUTO_FREE char *text = json_dumps(summary, JSON_COMPACT);
	json_t *argument;
	size_t i;

	REQUIRE(json_array_size(request->argv) > 0 && request->timeout_ms >= 0);
	REQUIRE(!request->builtin_event && !request->ends_session);
	json_array_foreach(request->argv, i, argument)
		REQUIRE(strlen(json_string_value(argument)) == json_string_length(argument));
	REQUIRE(text && text_is_utf8(text, strlen(text)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(exec_request_release) struct exec_request request = { 0 };
	struct error err;
	AUTO_JSON json_t *document = json_parse_object((const char *)data, size, &err);

	if (!document || exec_request_parse(document, &request, &err) < 0)
		require_refusal(&err);
	else
		check_request(&request);
	return 0;
}
