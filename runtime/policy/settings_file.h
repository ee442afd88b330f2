/*
 * A settings file, YAML or JSON, from its bytes. It does no I/O.
 *
 * In YAML an unquoted value is null, true, false or a number only if JSON would spell it so (or
 * "~", nothing, "True", "TRUE"...), and no digit is lost. So `no`, `0755` and `1.10` are strings.
 */
#pragma once

#include "runtime/base/json.h"

#define SETTINGS_FILE_MAX_BYTES (4 * 1024 * 1024)

/*
 * May change `document`. To get a line, an error starts with the keys that lead to the fault, as
 * those of fields_read() do: "network: allow: item 2: ...".
 */
typedef int settings_validator(json_t *document, void *context, struct error *err);

struct settings_file {
	const char *name; /* for messages; one that ends in ".json" is never read as YAML */
	const char *bytes;
	size_t length;
	const char *const *text_keys; /* NULL-ended, or NULL: under these, 8080 and true are text */
	settings_validator *validate;
	void *context;
};

/* Returns the file's object, once it is valid. An error starts with "NAME: line N: ". */
json_t *settings_file_read(const struct settings_file *file, struct error *err);
