/*
 * OpenSSL plays a server on a memory BIO as far as its client_hello callback, which comes after
 * the hello is parsed and before anything is chosen or answered. The callback ends the handshake.
 */
#include "netns/gateway/name_check_hello.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

struct reading {
	struct name_verdict *verdict;
	bool accepted;
};

/* Kept for the life of the process: making one costs far more than reading a hello. */
static SSL_CTX *context;

static size_t read_length(const uint8_t *at)
{
	return at[0] << 8 | at[1];
}

static bool check_server_name(SSL *ssl, struct name_verdict *verdict)
{
	const uint8_t *list;
	size_t length;

	/* Clients of databases and queues often send no name. Web clients always do. */
	if (!SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_server_name, &list, &length))
		return !verdict->web_port ||
		       name_verdict_refuse(verdict, "the TLS ClientHello names no server (SNI)");

	/* Servers differ over which of two names counts, so the list holds exactly one. */
	if (length < 5 || read_length(list) != length - 2 || list[2] != TLSEXT_NAMETYPE_host_name ||
	    read_length(list + 3) != length - 5)
		return name_verdict_refuse(verdict, HELLO_MALFORMED);
	return name_verdict_compare(verdict, (const char *)list + 5, length - 5,
				    "the TLS server name is not the name that was looked up");
}

static int on_hello(SSL *ssl, int *alert, void *unused)
{
	struct reading *reading = SSL_get_app_data(ssl);

	reading->accepted = check_server_name(ssl, reading->verdict);
	return SSL_CLIENT_HELLO_RETRY;
}

static bool start_openssl(void)
{
	/* The host's openssl.cnf must not change what is refused. */
	if (!context && OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, NULL)) {
		context = SSL_CTX_new(TLS_server_method());
		if (context)
			SSL_CTX_set_client_hello_cb(context, on_hello, NULL);
	}
	return context != NULL;
}

int name_check_prepare(struct error *err)
{
	return start_openssl() ? 0 : error_set(err, ERROR_INTERNAL, "cannot start OpenSSL");
}

bool hello_check(struct name_verdict *verdict, const void *records, size_t length)
{
	struct reading reading = { .verdict = verdict };
	SSL *ssl = start_openssl() ? SSL_new(context) : NULL;

	if (!ssl)
		return name_verdict_refuse(verdict, NAME_VERDICT_NO_MEMORY);
	SSL_set_bio(ssl, BIO_new_mem_buf(records, length), BIO_new(BIO_s_null()));
	SSL_set_app_data(ssl, &reading);
	SSL_accept(ssl);
	SSL_free(ssl);
	ERR_clear_error();
	return reading.accepted || name_verdict_refuse(verdict, HELLO_MALFORMED);
}
