/* The client's TLS. There is no way here to skip the check of a certificate or of its name. */
#include "cli/full/parts.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>

#include "runtime/base/clock.h"

#define HANDSHAKE_TIMEOUT_MS 30000

struct tls_trust {
	SSL_CTX *context;
	BIO_METHOD *socket_method;
};

struct tls_link {
	SSL *ssl;
};

static const char *last_reason(void)
{
	const char *reason = ERR_reason_error_string(ERR_peek_error());

	return reason ? reason : "the connection was closed";
}

/* OpenSSL's own uses write(), which raises SIGPIPE. */
static int socket_write(BIO *bio, const char *data, int length)
{
	ssize_t n = send(BIO_get_fd(bio, NULL), data, length, MSG_NOSIGNAL);

	BIO_clear_retry_flags(bio);
	if (n < 0 && errno == EAGAIN)
		BIO_set_retry_write(bio);
	return n;
}

static BIO_METHOD *make_socket_method(void)
{
	const BIO_METHOD *usual = BIO_s_socket();
	BIO_METHOD *method = BIO_meth_new(BIO_TYPE_SOCKET, "socket without SIGPIPE");

	if (method) {
		BIO_meth_set_create(method, BIO_meth_get_create(usual));
		BIO_meth_set_destroy(method, BIO_meth_get_destroy(usual));
		BIO_meth_set_ctrl(method, BIO_meth_get_ctrl(usual));
		BIO_meth_set_read(method, BIO_meth_get_read(usual));
		BIO_meth_set_write(method, socket_write);
	}
	return method;
}

static void free_trust(struct tls_trust *trust)
{
	SSL_CTX_free(trust->context);
	BIO_meth_free(trust->socket_method);
	free(trust);
}

static int configure(SSL_CTX *context, const char *path, struct error *err)
{
	SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
	SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	SSL_CTX_set_mode(context,
			 SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);

	/* Replies and frames state their own lengths, so one that is cut is noticed there. */
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
	if (path && access(path, R_OK) < 0)
		return error_sys(err, "cannot read %s", path);
	if (path ? SSL_CTX_load_verify_file(context, path)
		 : SSL_CTX_set_default_verify_paths(context))
		return 0;
	error_set(err, ERROR_INVALID, "found no certificate in %s",
		  path ? path : "the system's store");
	return error_remedy(err, "name a PEM file, with \"-----BEGIN CERTIFICATE-----\" in it");
}

static struct tls_trust *load_trust(const char *path, struct error *err)
{
	struct tls_trust *trust = calloc(1, sizeof(*trust));

	if (!trust) {
		error_sys(err, "cannot set up TLS");
		return NULL;
	}
	trust->context = SSL_CTX_new(TLS_client_method());
	trust->socket_method = make_socket_method();
	if (!trust->context || !trust->socket_method)
		error_set(err, ERROR_INTERNAL, "cannot set up TLS: %s", last_reason());
	else if (configure(trust->context, path, err) == 0)
		return trust;
	free_trust(trust);
	return NULL;
}

static bool expect_host(SSL *ssl, const char *host)
{
	SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host))
		return true;
	return SSL_set1_host(ssl, host) && SSL_set_tlsext_host_name(ssl, host);
}

static int explain_handshake(const SSL *ssl, struct error *err)
{
	long verdict = SSL_get_verify_result(ssl);

	if (verdict == X509_V_OK) {
		error_set(err, ERROR_UNAVAILABLE, "the TLS handshake failed: %s", last_reason());
		return error_remedy(err, "does the manager serve https on that port?");
	}
	error_set(err, ERROR_FORBIDDEN, "its certificate is not trusted: %s",
		  X509_verify_cert_error_string(verdict));
	if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH)
		return error_remedy(err,
				    "SESSIONCTL_HOST must use a name that the certificate has");
	return error_remedy(err, "SESSIONCTL_CA names a PEM file of the authorities to trust");
}

static int shake_hands(SSL *ssl, int fd, struct error *err)
{
	int64_t end = clock_monotonic_ms() + HANDSHAKE_TIMEOUT_MS;

	for (;;) {
		ERR_clear_error();
		int why = SSL_get_error(ssl, SSL_connect(ssl));
		struct pollfd watch = { fd, why == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, 0 };
		int64_t left = end - clock_monotonic_ms();

		if (why == SSL_ERROR_NONE)
			return 0;
		if (why != SSL_ERROR_WANT_READ && why != SSL_ERROR_WANT_WRITE)
			return explain_handshake(ssl, err);
		if (left <= 0 || poll(&watch, 1, left) == 0)
			return error_set(err, ERROR_UNAVAILABLE, "no TLS handshake within %d s",
					 HANDSHAKE_TIMEOUT_MS / 1000);
	}
}

static void close_link(struct tls_link *link)
{
	if (link)
		SSL_free(link->ssl);
	free(link);
}

static struct tls_link *open_link(struct tls_trust *trust, int fd, const char *host,
				  struct error *err)
{
	struct tls_link *link = calloc(1, sizeof(*link));
	BIO *bio = NULL;

	if (link)
		link->ssl = SSL_new(trust->context);
	if (link && link->ssl && expect_host(link->ssl, host))
		bio = BIO_new(trust->socket_method);
	if (bio) {
		BIO_set_fd(bio, fd, BIO_NOCLOSE);
		SSL_set_bio(link->ssl, bio, bio);
		if (shake_hands(link->ssl, fd, err) == 0)
			return link;
	} else {
		error_set(err, ERROR_INTERNAL, "cannot set up TLS: %s", last_reason());
	}
	close_link(link);
	return NULL;
}

/* Says why a call failed, as a socket would. */
static int fail(const struct tls_link *link, int result)
{
	int cause = errno;
	int why = SSL_get_error(link->ssl, result);

	if (why == SSL_ERROR_WANT_READ || why == SSL_ERROR_WANT_WRITE)
		errno = EAGAIN;
	else if (why == SSL_ERROR_SSL)
		errno = EPROTO;
	else
		errno = why == SSL_ERROR_SYSCALL && cause && cause != EAGAIN ? cause : ECONNRESET;
	return -1;
}

/* A call sends one record, so go on until the socket is full. */
static ssize_t send_data(struct tls_link *link, const void *data, size_t length)
{
	size_t sent = 0, n;

	ERR_clear_error();
	while (sent < length &&
	       SSL_write_ex(link->ssl, (const char *)data + sent, length - sent, &n))
		sent += n;
	return sent > 0 || length == 0 ? (ssize_t)sent : fail(link, 0);
}

/* One whole record, and none is read ahead: poll() sees all that is still to come. */
static ssize_t receive_data(struct tls_link *link, void *out, size_t size)
{
	size_t n;

	ERR_clear_error();
	if (SSL_read_ex(link->ssl, out, size, &n))
		return n;
	return SSL_get_error(link->ssl, 0) == SSL_ERROR_ZERO_RETURN ? 0 : fail(link, 0);
}

static int end_sending(struct tls_link *link)
{
	ERR_clear_error();
	int result = SSL_shutdown(link->ssl);

	return result < 0 ? fail(link, result) : 0;
}

const struct tls_library tls_openssl = {
	load_trust, free_trust, open_link, close_link, send_data, receive_data, end_sending,
};
