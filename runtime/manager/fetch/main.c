/* session-fetch: makes one HTTP request from a session's network, confined. See protocol.h. */
#include <curl/curl.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "runtime/base/fields.h"
#include "runtime/base/file.h"
#include "runtime/base/text.h"
#include "runtime/base/units.h"
#include "runtime/manager/fetch/confinement.h"
#include "runtime/manager/fetch/transfer.h"

#define MAX_FILE (64 * MIB)
#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"

struct request {
	uint64_t version, id;
	const char *trust_store, *authority;
	json_t *document;
	struct transfer transfer;
};

#define AT(member) offsetof(struct request, member)

static const struct field keys[] = {
	{ "version", field_count, AT(version) },
	{ "id", field_count, AT(id) },
	{ "trust_store", field_string, AT(trust_store) },
	{ "authority", field_string, AT(authority) },
	{ "url", field_string, AT(transfer.url) },
	{ "method", field_string, AT(transfer.method) },
	{ "headers", field_object, AT(transfer.headers) },
	{ "body", field_any, AT(transfer.body) },
	{ "limit", field_count, AT(transfer.limit) },
	{ 0 },
};

static int read_request(struct request *request, struct error *err)
{
	AUTO_CLOSE int fd = FETCH_REQUEST_FD;
	size_t length;
	AUTO_FREE char *text = file_slurp(fd, MAX_FILE, &length);

	if (!text)
		return error_sys(err, "cannot read the request");
	request->document = json_parse_object(text, length, err);
	if (!request->document || fields_read(request->document, keys, request, err) < 0)
		return -1;
	if (request->version != FETCH_PROTOCOL_VERSION)
		return error_set(err, ERROR_INTERNAL,
				 "session-fetch is of another release; restart the manager");
	return 0;
}

/* Only the certificates, in case the store holds a key too. With no store, plain HTTP works. */
static int gather_authorities(struct request *request, struct error *err)
{
	AUTO_CLOSE int fd = open(request->trust_store, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	size_t stored = 0, length;
	AUTO_FREE char *store = fd < 0 ? NULL : file_slurp(fd, MAX_FILE, &stored);
	FILE *out = open_memstream(&request->transfer.authorities, &length);
	const char *end = store ?: "";

	if (!out)
		return error_sys(err, "cannot hold the authorities");
	for (const char *at; (at = strstr(end, BEGIN)) && (end = strstr(at, END));)
		fprintf(out, "%.*s" END "\n", (int)(end - at), at);
	fprintf(out, "%s\n", request->authority ?: "");
	if (store)
		explicit_bzero(store, stored);
	return fclose(out) ? error_sys(err, "cannot hold the authorities") : 0;
}

static int run(struct request *request, struct error *err)
{
	signal(SIGPIPE, SIG_IGN);
	tzset();
	if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		return error_set(err, ERROR_INTERNAL, "cannot start libcurl");
	if (read_request(request, err) < 0 || gather_authorities(request, err) < 0)
		return -1;
	request->transfer.received = malloc(request->transfer.limit + 1);
	if (!request->transfer.received)
		return error_sys(err, "cannot hold the response");
	if (confinement_enter(FETCH_SESSION_FD, request->id, err) < 0)
		return -1;
	return transfer_run(&request->transfer, err);
}

int main(int argc, char **argv)
{
	static struct request request = { .trust_store = "",
					  .transfer.report.version = FETCH_PROTOCOL_VERSION };
	struct transfer *transfer = &request.transfer;
	struct error err;

	if (argc > 1 || lseek(FETCH_REQUEST_FD, 0, SEEK_SET) < 0) {
		fputs("session-fetch is started by sessiond; see `sessionctl mcp`\n", stderr);
		return 2;
	}
	if (run(&request, &err) < 0)
		text_copy(transfer->report.failure, sizeof(transfer->report.failure), err.message);

	/* Exit handlers, a sanitizer's among them, need system calls that are gone. */
	_exit(file_write_all(FETCH_ANSWER_FD, &transfer->report, sizeof(transfer->report)) < 0 ||
	      file_write_all(FETCH_ANSWER_FD, transfer->received, transfer->length) < 0);
}
