#include "images/pull/registry.h"

#include <poll.h>
#include <string.h>
#include <sys/param.h>

#include "images/pull/control.h"
#include "images/pull/login.h"
#include "images/pull/manifest.h"

#define DOCKER_HUB_HOST "registry-1.docker.io"

#define MAX_FRUITLESS_ATTEMPTS 5
#define MAX_ATTEMPTS 100
#define FIRST_WAIT_MS 250
#define LONGEST_RETRY_AFTER_S 60

static int set_root(struct registry *registry, const char *scheme, struct error *err)
{
	const char *host = registry->client.request->reference.registry;

	snprintf(registry->root, sizeof(registry->root), "%s://%s/v2/", scheme,
		 strcmp(host, DOCKER_HUB) ? host : DOCKER_HUB_HOST);

	AUTO_FREE char *url = endpoint_parse(registry->root, &registry->endpoint, err);
	return url ? 0 : -1;
}

/* A server with a bad certificate does: that is an error, and no reason to go without. */
static bool speaks_tls(struct registry *registry)
{
	AUTO_DOWNLOAD struct download body = { .limit = PULL_MAX_DOCUMENT };
	struct transfer probe = { .url = registry->root, .body = &body };
	struct reply reply = { .from = registry->endpoint };
	struct error ignored;

	return transfer_run(&registry->client, &probe, &reply, &ignored) == 0 || reply.status ||
	       reply.is_untrusted;
}

int registry_open(struct registry *registry, const struct pull_request *request, struct error *err)
{
	*registry = (struct registry){ .client = { .curl = curl_easy_init(), .request = request } };
	if (!registry->client.curl)
		return error_set(err, ERROR_INTERNAL, "cannot start libcurl");
	if (set_root(registry, "http", err) < 0)
		return -1;

	bool may_be_plain =
		fetch_permits_plain(&request->policy, &registry->endpoint, &registry->endpoint);
	if (set_root(registry, "https", err) < 0)
		return -1;
	return may_be_plain && !speaks_tls(registry) ? set_root(registry, "http", err) : 0;
}

/* Only the registry's own challenge is answered, and only once in a row. */
static int fetch_logged_in(struct registry *registry, struct transfer *transfer,
			   struct reply *reply, struct error *err)
{
	struct client *client = &registry->client;

	transfer->authorization = registry->authorization;

	int at_origin = fetch_run(client, &registry->endpoint, transfer, reply, err);
	if (at_origin > 0 && reply->status == 401) {
		free(registry->authorization);
		registry->authorization = login_answer(client, &registry->endpoint, reply, err);
		transfer->authorization = registry->authorization;
		if (!transfer->authorization)
			return -1;
		at_origin = fetch_run(client, &registry->endpoint, transfer, reply, err);
	}
	if (at_origin < 0)
		return -1;
	if (fetch_check_status(reply, err) == 0)
		return 0;
	return at_origin && err->code == ERROR_FORBIDDEN ? login_advise(client->request, err) : -1;
}

static int attempt(struct registry *registry, struct transfer *transfer, struct reply *reply,
		   struct error *err)
{
	const struct download *body = transfer->body;
	int result = fetch_logged_in(registry, transfer, reply, err);

	if (!body->take)
		return result;

	/* A connection that breaks after the last byte has cost nothing. */
	if (body->received == body->limit && (result == 0 || err->errnum == EAGAIN))
		return 0;
	if (result < 0)
		return -1;
	error_set(err, ERROR_INVALID, "it ends after %ju of the %ju bytes declared",
		  (uintmax_t)body->received, (uintmax_t)body->limit);
	err->errnum = reply->is_whole ? 0 : EAGAIN;
	return -1;
}

static int get(struct registry *registry, struct transfer *transfer, struct error *err)
{
	const struct download *body = transfer->body;
	unsigned fruitless = 0;

	for (unsigned attempts = 1;; attempts++) {
		uint64_t before = body->received;
		struct reply reply = { 0 };

		if (attempt(registry, transfer, &reply, err) == 0)
			return 0;
		if (err->errnum != EAGAIN)
			return -1;
		fruitless = body->take && body->received > before ? 0 : fruitless + 1;
		if (fruitless == MAX_FRUITLESS_ATTEMPTS || attempts == MAX_ATTEMPTS)
			return error_prefix(err, "gave up after %u attempts", attempts);
		if (reply.retry_after_s > LONGEST_RETRY_AFTER_S)
			return error_remedy(err, "it asks us to wait %jd s; try again then",
					    (intmax_t)reply.retry_after_s);

		int backoff_ms = fruitless ? FIRST_WAIT_MS << (fruitless - 1) : 0;
		int wait_ms = MAX(backoff_ms, reply.retry_after_s * 1000);
		control_report_retry(err, wait_ms);
		poll(NULL, 0, wait_ms);
	}
}

static int get_object(struct registry *registry, const char *kind, const char *name,
		      const char *accept, struct download *body, struct error *err)
{
	char url[sizeof(registry->root) + REFERENCE_TEXT_SIZE];
	struct transfer transfer = { .url = url, .accept = accept, .body = body };

	snprintf(url, sizeof(url), "%s%s/%s/%s", registry->root,
		 registry->client.request->reference.repository, kind, name);
	return get(registry, &transfer, err);
}

int registry_get_manifest(struct registry *registry, const char *name, struct download *body,
			  struct error *err)
{
	return get_object(registry, "manifests", name,
			  "Accept: " OCI_INDEX ", " DOCKER_INDEX ", " OCI_MANIFEST
			  ", " DOCKER_MANIFEST,
			  body, err);
}

int registry_get_blob(struct registry *registry, const char *digest, struct download *body,
		      struct error *err)
{
	return get_object(registry, "blobs", digest, NULL, body, err);
}
