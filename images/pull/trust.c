#include "images/pull/trust.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <string.h>

#include "runtime/base/file.h"
#include "runtime/base/units.h"
#include "runtime/policy/text_file.h"

#define MAX_FILE (16 * MIB)
#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"

/* Only the certificates, in case the file holds a private key too. Returns how many, or -1. */
static int copy_certificates(const char *path, FILE *out, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t length = 0;
	AUTO_FREE char *bytes = fd < 0 ? NULL : file_slurp(fd, MAX_FILE, &length);
	int count = 0;

	if (!bytes)
		return error_sys(err, "cannot read %s", path);

	AUTO_FREE char *text = text_file_decode(bytes, length, err);
	const char *end = text ? text : "";
	for (const char *at; (at = strstr(end, BEGIN)) && (end = strstr(at, END)); count++)
		fprintf(out, "%.*s" END "\n", (int)(end - at), at);
	return count;
}

static int copy_configured(const char *key, const char *path, FILE *out, struct error *err)
{
	int count = path ? copy_certificates(path, out, err) : 1;

	if (count > 0)
		return 0;
	if (count == 0)
		error_set(err, ERROR_INTERNAL, "%s holds no PEM certificate", path);
	error_prefix(err, "%s", key);
	return error_remedy(err, "the operator must repair it; `openssl x509 -inform der` converts "
				 "a binary certificate");
}

/* A host with no bundle can still pull from loopback, or from the operator's own authority. */
static void copy_hosts(FILE *out)
{
	CURL *curl = curl_easy_init();
	struct error ignored;
	char *path = NULL;

	if (curl && curl_easy_getinfo(curl, CURLINFO_CAINFO, &path) == CURLE_OK && path)
		copy_certificates(path, out, &ignored);
	curl_easy_cleanup(curl);
}

static int gather(const struct pull_request *request, FILE *out, struct error *err)
{
	if (!request->trust_store)
		copy_hosts(out);
	if (copy_configured("network.trust_store", request->trust_store, out, err) < 0 ||
	    copy_configured("registries.authorities", request->settings.authorities, out, err) < 0)
		return -1;
	return fflush(out) || ferror(out) ? error_sys(err, "cannot hold the authorities") : 0;
}

char *trust_gather(const struct pull_request *request, struct error *err)
{
	AUTO_FREE char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	if (!out) {
		error_sys(err, "cannot hold the authorities");
		return NULL;
	}

	int result = gather(request, out, err);
	fclose(out);
	return result < 0 ? NULL : take_ptr(&text);
}
