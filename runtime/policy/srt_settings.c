#include "runtime/policy/srt_settings.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#include "runtime/policy/host_pattern.h"
#include "runtime/policy/host_view.h"
#include "runtime/policy/settings_file.h"

struct srt_settings {
	json_t *allowed, *denied, *denied_addresses, *reasons;
	struct host_view view;
	json_t *unused;
};

typedef int item_checker(const char *text, struct error *err);

static int read_list(json_t *value, void *member, item_checker *check, struct error *err)
{
	json_t *item;
	size_t i;

	if (field_strings(value, member, err) < 0)
		return -1;
	json_array_foreach(value, i, item)
		if (check(json_string_value(item), err) < 0)
			return error_prefix(err, "item %zu", i + 1);
	return 0;
}

static int check_denied(const char *text, struct error *err)
{
	struct host_pattern pattern;

	return host_pattern_parse(text, &pattern, err);
}

static int check_allowed(const char *text, struct error *err)
{
	struct host_pattern pattern;

	if (host_pattern_parse(text, &pattern, err) < 0)
		return -1;
	if (pattern.kind != PATTERN_ANY &&
	    (pattern.kind != PATTERN_NETWORK || pattern.prefix_length == 32))
		return 0;
	error_set(err, ERROR_INVALID, "\"%.100s\" is too broad for this list", text);
	return error_remedy(err, "name each host, or give wrap the option --allow");
}

/* No name may lead to these, whatever the settings say. */
static bool is_private_ipv6(const char *text)
{
	char copy[INET6_ADDRSTRLEN];
	size_t length = strcspn(text, "/");
	unsigned long bits = text[length] ? strtoul(text + length + 1, NULL, 10) : 128;
	struct in6_addr address;

	snprintf(copy, sizeof(copy), "%.*s", (int)length, text);
	if (inet_pton(AF_INET6, copy, &address) != 1)
		return false;
	return ((address.s6_addr[0] & 0xfe) == 0xfc && bits >= 7) ||
	       (IN6_IS_ADDR_LINKLOCAL(&address) && bits >= 10) ||
	       (IN6_IS_ADDR_LOOPBACK(&address) && bits == 128);
}

static int check_address(const char *text, struct error *err)
{
	struct host_pattern pattern;

	if (is_private_ipv6(text) ||
	    (host_pattern_parse(text, &pattern, err) == 0 && pattern.kind == PATTERN_NETWORK))
		return 0;
	error_set(err, ERROR_INVALID, "\"%.100s\" cannot be enforced", text);
	return error_remedy(err, "give an IPv4 address or CIDR, or a private IPv6 one");
}

/* A path that is nearly right would hide or protect nothing, and say nothing. */
static int check_path(const char *text, struct error *err)
{
	if (!*text)
		return error_set(err, ERROR_INVALID, "the path is empty");
	if (isspace((unsigned char)text[0]) || isspace((unsigned char)text[strlen(text) - 1])) {
		error_set(err, ERROR_INVALID, "\"%.200s\" starts or ends with a space", text);
		return error_remedy(err, "remove it");
	}
	if (text[0] == '$' || (text[0] == '~' && text[1] && text[1] != '/')) {
		error_set(err, ERROR_INVALID, "\"%.200s\" would not be expanded", text);
		return error_remedy(err, "write ~/ for your home, or ./ before a name like this");
	}
	return 0;
}

static int read_allowed(json_t *value, void *member, struct error *err)
{
	return read_list(value, member, check_allowed, err);
}

static int read_denied(json_t *value, void *member, struct error *err)
{
	return read_list(value, member, check_denied, err);
}

static int read_addresses(json_t *value, void *member, struct error *err)
{
	return read_list(value, member, check_address, err);
}

static int read_paths(json_t *value, void *member, struct error *err)
{
	return read_list(value, member, check_path, err);
}

static int read_reasons(json_t *value, void *member, struct error *err)
{
	const char *entry, *text;
	json_t *reason;

	if (field_object(value, member, err) < 0)
		return -1;
	json_object_foreach(value, entry, reason)
		if (field_string(reason, &text, err) < 0)
			return error_prefix(err, "%.100s", entry);
	return 0;
}

static int ignore_bool(json_t *value, void *unused, struct error *err)
{
	return field_bool(value, &(bool){ false }, err);
}

static int ignore_string(json_t *value, void *unused, struct error *err)
{
	return field_string(value, &(const char *){ NULL }, err);
}

static int refuse(json_t *value, void *unused, struct error *err)
{
	if (json_is_false(value) || (json_is_object(value) && json_object_size(value) == 0))
		return 0;
	error_set(err, ERROR_UNSUPPORTED, "wrap does not support this setting of srt's");
	return error_remedy(err, "remove it; docs/wrap.md says what to use instead");
}

/* Even {} switches these on. */
static int refuse_present(json_t *value, void *unused, struct error *err)
{
	return refuse(json_true(), unused, err);
}

#define AT(member) offsetof(struct srt_settings, member)

static int read_network(json_t *value, void *whole, struct error *err)
{
	static const struct field fields[] = {
		{ "allowedDomains", read_allowed, AT(allowed) },
		{ "deniedDomains", read_denied, AT(denied) },
		{ "deniedResolvedAddresses", read_addresses, AT(denied_addresses) },
		{ "allowAllUnixSockets", field_bool, AT(view.unix_sockets) },
		{ "deniedDomainReasons", read_reasons, AT(reasons) },
		{ "allowUnixSockets", field_strings, AT(unused) },
		{ "allowMachLookup", field_strings, AT(unused) },
		{ "allowLocalBinding", ignore_bool, 0 },
		{ "strictAllowlist", ignore_bool, 0 },
		{ "tlsTerminate", refuse_present, 0 },
		{ "mitmProxy", refuse_present, 0 },
		{ "parentProxy", refuse, 0 },
		{ "httpProxyPort", refuse_present, 0 },
		{ "socksProxyPort", refuse_present, 0 },
		{ "filterRequest", refuse_present, 0 },
		{ 0 },
	};

	return fields_read(value, fields, whole, err);
}

static int read_filesystem(json_t *value, void *whole, struct error *err)
{
	static const struct field fields[] = {
		{ "denyRead", read_paths, AT(view.hide) },
		{ "allowRead", read_paths, AT(view.show) },
		{ "allowWrite", read_paths, AT(view.write) },
		{ "denyWrite", read_paths, AT(view.protect) },
		{ "allowGitConfig", field_bool, AT(view.git_config) },
		{ "disabled", refuse, 0 },
		{ 0 },
	};

	return fields_read(value, fields, whole, err);
}

static int validate(json_t *document, void *settings, struct error *err)
{
	static const struct field fields[] = {
		{ "network", read_network, 0 },
		{ "filesystem", read_filesystem, 0 },
		{ "mandatoryDenySearchDepth", field_host_view_depth, AT(view.search_depth) },
		{ "ignoreViolations", field_object, AT(unused) },
		{ "ripgrep", field_object, AT(unused) },
		{ "seccomp", field_object, AT(unused) },
		{ "windows", field_object, AT(unused) },
		{ "allowAppleEvents", ignore_bool, 0 },
		{ "allowPty", ignore_bool, 0 },
		{ "bwrapPath", ignore_string, 0 },
		{ "socatPath", ignore_string, 0 },
		{ "javaAgentJarPath", ignore_string, 0 },
		{ "$schema", ignore_string, 0 },
		{ "credentials", refuse, 0 },
		{ "git", refuse, 0 },
		{ "enableWeakerNestedSandbox", refuse, 0 },
		{ "enableWeakerNetworkIsolation", refuse, 0 },
		{ "allowNestedUserNamespaces", refuse, 0 },
		{ 0 },
	};

	if (json_object_size(document) == 0)
		return error_set(err, ERROR_INVALID, "the file is empty");
	return fields_read(document, fields, settings, err);
}

static json_t *copy_list(json_t *list)
{
	return list ? json_copy(list) : json_array();
}

static json_t *translate(const struct srt_settings *settings, struct error *err)
{
	const struct host_view *view = &settings->view;
	AUTO_JSON json_t *deny = copy_list(settings->denied);
	json_t *address;
	size_t i;

	json_array_foreach(settings->denied_addresses, i, address)
		if (!is_private_ipv6(json_string_value(address)) &&
		    json_array_append(deny, address) < 0)
			return json_built(NULL, err);
	return json_built(json_pack("{s{so sO} s{so so so so sb sb sI} sO*}", "network", "allow",
				    copy_list(settings->allowed), "deny", deny, "host_view", "hide",
				    copy_list(view->hide), "show", copy_list(view->show), "write",
				    copy_list(view->write), "protect", copy_list(view->protect),
				    "git_config", view->git_config, "unix_sockets",
				    view->unix_sockets, "search_depth",
				    (json_int_t)view->search_depth, "reasons", settings->reasons),
			  err);
}

static const struct srt_settings defaults = { .view.search_depth = HOST_VIEW_MAX_DEPTH };

json_t *srt_settings_default(struct error *err)
{
	return translate(&defaults, err);
}

json_t *srt_settings_read(const char *name, const char *bytes, size_t length, struct error *err)
{
	struct srt_settings settings = defaults;
	const struct settings_file file = { name, bytes, length, NULL, validate, &settings };
	AUTO_JSON json_t *document = settings_file_read(&file, err);

	if (document)
		return translate(&settings, err);
	if (strstr(err->message, "the file is empty"))
		error_remedy(err, "write \"network\" and \"filesystem\" in it, or use no file");
	return NULL;
}
