/* What the tests of a session's settings share. */
#pragma once

#include "runtime/policy/environment.h"
#include "tests/unit/base/quoted_json.h"

struct refusal {
	const char *document, *explanation;
};

static inline struct environment *try_settings(const char *text, struct error *err)
{
	AUTO_JSON json_t *document = quoted_json(text);

	return environment_parse(document, err);
}

static inline struct environment *settings(const char *text)
{
	struct error err;
	struct environment *environment = try_settings(text, &err);

	if (!environment)
		fail_claim(text, "success", err.message);
	return environment;
}

/* The settings `text` are described with `expected` under `key`. */
static inline void assert_described(const char *text, const char *key, const char *expected)
{
	AUTO_ENVIRONMENT struct environment *environment = settings(text);
	AUTO_JSON json_t *description = environment_describe(environment);
	AUTO_JSON json_t *wanted = quoted_json(expected);

	if (!json_equal(json_object_get(description, key), wanted))
		fail_claim(text, expected, json_dumps(description, 0));
}

static inline void assert_refusals(const struct refusal *rows, size_t count)
{
	for (const struct refusal *row = rows; row < rows + count; row++) {
		struct error err;

		assert_claim(row->document, !try_settings(row->document, &err));
		assert_error(row->document, &err, row->explanation);
		assert_claim(row->document, error_http_status(err.code) < 500);
	}
}
