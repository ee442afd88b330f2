#include "runtime/manager/base64.h"

#include <openssl/evp.h>
#include <stdbool.h>
#include <string.h>

#include "runtime/base/text.h"

json_t *base64_encode(const void *bytes, size_t length)
{
	AUTO_FREE unsigned char *text = malloc(length / 3 * 4 + 5);

	if (!text)
		return NULL;
	return json_stringn_nocheck((char *)text, EVP_EncodeBlock(text, bytes, length));
}

json_t *base64_decode(const json_t *text, struct error *err)
{
	const char *in = json_string_value(text);
	size_t length = json_string_length(text);
	AUTO_FREE unsigned char *bytes = malloc(length + 1);
	EVP_ENCODE_CTX *decoder = EVP_ENCODE_CTX_new();
	int most = 0, rest = 0;

	if (!bytes || !decoder) {
		EVP_ENCODE_CTX_free(decoder);
		return json_built(NULL, err);
	}
	EVP_DecodeInit(decoder);

	/* OpenSSL would take a '-' for the end of the data, and drop the rest in silence. */
	bool valid = !memchr(in, '-', length) &&
		     EVP_DecodeUpdate(decoder, bytes, &most, (const void *)in, length) >= 0 &&
		     EVP_DecodeFinal(decoder, bytes + most, &rest) >= 0;
	EVP_ENCODE_CTX_free(decoder);
	if (valid)
		return json_built(json_stringn_nocheck((char *)bytes, most + rest), err);
	error_set(err, ERROR_INVALID, "not valid base64");
	error_remedy(err, "use the standard alphabet, with its padding");
	return NULL;
}

int base64_set_bytes(json_t *object, const char *key, const char *bytes, size_t length,
		     struct error *err)
{
	char exact[32];

	snprintf(exact, sizeof(exact), "%s_base64", key);
	if (json_object_set_new(object, key, json_from_bytes(bytes, length)) < 0 ||
	    (!text_is_utf8(bytes, length) &&
	     json_object_set_new(object, exact, base64_encode(bytes, length)) < 0))
		return error_sys(err, "cannot hold a name");
	return 0;
}

int field_bytes(json_t *value, void *member, struct error *err)
{
	if (!json_is_string(value))
		return error_set(err, ERROR_INVALID, "expected a string");
	*(json_t **)member = value;
	return 0;
}

int field_encoding(json_t *value, void *member, struct error *err)
{
	int choice = field_choice(value, (const char *const[]){ "utf8", "base64", NULL }, err);

	*(bool *)member = choice == 1;
	return choice < 0 ? -1 : 0;
}
