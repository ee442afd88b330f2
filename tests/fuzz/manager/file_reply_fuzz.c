/* Whatever a session answers gives valid JSON or a printable error, and a cursor that we accept. */
#include "runtime/manager/file_reply.h"
#include "tests/fuzz/target.h"

#define LIMIT 4

static void require_sound(const json_t *answer, const struct error *err)
{
	AUTO_FREE char *text = answer ? json_dumps(answer, 0) : NULL;

	if (answer)
		REQUIRE(text && text_is_utf8(text, strlen(text)));
	else
		require_refusal(err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *bytes = (const char *)data;
	AUTO_FREE char *cursor = strndup(bytes, size);
	char name[NAME_MAX + 1];
	struct error err;

	AUTO_JSON json_t *entry = file_reply_entry(bytes, size, &err);
	require_sound(entry, &err);

	AUTO_JSON json_t *list = file_reply_list(bytes, size, LIMIT, &err);
	const char *next = json_text(list, "next_page", NULL);
	require_sound(list, &err);
	REQUIRE(json_array_size(json_object_get(list, "data")) <= LIMIT);
	REQUIRE(!next || (file_reply_read_cursor(next, name, &err) == 0 && !strchr(name, '/')));

	if (file_reply_read_cursor(cursor, name, &err) == 0)
		REQUIRE(2 * strlen(name) == strlen(cursor));

	REQUIRE(file_reply_failure(bytes, size, &err) < 0 && err.code != ERROR_UNAUTHORIZED);
	require_printable(err.message);
	require_printable(err.remedy);
	return 0;
}
