#include "cli/arguments.h"

#include <stdint.h>
#include <string.h>

#include "runtime/base/text.h"

/* OpenSSL has this, but linking it would add 2 ms to every call. */
static json_t *base64_string(const char *word)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	size_t length = strlen(word);
	AUTO_FREE char *text = malloc(length / 3 * 4 + 4);
	size_t used = 0;

	if (!text)
		return NULL;
	for (size_t at = 0; at < length; at += 3) {
		size_t n = length - at < 3 ? length - at : 3;
		uint32_t group = 0;

		for (size_t i = 0; i < n; i++)
			group |= (uint32_t)(unsigned char)word[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			text[used++] = i <= n ? digits[group >> (18 - 6 * i) & 63] : '=';
	}
	return json_stringn(text, used);
}

int arguments_store(json_t *exec, char *const *words, struct error *err)
{
	AUTO_JSON json_t *list = json_array();
	bool is_text = true;
	int failed = 0;

	for (char *const *word = words; *word; word++)
		is_text &= text_is_utf8(*word, strlen(*word));
	for (char *const *word = words; *word; word++)
		failed |= json_array_append_new(list, is_text ? json_string(*word)
							      : base64_string(*word));
	if (failed || json_object_set(exec, is_text ? "argv" : "argv_base64", list) < 0)
		return error_sys(err, "cannot hold the arguments");
	return 0;
}
