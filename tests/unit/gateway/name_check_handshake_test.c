/* Real handshakes between an OpenSSL client and server, in memory, with the check between them. */
#include <openssl/ssl.h>
#include <openssl/x509.h>

#include "tests/unit/gateway/name_check_feed.h"

static const struct row {
	const char *claim;
	int version;
	const char *server_groups; /* the client's first key share is for X25519 */
	const char *second_name;
	int hellos_seen;
	bool connects;
} rows[] = {
	{ "TLS 1.2", TLS1_2_VERSION, "X25519:P-256", NAME, 1, true },
	{ "TLS 1.3", TLS1_3_VERSION, "X25519", NAME, 1, true },
	{ "a retry", TLS1_3_VERSION, "P-256", NAME, 2, true },
	{ "a retry under another name", TLS1_3_VERSION, "P-256", OTHER, 1, false },
};

static int count_hello(SSL *ssl, int *alert, void *count)
{
	++*(int *)count;
	return SSL_CLIENT_HELLO_SUCCESS;
}

static SSL *in_memory(SSL_CTX *context)
{
	SSL *ssl = SSL_new(context);

	SSL_CTX_free(context);
	SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
	return ssl;
}

static SSL *new_server(const struct row *row, int *hellos)
{
	SSL_CTX *context = SSL_CTX_new(TLS_server_method());
	EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
	X509 *certificate = X509_new();

	X509_set_pubkey(certificate, key);
	X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
	X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
	assert_true(X509_sign(certificate, key, NULL));
	assert_true(SSL_CTX_use_cert_and_key(context, certificate, key, NULL, 1));
	X509_free(certificate);
	EVP_PKEY_free(key);

	assert_true(SSL_CTX_set_max_proto_version(context, row->version));
	assert_true(SSL_CTX_set1_groups_list(context, row->server_groups));
	SSL_CTX_set_client_hello_cb(context, count_hello, hellos);
	return in_memory(context);
}

/* Moves one flight each way, a byte at a time, as far as the check clears it. */
static void exchange(SSL *client, struct name_check *check, SSL *server)
{
	uint64_t before = name_check_cleared(check);
	char flight[8192];
	size_t length = 0;

	SSL_connect(client);
	BIO_read_ex(SSL_get_wbio(client), flight, sizeof(flight), &length);
	feed_split(check, flight, length, 0, 1);
	BIO_write(SSL_get_rbio(server), flight, name_check_cleared(check) - before);

	SSL_accept(server);
	while (BIO_read(SSL_get_wbio(server), flight, 1) == 1) {
		name_check_feed_server(check, flight, 1);
		BIO_write(SSL_get_rbio(client), flight, 1);
	}
}

static void the_server_sees_only_hellos_for_the_name(void **state)
{
	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		AUTO_CHECK struct name_check *check = name_check_new(NAME, 443);
		int hellos = 0;
		SSL *server = new_server(row, &hellos);
		SSL *client = in_memory(SSL_CTX_new(TLS_client_method()));

		assert_true(SSL_set1_groups_list(client, "X25519:P-256"));
		for (int round = 0; round < 4; round++) {
			const char *name = round == 0 ? NAME : row->second_name;

			SSL_set_tlsext_host_name(client, (char *)name);
			exchange(client, check, server);
		}
		assert_claim(row->claim, hellos == row->hellos_seen);
		assert_claim(row->claim, SSL_is_init_finished(server) == row->connects);
		assert_claim(row->claim,
			     name_check_feed(check, "", 0) ==
				     (row->connects ? NAME_CHECK_DONE : NAME_CHECK_REFUSED));
		assert_same(row->claim, name_check_claimed_name(check), row->connects ? "" : OTHER);
		SSL_free(client);
		SSL_free(server);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_server_sees_only_hellos_for_the_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
