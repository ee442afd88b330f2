#include "images/pull/challenge.h"

#include <stdbool.h>
#include <string.h>

#define BLANKS " \t"

static bool is_word(const char *at, size_t length, const char *word)
{
	return length == strlen(word) && strncasecmp(at, word, length) == 0;
}

static enum challenge_scheme scheme_named(const char *at, size_t length)
{
	if (is_word(at, length, "Bearer"))
		return CHALLENGE_BEARER;
	return is_word(at, length, "Basic") ? CHALLENGE_BASIC : CHALLENGE_NONE;
}

/* Returns where the value ends, or NULL if it does not end or fit. With no `out`, it skips it. */
static const char *read_value(const char *at, char *out, size_t size)
{
	bool is_quoted = *at == '"';
	size_t length = 0;

	for (at += is_quoted; *at && !strchr(is_quoted ? "\"" : "," BLANKS, *at); at++) {
		if (is_quoted && at[0] == '\\' && at[1])
			at++;
		if (out && length + 1 == size)
			return NULL;
		if (out)
			out[length++] = *at;
	}
	if (out)
		out[length] = '\0';
	return is_quoted && !*at ? NULL : at + is_quoted;
}

static const char *read_parameter(const char *name, size_t length, const char *value,
				  struct challenge *out)
{
	if (is_word(name, length, "realm"))
		return read_value(value, out->realm, sizeof(out->realm));
	if (is_word(name, length, "service"))
		return read_value(value, out->service, sizeof(out->service));
	if (is_word(name, length, "scope"))
		return read_value(value, out->scope, sizeof(out->scope));
	return read_value(value, NULL, 0);
}

void challenge_parse(const char *header, struct challenge *best)
{
	struct challenge current = { 0 };

	for (const char *at = header; at;) {
		const char *word = at + strspn(at, "," BLANKS);
		size_t length = strcspn(word, "=," BLANKS);

		at = word + length + strspn(word + length, BLANKS);
		if (*at == '=') {
			at = read_parameter(word, length, at + 1 + strspn(at + 1, BLANKS),
					    &current);
			continue;
		}

		/* Any other word starts the next challenge. */
		if (current.scheme > best->scheme)
			*best = current;
		if (length == 0)
			return;
		current = (struct challenge){ .scheme = scheme_named(word, length) };
	}
}
