#include "runtime/manager/page.h"

static json_t *cursor_of(json_t *value)
{
	if (json_is_integer(value))
		return json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
	return json_incref(value);
}

json_t *page_from_rows(const struct page *page, json_t *rows, const char *key, struct error *err)
{
	json_t *next = json_null();

	if (!rows)
		return NULL;
	if (json_array_remove(rows, page->limit) == 0)
		next = cursor_of(json_object_get(json_array_get(rows, page->limit - 1), key));
	return json_built(json_pack("{so so}", "data", rows, "next_page", next), err);
}

int page_refuse_cursor(struct error *err)
{
	error_set(err, ERROR_INVALID, "page: that is not a page of this list");
	return error_remedy(err, "pass the last reply's next_page, or start again with none");
}
