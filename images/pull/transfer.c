#include "images/pull/transfer.h"

#include <string.h>
#include <sys/param.h>

#include "images/pull/confinement.h"
#include "images/pull/dial.h"
#include "runtime/base/units.h"

#define SLOWEST_BYTES_A_SECOND 1024L

struct running {
	struct client *client;
	const struct transfer *transfer;
	struct reply *reply;
	struct error *err;
	bool has_begun, has_failed, has_heard_enough;
	char cause[CURL_ERROR_SIZE];
};

const char *transfer_header(const struct client *client, const char *name, size_t index)
{
	struct curl_header *header;

	if (curl_easy_header(client->curl, name, index, CURLH_HEADER, -1, &header) != CURLHE_OK)
		return NULL;
	return header->value;
}

const char *transfer_redirect(const struct client *client)
{
	char *url = NULL;

	curl_easy_getinfo(client->curl, CURLINFO_REDIRECT_URL, &url);
	return url;
}

static int begin_body(struct running *running)
{
	struct reply *reply = running->reply;
	const char *range = NULL;
	curl_off_t length = -1;

	running->has_begun = true;
	curl_easy_getinfo(running->client->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
	if (reply->status == 206 && !(range = transfer_header(running->client, "Content-Range", 0)))
		range = "";
	reply->is_whole = !range && length >= 0;
	return download_begin(running->transfer->body, range, length, running->err);
}

static size_t on_body(char *data, size_t one, size_t length, void *context)
{
	struct running *running = context;
	struct reply *reply = running->reply;

	curl_easy_getinfo(running->client->curl, CURLINFO_RESPONSE_CODE, &reply->status);
	if (reply->status == 200 || reply->status == 206) {
		running->has_failed =
			(!running->has_begun && begin_body(running) < 0) ||
			download_add(running->transfer->body, data, length, running->err) < 0;
		return running->has_failed ? 0 : length;
	}

	size_t used = strlen(reply->complaint), room = sizeof(reply->complaint) - 1 - used;
	memcpy(reply->complaint + used, data, MIN(length, room));
	running->has_heard_enough = length > room || memchr(data, '\0', length);
	return running->has_heard_enough ? 0 : length;
}

static bool add_header(struct curl_slist **headers, const char *line)
{
	struct curl_slist *longer = line ? curl_slist_append(*headers, line) : *headers;

	if (longer)
		*headers = longer;
	return longer || !line;
}

/* libcurl follows no redirect and decodes no body, unless it is asked to. */
static bool configure(struct running *running, struct curl_slist **headers)
{
	const struct transfer *transfer = running->transfer;
	long stall_ms = running->client->request->settings.stall_timeout_ms;
	uint64_t offset = download_restart(transfer->body);
	CURL *curl = running->client->curl;
	char range[32];

	snprintf(range, sizeof(range), "%ju-", (uintmax_t)offset);
	return add_header(headers, transfer->accept) &&
	       add_header(headers, transfer->authorization) &&
	       !curl_easy_setopt(curl, CURLOPT_HTTPHEADER, *headers) &&
	       !curl_easy_setopt(curl, CURLOPT_URL, transfer->url) &&
	       !curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https") &&
	       !curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
	       !curl_easy_setopt(curl, CURLOPT_USERAGENT, "sessiond/" VERSION) &&
	       !curl_easy_setopt(curl, CURLOPT_RANGE, offset ? range : NULL) &&
	       (!transfer->form || !curl_easy_setopt(curl, CURLOPT_POSTFIELDS, transfer->form)) &&
	       !curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) &&
	       !curl_easy_setopt(curl, CURLOPT_CAINFO, CONFINED_AUTHORITIES) &&
	       !curl_easy_setopt(curl, CURLOPT_CAPATH, NULL) &&
	       !curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L) &&
	       !curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, stall_ms) &&
	       !curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, SLOWEST_BYTES_A_SECOND) &&
	       !curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, stall_ms / 1000) &&
	       !curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)(256 * KIB)) &&
	       !curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, running->cause) &&
	       !curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body) &&
	       !curl_easy_setopt(curl, CURLOPT_WRITEDATA, running);
}

static bool may_pass(CURLcode code)
{
	return code == CURLE_COULDNT_CONNECT || code == CURLE_OPERATION_TIMEDOUT ||
	       code == CURLE_PARTIAL_FILE || code == CURLE_GOT_NOTHING ||
	       code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR ||
	       code == CURLE_SSL_CONNECT_ERROR;
}

static int explain(const struct running *running, CURLcode code)
{
	const char *name = running->reply->from.name;
	const char *cause = *running->cause ? running->cause : curl_easy_strerror(code);
	struct error *err = running->err;
	long tunnel = 0;

	curl_easy_getinfo(running->client->curl, CURLINFO_HTTP_CONNECTCODE, &tunnel);
	if (tunnel >= 300) {
		error_set(err, ERROR_UNAVAILABLE, "the proxy answered %ld for %s", tunnel, name);
		err->errnum = tunnel >= 500 ? EAGAIN : 0;
		return error_remedy(err, "the operator sets it as network.proxy");
	}
	if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
		running->reply->is_untrusted = true;
		error_set(err, ERROR_UNAVAILABLE, "cannot verify the certificate of %s: %s", name,
			  code == CURLE_SSL_CACERT_BADFILE ? "the authorities cannot be loaded"
							   : cause);
		return error_remedy(err, "the operator can trust its authority with "
					 "registries.authorities");
	}
	error_set(err, ERROR_UNAVAILABLE, "%s %s: %s", name,
		  code == CURLE_OPERATION_TIMEDOUT ? "timed out" : "failed", cause);
	if (code == CURLE_SSL_CONNECT_ERROR && strstr(cause, "wrong version number"))
		return error_remedy(err, "it does not speak TLS; the operator can permit that with "
					 "registries.plain_http");
	err->errnum = may_pass(code) ? EAGAIN : 0;
	return error_remedy(err, "check that the manager's host can reach it, and try again");
}

static int perform(struct running *running)
{
	CURL *curl = running->client->curl;
	CURLcode code = curl_easy_perform(curl);
	curl_off_t retry_after = 0;

	if (running->has_failed)
		return -1;

	if (code != CURLE_OK && !running->has_heard_enough) {
		running->client->failures++;
		return explain(running, code);
	}
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &running->reply->status);
	curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
	running->reply->retry_after_s = MAX(retry_after, 0);
	return 0;
}

static void release_headers(struct curl_slist **headers)
{
	curl_slist_free_all(*headers);
}

int transfer_run(struct client *client, const struct transfer *transfer, struct reply *reply,
		 struct error *err)
{
	struct running running = {
		.client = client, .transfer = transfer, .reply = reply, .err = err
	};
	CLEANUP(release_headers) struct curl_slist *headers = NULL;
	CLEANUP(dial_release) struct dial dial = { 0 };

	/* It keeps open connections, and forgets every option, the last credentials too. */
	curl_easy_reset(client->curl);
	if (dial_prepare(&dial, client->curl, &client->request->policy, &reply->from,
			 client->failures, err) < 0)
		return -1;
	if (!configure(&running, &headers))
		return error_set(err, ERROR_INTERNAL, "libcurl refused an option");

	int result = perform(&running);
	curl_easy_setopt(client->curl, CURLOPT_ERRORBUFFER, NULL);
	return result;
}
