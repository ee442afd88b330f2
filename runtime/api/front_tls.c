#include "runtime/api/front_tls.h"

#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/base/units.h"

#define MAX_FILE_SIZE MIB

/* For TLS 1.2: forward secrecy and authenticated encryption, as all of 1.3 has. */
#define CIPHERS "ECDHE+AESGCM:ECDHE+CHACHA20"

static void free_bio(BIO **bio)
{
	BIO_free(*bio);
}

static void free_context(SSL_CTX **context)
{
	SSL_CTX_free(*context);
}

static BIO *read_whole(int fd)
{
	size_t length;
	char *text = lseek(fd, 0, SEEK_SET) < 0 ? NULL : file_slurp(fd, MAX_FILE_SIZE, &length);
	BIO *bio = text ? BIO_new(BIO_s_secmem()) : NULL;

	if (bio && BIO_write(bio, text, length) < 0)
		BIO_free(take_ptr(&bio));
	if (text)
		OPENSSL_cleanse(text, length);
	free(text);
	return bio;
}

static const char *reason(void)
{
	const char *text = ERR_reason_error_string(ERR_peek_last_error());

	ERR_clear_error();
	return text ? text : "it cannot be read";
}

static int no_passphrase(char *out, int size, int writing, void *asked)
{
	*(bool *)asked = true;
	return -1;
}

static bool add_chain(SSL_CTX *context, BIO *pem)
{
	bool asked;
	size_t count = 0;

	for (X509 *next; (next = PEM_read_bio_X509(pem, NULL, no_passphrase, &asked)); count++) {
		long added = count ? SSL_CTX_add1_chain_cert(context, next)
				   : SSL_CTX_use_certificate(context, next);

		X509_free(next);
		if (added != 1)
			return false;
	}
	return count > 0 && ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
}

static int use_certificate(SSL_CTX *context, int fd, struct error *err)
{
	CLEANUP(free_bio) BIO *pem = read_whole(fd);

	if (pem && add_chain(context, pem))
		return 0;
	error_set(err, ERROR_INVALID, "the TLS certificate is not usable: %s", reason());
	return error_remedy(err, "give a PEM file: the server's certificate, then its issuers");
}

static int use_key(SSL_CTX *context, int fd, struct error *err)
{
	CLEANUP(free_bio) BIO *pem = read_whole(fd);
	bool encrypted = false;
	EVP_PKEY *key = pem ? PEM_read_bio_PrivateKey(pem, NULL, no_passphrase, &encrypted) : NULL;

	if (!key) {
		error_set(err, ERROR_INVALID, "the TLS key %s",
			  encrypted ? "has a passphrase" : "is not a private key in PEM");
		return error_remedy(err, "convert it with `openssl pkey -in OLD -out NEW`");
	}

	bool fits = SSL_CTX_use_PrivateKey(context, key) == 1 &&
		    SSL_CTX_check_private_key(context) == 1;
	EVP_PKEY_free(key);
	if (fits)
		return 0;
	error_set(err, ERROR_INVALID, "the TLS key does not belong to the certificate");
	return error_remedy(err, "put the server's own certificate first in its file");
}

static bool configure(SSL_CTX *context)
{
	/* With no resumption, no ticket key outlives a connection. HTTP marks its own ends. */
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET |
					     SSL_OP_IGNORE_UNEXPECTED_EOF);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS |
					  SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	return SSL_CTX_set_num_tickets(context, 0) == 1 &&
	       SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) == 1 &&
	       SSL_CTX_set_cipher_list(context, CIPHERS) == 1;
}

SSL_CTX *front_tls_context(const int fds[TLS_FILE_COUNT], struct error *err)
{
	CLEANUP(free_context) SSL_CTX *context = SSL_CTX_new(TLS_server_method());

	ERR_clear_error();
	if (!context || !configure(context)) {
		error_set(err, ERROR_INTERNAL, "cannot set up TLS: %s", reason());
		return NULL;
	}
	if (use_certificate(context, fds[TLS_CERTIFICATE], err) < 0 ||
	    use_key(context, fds[TLS_KEY], err) < 0)
		return NULL;
	return take_ptr(&context);
}

static int copy_sealed(const char *path, struct error *err)
{
	const int seals = F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat file;

	if (fd < 0 || fstat(fd, &file) < 0)
		return error_sys(err, "cannot open %s", path);
	if (!S_ISREG(file.st_mode) || (uint64_t)file.st_size > MAX_FILE_SIZE)
		return error_set(err, ERROR_INVALID, "%s is not a regular file of at most 1 MiB",
				 path);

	AUTO_CLOSE int copy = memfd_create("tls", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (copy < 0 || sendfile(copy, fd, NULL, MAX_FILE_SIZE) < 0 ||
	    fcntl(copy, F_ADD_SEALS, seals) < 0)
		return error_sys(err, "cannot read %s", path);
	return take_fd(&copy);
}

int front_tls_load(const char *certificate_path, const char *key_path, int fds[TLS_FILE_COUNT],
		   struct error *err)
{
	AUTO_CLOSE int certificate = copy_sealed(certificate_path, err);
	AUTO_CLOSE int key = certificate < 0 ? -1 : copy_sealed(key_path, err);

	if (key < 0)
		return -1;

	CLEANUP(free_context) SSL_CTX *trial = front_tls_context((int[]){ certificate, key }, err);
	if (!trial)
		return error_prefix(err, "%s and %s", certificate_path, key_path);
	close_fd(&fds[TLS_CERTIFICATE]);
	close_fd(&fds[TLS_KEY]);
	fds[TLS_CERTIFICATE] = take_fd(&certificate);
	fds[TLS_KEY] = take_fd(&key);
	return 0;
}
