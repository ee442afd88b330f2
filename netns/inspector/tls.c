#include "netns/inspector/tls.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "runtime/base/clock.h"

#define CACHED_CERTIFICATES 64
#define CACHED_MS 3600000

/* In ALPN's form. */
static const unsigned char protocols[] = "\x08http/1.1\x08http/1.0";
#define FIRST_PROTOCOL_SIZE 9

static SSL_CTX *facing_clients, *facing_servers;
static EVP_PKEY *host_key; /* one for every certificate: only this process ever holds it */

static struct cached {
	struct inspector_origin origin;
	X509 *certificate;
	int64_t made_ms;
} cache[CACHED_CERTIFICATES];

static int choose_protocol(SSL *tls, const unsigned char **chosen, unsigned char *length,
			   const unsigned char *offered, unsigned offered_length, void *unused)
{
	return SSL_select_next_proto((unsigned char **)chosen, length, protocols,
				     sizeof(protocols) - 1, offered,
				     offered_length) == OPENSSL_NPN_NEGOTIATED
		       ? SSL_TLSEXT_ERR_OK
		       : SSL_TLSEXT_ERR_ALERT_FATAL;
}

/* Nothing is resumed, so nothing carries over from one session's connection to another's. */
static SSL_CTX *new_context(const SSL_METHOD *method)
{
	SSL_CTX *context = SSL_CTX_new(method);

	if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION))
		return NULL;
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
	SSL_CTX_set_num_tickets(context, 0);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS |
					  SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	return context;
}

static int load_authorities(int trust_fd)
{
	BIO *file = BIO_new_fd(trust_fd, BIO_CLOSE);
	BIO *buffered = file ? BIO_push(BIO_new(BIO_f_buffer()), file) : NULL;
	int count = 0;

	for (X509 *one; buffered && (one = PEM_read_bio_X509_AUX(buffered, NULL, NULL, NULL));) {
		count += X509_STORE_add_cert(SSL_CTX_get_cert_store(facing_servers), one);
		X509_free(one);
	}
	BIO_free_all(buffered);
	ERR_clear_error();
	return count;
}

int tls_prepare(int trust_fd, struct error *err)
{
	facing_clients = new_context(TLS_server_method());
	facing_servers = new_context(TLS_client_method());
	host_key = EVP_EC_gen("P-256");
	if (!facing_clients || !facing_servers || !host_key ||
	    SSL_CTX_set_alpn_protos(facing_servers, protocols, FIRST_PROTOCOL_SIZE) != 0)
		return error_set(err, ERROR_INTERNAL, "cannot set up TLS");
	SSL_CTX_set_options(facing_clients, SSL_OP_IGNORE_UNEXPECTED_EOF);
	SSL_CTX_set_alpn_select_cb(facing_clients, choose_protocol, NULL);
	SSL_CTX_set_verify(facing_servers, SSL_VERIFY_PEER, NULL);
	if (load_authorities(trust_fd) > 0)
		return 0;
	error_set(err, ERROR_INVALID, "the trust store holds no certificate");
	return error_remedy(err, "set network.trust_store to a PEM file");
}

static X509 *find_certificate(const struct terms *terms, const struct authority_key *key)
{
	static size_t next;
	int64_t now = clock_monotonic_ms();

	for (struct cached *slot = cache; slot < cache + COUNT_OF(cache); slot++)
		if (slot->certificate && now - slot->made_ms < CACHED_MS &&
		    strcmp(slot->origin.session, terms->origin.session) == 0 &&
		    strcmp(slot->origin.host, terms->origin.host) == 0)
			return slot->certificate;

	struct cached *slot = &cache[next++ % COUNT_OF(cache)];
	X509_free(slot->certificate);
	*slot = (struct cached){
		terms->origin,
		certificate_for_host(key, terms->origin.session, &terms->destination, host_key), now
	};
	return slot->certificate;
}

SSL *tls_as_server(const struct terms *terms, const struct authority_key *key)
{
	X509 *certificate = find_certificate(terms, key);
	SSL *tls = certificate ? SSL_new(facing_clients) : NULL;

	if (!tls || SSL_use_cert_and_key(tls, certificate, host_key, NULL, 1) != 1) {
		SSL_free(tls);
		return NULL;
	}
	SSL_set_accept_state(tls);
	return tls;
}

static bool expect_host(SSL *tls, const struct terms *terms)
{
	X509_VERIFY_PARAM *check = SSL_get0_param(tls);
	char name[HOST_NAME_SIZE];

	if (terms->destination.kind != PATTERN_NAME)
		return X509_VERIFY_PARAM_set1_ip_asc(check, terms->origin.host);
	memcpy(name, terms->destination.name, sizeof(name));
	X509_VERIFY_PARAM_set_hostflags(check, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	return X509_VERIFY_PARAM_set1_host(check, name, 0) && SSL_set_tlsext_host_name(tls, name);
}

SSL *tls_as_client(const struct terms *terms)
{
	SSL *tls = SSL_new(facing_servers);

	if (!tls || !expect_host(tls, terms)) {
		SSL_free(tls);
		return NULL;
	}
	SSL_set_connect_state(tls);
	return tls;
}

const char *tls_failure(const SSL *tls)
{
	long verdict = SSL_get_verify_result(tls);

	if (verdict != X509_V_OK)
		return X509_verify_cert_error_string(verdict);
	return ERR_reason_error_string(ERR_peek_error()) ?: "the connection was closed";
}
