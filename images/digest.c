#include "images/digest.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>

#include "runtime/base/text.h"

#define DIGITS (2 * (size_t)SHA256_DIGEST_LENGTH)
#define SPACES " \t\r\n"

struct digest_state {
	EVP_MD_CTX *context;
	bool failed;
};

const char *digest_digits(const char *digest)
{
	if (!text_starts_with(digest, DIGEST_PREFIX))
		return NULL;
	digest += strlen(DIGEST_PREFIX);
	return strspn(digest, "0123456789abcdef") == DIGITS && !digest[DIGITS] ? digest : NULL;
}

int digest_parse(const char *text, char out[IMAGE_DIGEST_SIZE], struct error *err)
{
	const char *digits = text + strspn(text, SPACES);

	if (strncasecmp(digits, DIGEST_PREFIX, strlen(DIGEST_PREFIX)) == 0)
		digits += strlen(DIGEST_PREFIX);
	if (strspn(digits, "0123456789abcdefABCDEF") != DIGITS ||
	    digits[DIGITS + strspn(digits + DIGITS, SPACES)]) {
		error_set(err, ERROR_INVALID, "\"%.100s\" is not a digest", text);
		return error_remedy(err, "write sha256: and the 64 digits that sha256sum prints");
	}
	out = stpcpy(out, DIGEST_PREFIX);
	for (size_t i = 0; i < DIGITS; i++)
		out[i] = tolower(digits[i]);
	out[DIGITS] = '\0';
	return 0;
}

struct digest_state *digest_begin(struct error *err)
{
	struct digest_state *state = calloc(1, sizeof(*state));

	if (state && (state->context = EVP_MD_CTX_new()) &&
	    EVP_DigestInit_ex(state->context, EVP_sha256(), NULL))
		return state;
	digest_free(state);
	error_set(err, ERROR_INTERNAL, "OpenSSL cannot compute SHA-256");
	return NULL;
}

void digest_add(struct digest_state *state, const void *data, size_t length)
{
	state->failed |= !EVP_DigestUpdate(state->context, data, length);
}

int digest_end(struct digest_state *state, char out[IMAGE_DIGEST_SIZE], struct error *err)
{
	unsigned char sum[SHA256_DIGEST_LENGTH];

	if (state->failed || !EVP_DigestFinal_ex(state->context, sum, NULL))
		return error_set(err, ERROR_INTERNAL, "OpenSSL cannot compute SHA-256");
	text_hex(stpcpy(out, DIGEST_PREFIX), sum, sizeof(sum));
	return 0;
}

void digest_free(struct digest_state *state)
{
	if (state)
		EVP_MD_CTX_free(state->context);
	free(state);
}

int digest_of(const void *data, size_t length, char out[IMAGE_DIGEST_SIZE], struct error *err)
{
	AUTO_DIGEST struct digest_state *state = digest_begin(err);

	if (!state)
		return -1;
	digest_add(state, data, length);
	return digest_end(state, out, err);
}
