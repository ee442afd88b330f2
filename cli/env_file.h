/*
 * Files of K=V lines, for --env-file; docs/cli.md gives the syntax. The result is an object of
 * strings, with null for a name that stood alone. Errors name the line and never quote a value.
 */
#pragma once

#include "runtime/base/json.h"

#define ENV_FILE_MAX_SIZE ((size_t)1024 * 1024)

json_t *env_file_parse(const char *bytes, size_t length, struct error *err);
json_t *env_file_read(const char *path, struct error *err);
