#include "netns/inspector/certificate.h"

#include <openssl/core_names.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <string.h>

#define DAY_S (24L * 3600)
#define AUTHORITY_DAYS 7300 /* a session need never end */
#define HOST_DAYS 30
#define POINT_SIZE 65
#define SERIAL_BITS 127

/* A table ends with an empty row. */
struct extension {
	int nid;
	const char *value;
};

static bool derive_public(const BIGNUM *scalar, unsigned char out[POINT_SIZE])
{
	EC_GROUP *group = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
	EC_POINT *point = group ? EC_POINT_new(group) : NULL;
	bool done = point && EC_POINT_mul(group, point, scalar, NULL, NULL, NULL) &&
		    EC_POINT_point2oct(group, point, POINT_CONVERSION_UNCOMPRESSED, out, POINT_SIZE,
				       NULL) == POINT_SIZE;

	EC_POINT_free(point);
	EC_GROUP_free(group);
	return done;
}

static EVP_PKEY *make_key(const struct authority_key *key)
{
	BIGNUM *scalar = BN_secure_new();
	OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
	EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "EC", NULL);
	OSSL_PARAM *parameters = NULL;
	unsigned char point[POINT_SIZE];
	EVP_PKEY *made = NULL;

	/* 255 bits are always below the group's order. */
	if (scalar && builder && context && BN_bin2bn(key->bytes, sizeof(key->bytes), scalar) &&
	    BN_rshift1(scalar, scalar) && derive_public(scalar, point) &&
	    OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, "P-256", 0) &&
	    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_PRIV_KEY, scalar) &&
	    OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, point, POINT_SIZE))
		parameters = OSSL_PARAM_BLD_to_param(builder);
	if (parameters && EVP_PKEY_fromdata_init(context) == 1)
		EVP_PKEY_fromdata(context, &made, EVP_PKEY_KEYPAIR, parameters);
	OSSL_PARAM_free(parameters);
	EVP_PKEY_CTX_free(context);
	OSSL_PARAM_BLD_free(builder);
	BN_clear_free(scalar);
	return made;
}

static bool add_name(X509_NAME *name, const char *field, const char *value)
{
	return X509_NAME_add_entry_by_txt(name, field, MBSTRING_ASC, (const unsigned char *)value,
					  -1, -1, 0);
}

static bool name_authority(X509_NAME *name, const char *session)
{
	return add_name(name, "O", "sessiond session authority") && add_name(name, "CN", session);
}

static bool add_extensions(X509 *certificate, const struct extension *rows)
{
	bool added = true;

	for (; added && rows->nid; rows++) {
		X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, rows->nid, rows->value);

		added = extension && X509_add_ext(certificate, extension, -1);
		X509_EXTENSION_free(extension);
	}
	return added;
}

/* Strict clients want the authority's key named on both certificates. The session's id does. */
static bool identify_key(X509 *certificate, const char *session, bool is_own)
{
	ASN1_OCTET_STRING *id = ASN1_OCTET_STRING_new();
	AUTHORITY_KEYID issuer = { .keyid = id };
	bool added =
		id &&
		ASN1_OCTET_STRING_set(id, (const unsigned char *)session, (int)strlen(session)) &&
		X509_add1_ext_i2d(certificate,
				  is_own ? NID_subject_key_identifier
					 : NID_authority_key_identifier,
				  is_own ? (void *)id : &issuer, 0, X509V3_ADD_DEFAULT) == 1;

	ASN1_OCTET_STRING_free(id);
	return added;
}

static bool begin(X509 *certificate, const char *session, EVP_PKEY *subject_key, long days)
{
	BIGNUM *serial = BN_new();
	bool done = serial && BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
		    BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)) &&
		    X509_set_version(certificate, X509_VERSION_3) &&
		    X509_gmtime_adj(X509_getm_notBefore(certificate), -DAY_S) &&
		    X509_gmtime_adj(X509_getm_notAfter(certificate), days * DAY_S) &&
		    name_authority(X509_get_issuer_name(certificate), session) &&
		    X509_set_pubkey(certificate, subject_key);

	BN_free(serial);
	return done;
}

static char *to_pem(X509 *certificate)
{
	BIO *memory = BIO_new(BIO_s_mem());
	char *text = NULL, *data = NULL;

	if (memory && PEM_write_bio_X509(memory, certificate)) {
		long length = BIO_get_mem_data(memory, &data);

		text = strndup(data, length);
	}
	BIO_free(memory);
	return text;
}

char *certificate_of_authority(const struct authority_key *key, const char *session,
			       struct error *err)
{
	static const struct extension extensions[] = {
		{ NID_basic_constraints, "critical,CA:TRUE,pathlen:0" },
		{ NID_key_usage, "critical,keyCertSign" },
		{ 0 },
	};
	EVP_PKEY *signer = make_key(key);
	X509 *certificate = X509_new();
	char *text = NULL;

	if (signer && certificate && begin(certificate, session, signer, AUTHORITY_DAYS) &&
	    name_authority(X509_get_subject_name(certificate), session) &&
	    add_extensions(certificate, extensions) && identify_key(certificate, session, true) &&
	    X509_sign(certificate, signer, EVP_sha256()) > 0)
		text = to_pem(certificate);
	X509_free(certificate);
	EVP_PKEY_free(signer);
	if (!text)
		error_set(err, ERROR_INTERNAL, "cannot make the session's certificate authority");
	return text;
}

X509 *certificate_for_host(const struct authority_key *key, const char *session,
			   const struct host_pattern *host, EVP_PKEY *host_key)
{
	char text[HOST_PATTERN_TEXT_SIZE], alternative[HOST_PATTERN_TEXT_SIZE + 4];
	const struct extension extensions[] = {
		{ NID_basic_constraints, "critical,CA:FALSE" },
		{ NID_key_usage, "critical,digitalSignature" },
		{ NID_ext_key_usage, "serverAuth" },
		{ NID_subject_alt_name, alternative },
		{ 0 },
	};
	struct host_pattern bare = *host;
	EVP_PKEY *signer = make_key(key);
	X509 *certificate = X509_new();

	bare.port = 0;
	snprintf(alternative, sizeof(alternative), "%s:%s",
		 host->kind == PATTERN_NAME ? "DNS" : "IP", host_pattern_format(text, &bare));
	if (!signer || !certificate || !begin(certificate, session, host_key, HOST_DAYS) ||
	    !add_name(X509_get_subject_name(certificate), "O", "sessiond inspector") ||
	    !add_extensions(certificate, extensions) ||
	    !identify_key(certificate, session, false) ||
	    X509_sign(certificate, signer, EVP_sha256()) <= 0)
		X509_free(take_ptr(&certificate));
	EVP_PKEY_free(signer);
	return certificate;
}
