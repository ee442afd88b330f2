#include "runtime/manager/base64.h"

#include <openssl/evp.h>
#include <stdbool.h>
#include <string.h>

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
