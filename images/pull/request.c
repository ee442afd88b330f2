#include "images/pull/request.h"

#include "runtime/base/file.h"
#include "runtime/base/text.h"
#include "runtime/base/units.h"
#include "runtime/confine/privilege.h"
#include "runtime/policy/ceiling.h"
#include "runtime/policy/network_settings.h"

#define MAX_REQUEST (64 * MIB)
#define DEFAULT_STALL_TIMEOUT_MS 30000

#define MEMBER(name) offsetof(struct pull_request, name)

static int read_reference(json_t *value, void *member, struct error *err)
{
	const char *text = "";

	return field_string(value, &text, err) < 0 ? -1 : image_reference_parse(text, member, err);
}

static int read_platform(json_t *value, void *member, struct error *err)
{
	const char *text = "";

	return field_string(value, &text, err) < 0 ? -1 : platform_parse(text, member, err);
}

static int read_ceiling(json_t *value, void *member, struct error *err)
{
	return (*(struct allowlist **)member = ceiling_parse(value, err)) ? 0 : -1;
}

static int read_set(json_t *value, void *member, struct error *err)
{
	struct allowlist *set = *(struct allowlist **)member = allowlist_new();

	return set ? network_settings_read_hosts(value, set, LIST_DENY, err)
		   : error_sys(err, "cannot hold the list of hosts");
}

static int read_proxy(json_t *value, void *member, struct error *err)
{
	struct proxy_server *proxy = member;

	text_copy(proxy->host, sizeof(proxy->host), json_text(value, "host", ""));
	text_copy(proxy->credentials, sizeof(proxy->credentials),
		  json_text(value, "credentials", ""));
	proxy->port = json_whole(value, "port");
	proxy->resolves = json_is_true(json_object_get(value, "resolves"));
	return 0;
}

static const struct field fields[] = {
	{ "id", field_count, MEMBER(id) },
	{ "reference", read_reference, MEMBER(reference) },
	{ "platform", read_platform, MEMBER(platform) },
	{ "credentials", field_registry_credentials, MEMBER(credentials) },
	{ "ceiling", read_ceiling, MEMBER(policy.ceiling) },
	{ "plain_http", read_set, MEMBER(policy.plain_http) },
	{ "proxy", read_proxy, MEMBER(policy.proxy) },
	{ "proxy_except", read_set, MEMBER(policy.proxy_except) },
	{ "trust_store", field_string, MEMBER(trust_store) },
	{ "authorities", field_string, MEMBER(settings.authorities) },
	{ "stall_timeout", field_duration, MEMBER(settings.stall_timeout_ms) },
	{ 0 },
};

int pull_request_read(int fd, struct pull_request *out, struct error *err)
{
	size_t length = 0;
	AUTO_FREE char *text =
		lseek(fd, 0, SEEK_SET) < 0 ? NULL : file_slurp(fd, MAX_REQUEST, &length);

	if (!text)
		return error_sys(err, "cannot read the manager's request");
	*out = (struct pull_request){ .document = json_loadb(text, length, 0, NULL),
				      .platform = platform_of_host(),
				      .settings.stall_timeout_ms = DEFAULT_STALL_TIMEOUT_MS };
	if (!out->document || !privilege_is_claimable(json_whole(out->document, "id")))
		return error_set(err, ERROR_INTERNAL, "the manager's request is not whole");
	return fields_read(out->document, fields, out, err);
}
