#include "runtime/manager/fetch/transfer.h"

#include <curl/curl.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/base/text.h"

#define MAX_REDIRECTS 10L

static size_t on_body(char *data, size_t one, size_t length, void *context)
{
	struct transfer *transfer = context;
	size_t taken = MIN(length, transfer->limit - transfer->length);

	memcpy(transfer->received + transfer->length, data, taken);
	transfer->length += taken;
	transfer->report.truncated = taken < length;
	return taken;
}

static bool list_headers(json_t *headers, struct curl_slist **list)
{
	const char *name;
	json_t *value;

	json_object_foreach(headers, name, value) {
		AUTO_FREE char *line = NULL;

		/* To libcurl, "NAME;" is a header with no value. */
		if (asprintf(&line, "%s%s%s", name, json_string_length(value) ? ": " : ";",
			     json_string_value(value)) < 0)
			return false;

		struct curl_slist *longer = curl_slist_append(*list, line);
		if (!longer)
			return false;
		*list = longer;
	}
	return true;
}

/* A POST is left to libcurl, which turns it into a GET where a redirect calls for that. */
static bool set_method(CURL *curl, const struct transfer *transfer)
{
	bool is_post = strcmp(transfer->method, "POST") == 0;

	if (strcmp(transfer->method, "HEAD") == 0)
		return !curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
	if ((transfer->body || is_post) &&
	    (curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE,
			      (long)json_string_length(transfer->body)) ||
	     curl_easy_setopt(curl, CURLOPT_POSTFIELDS, json_string_value(transfer->body) ?: "")))
		return false;
	return is_post || !curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, transfer->method);
}

static bool configure(CURL *curl, struct transfer *transfer, struct curl_slist **headers)
{
	struct curl_blob authorities = { transfer->authorities, strlen(transfer->authorities),
					 CURL_BLOB_NOCOPY };

	return list_headers(transfer->headers, headers) && set_method(curl, transfer) &&
	       !curl_easy_setopt(curl, CURLOPT_HTTPHEADER, *headers) &&
	       !curl_easy_setopt(curl, CURLOPT_URL, transfer->url) &&
	       !curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https") &&
	       !curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L) &&
	       !curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MAX_REDIRECTS) &&
	       !curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip") &&
	       !curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
	       !curl_easy_setopt(curl, CURLOPT_USERAGENT, "sessiond/" VERSION) &&
	       !curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) &&
	       !curl_easy_setopt(curl, CURLOPT_CAINFO, NULL) &&
	       !curl_easy_setopt(curl, CURLOPT_CAPATH, NULL) &&
	       !curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &authorities) &&
	       !curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L) &&
	       !curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body) &&
	       !curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
}

static void describe(CURL *curl, struct fetch_report *report)
{
	char *url = NULL, *type = NULL, *host = NULL;
	CURLU *parts = curl_url();
	long status = 0;

	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_getinfo(curl, CURLINFO_EFFECTIVE_URL, &url);
	curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
	if (parts && url && !curl_url_set(parts, CURLUPART_URL, url, 0))
		curl_url_get(parts, CURLUPART_HOST, &host, 0);
	report->status = status;
	text_copy(report->url, sizeof(report->url), url ?: "");
	text_copy(report->content_type, sizeof(report->content_type), type ?: "");
	text_copy(report->host, sizeof(report->host), host ?: "");
	curl_free(host);
	curl_url_cleanup(parts);
}

/* The handle is left to the end of the process: its cleanup may wait for the resolver. */
int transfer_run(struct transfer *transfer, struct error *err)
{
	static char cause[CURL_ERROR_SIZE];
	static struct curl_slist *headers;
	CURL *curl = curl_easy_init();

	if (!curl || !configure(curl, transfer, &headers) ||
	    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause))
		return error_set(err, ERROR_INTERNAL, "libcurl refused an option");

	CURLcode code = curl_easy_perform(curl);
	describe(curl, &transfer->report);
	if (code == CURLE_OK || transfer->report.truncated)
		return 0;
	return error_set(err, ERROR_UNAVAILABLE, "%s", *cause ? cause : curl_easy_strerror(code));
}
