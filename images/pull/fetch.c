#include "images/pull/fetch.h"

#include <string.h>

#define MAX_REDIRECTS 10

bool fetch_permits_plain(const struct destination_policy *policy, const struct endpoint *registry,
			 const struct endpoint *to)
{
	return destination_is_in(policy->plain_http, to) ||
	       (endpoint_is_loopback(registry) && endpoint_is_loopback(to));
}

static int check_scheme(const struct client *client, const struct endpoint *registry,
			const struct endpoint *previous, const struct endpoint *to,
			struct error *err)
{
	if (!to->is_plain)
		return 0;
	if (!previous->is_plain)
		return error_set(err, ERROR_FORBIDDEN,
				 "%s leads from TLS down to plain HTTP, at %s", previous->name,
				 to->name);
	if (fetch_permits_plain(&client->request->policy, registry, to))
		return 0;
	error_set(err, ERROR_FORBIDDEN, "%s leads to plain HTTP at %s", previous->name, to->name);
	return error_remedy(err, "the operator can permit that with registries.plain_http");
}

static bool is_redirect(long status)
{
	return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

int fetch_run(struct client *client, const struct endpoint *registry, const struct transfer *first,
	      struct reply *reply, struct error *err)
{
	struct transfer hop = *first;
	struct endpoint previous = *registry;
	const char *next = first->url;
	bool at_origin = true;

	for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
		*reply = (struct reply){ 0 };

		AUTO_FREE char *url = endpoint_parse(next, &reply->from, err);
		if (!url || check_scheme(client, registry, &previous, &reply->from, err) < 0)
			return -1;

		/* For good: a third party must not steer our credentials round the origin. */
		at_origin &= redirects == 0 || endpoint_is_same(&previous, &reply->from);
		if (!at_origin)
			hop.authorization = hop.form = NULL;
		hop.url = url;
		if (transfer_run(client, &hop, reply, err) < 0)
			return -1;
		if (!is_redirect(reply->status) || !(next = transfer_redirect(client)))
			return at_origin;
		previous = reply->from;
	}
	return error_set(err, ERROR_INVALID, "more than %d redirects, the last from %s",
			 MAX_REDIRECTS, previous.name);
}

static bool may_pass(long status)
{
	return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

int fetch_check_status(const struct reply *reply, struct error *err)
{
	long status = reply->status;
	enum error_code code = ERROR_UNAVAILABLE;

	if (status == 200 || status == 206)
		return 0;
	if (status == 401 || status == 403)
		code = ERROR_FORBIDDEN;
	if (status == 404)
		code = ERROR_IMAGE_NOT_FOUND;

	/* A registry's form of error, and then OAuth's. */
	AUTO_JSON json_t *body = json_loads(reply->complaint, 0, NULL);
	const char *said = json_text(json_array_get(json_object_get(body, "errors"), 0), "message",
				     json_text(body, "error_description", ""));
	error_set(err, code, "%s answered %ld%s%.200s", reply->from.name, status, *said ? ": " : "",
		  said);
	err->errnum = may_pass(status) ? EAGAIN : 0;
	if (status == 404)
		return error_remedy(err, "check the repository's name and the tag");
	return may_pass(status) ? error_remedy(err, "try again later") : -1;
}
