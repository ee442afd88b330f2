/* From the manager's answer to the result of a tools/call. */
#pragma once

#include "cli/mcp/catalog.h"

/* If `answer` is NULL, `failure` says why. */
json_t *result_make(const struct catalog_tool *tool, json_t *answer, const struct error *failure);

typedef void result_renderer(FILE *out, const json_t *result);

result_renderer result_of_write, result_of_read, result_of_list, result_of_note, result_of_ping;
result_renderer result_of_exec, result_of_edit, result_of_fetch;
