/* The arguments and results that several tools share. */
#include "runtime/base/text.h"
#include "runtime/manager/base64.h"
#include "runtime/manager/tool_state.h"

int tool_field_limit(json_t *value, void *member, struct error *err)
{
	const uint64_t *limit = member;

	if (field_count(value, member, err) < 0)
		return -1;
	if (*limit == 0 || *limit > TOOL_MAX_OUTPUT)
		return error_set(err, ERROR_INVALID, "expected 1 to %ju bytes",
				 (uintmax_t)TOOL_MAX_OUTPUT);
	return 0;
}

json_t *tool_describe_content(const char *data, size_t length, bool truncated, struct error *err)
{
	size_t whole = length - (truncated ? text_partial_utf8(data, length) : 0);
	bool is_text = (whole || !length) && text_is_utf8(data, whole);

	return json_built(
		json_pack("{so ss sI sb}", "content",
			  is_text ? json_stringn_nocheck(data, whole) : base64_encode(data, length),
			  "encoding", is_text ? "utf8" : "base64", "bytes",
			  (json_int_t)(is_text ? whole : length), "truncated", truncated),
		err);
}
