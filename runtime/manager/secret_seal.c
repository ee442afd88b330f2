#include "runtime/manager/secret_seal.h"

#include <openssl/evp.h>
#include <sys/random.h>

#include "runtime/base/text.h"

#define VERSION_MARK "v1:"
#define NONCE_SIZE 12
#define TAG_SIZE 16
#define LARGEST_BOX (NONCE_SIZE + SECRET_MAX_VALUE + TAG_SIZE)

static void release(EVP_CIPHER_CTX **cipher)
{
	EVP_CIPHER_CTX_free(*cipher);
}

static bool begin(EVP_CIPHER_CTX *cipher, const struct secret_key *key, const uint8_t *nonce,
		  const char *context, bool seals)
{
	int ignored;

	return cipher &&
	       EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), NULL, key->bytes, nonce, seals) &&
	       EVP_CipherUpdate(cipher, NULL, &ignored, (const uint8_t *)context,
				(int)strlen(context));
}

char *secret_seal(const struct secret_key *key, const char *context, const char *value,
		  size_t length, struct error *err)
{
	CLEANUP(release) EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
	size_t size = NONCE_SIZE + length + TAG_SIZE;
	AUTO_FREE char *sealed = malloc(sizeof(VERSION_MARK) + 2 * size);
	uint8_t box[LARGEST_BOX], *text = box + NONCE_SIZE;
	int ignored;

	if (!sealed || size > sizeof(box) || getrandom(box, NONCE_SIZE, 0) != NONCE_SIZE ||
	    !begin(cipher, key, box, context, true) ||
	    !EVP_CipherUpdate(cipher, text, &ignored, (const uint8_t *)value, (int)length) ||
	    !EVP_CipherFinal_ex(cipher, text + length, &ignored) ||
	    !EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, TAG_SIZE, text + length)) {
		error_set(err, ERROR_INTERNAL, "cannot encrypt the value");
		return NULL;
	}
	text_hex(stpcpy(sealed, VERSION_MARK), box, size);
	return take_ptr(&sealed);
}

static bool open_box(const struct secret_key *key, const char *context, uint8_t *box, size_t size,
		     char *out)
{
	CLEANUP(release) EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
	size_t length = size - NONCE_SIZE - TAG_SIZE;
	int ignored;

	out[length] = '\0';
	return begin(cipher, key, box, context, false) &&
	       EVP_CipherUpdate(cipher, (uint8_t *)out, &ignored, box + NONCE_SIZE, (int)length) &&
	       EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, TAG_SIZE, box + size - TAG_SIZE) &&
	       EVP_CipherFinal_ex(cipher, (uint8_t *)out + length, &ignored);
}

int secret_unseal(const struct secret_key *key, const char *context, const char *sealed,
		  char out[SECRET_MAX_VALUE + 1], struct error *err)
{
	uint8_t box[LARGEST_BOX];
	size_t size = 0;

	if (!text_starts_with(sealed, VERSION_MARK))
		error_set(err, ERROR_CONFLICT,
			  "it is stored in a form that this release cannot read");
	else if (OPENSSL_hexstr2buf_ex(box, sizeof(box), &size, sealed + strlen(VERSION_MARK),
				       '\0') &&
		 size > NONCE_SIZE + TAG_SIZE && open_box(key, context, box, size, out))
		return 0;
	else
		error_set(err, ERROR_CONFLICT,
			  "it cannot be decrypted: the manager's key or the record has changed");
	explicit_bzero(out, SECRET_MAX_VALUE + 1);
	return error_remedy(err, "set the secret again");
}
