#include "runtime/manager/secret_request.h"

#include <ctype.h>
#include <string.h>

#include "netns/inspector/protocol.h"
#include "runtime/base/text.h"

#define BOM "\xef\xbb\xbf"

static int read_value(json_t *given, void *whole, struct error *err)
{
	struct secret_request *request = whole;
	const char *value = "";

	if (field_string(given, &value, err) < 0)
		return -1;
	value += text_starts_with(value, BOM) ? strlen(BOM) : 0;
	while (isspace((unsigned char)*value))
		value++;
	request->value = value;
	request->length = strlen(value);
	while (request->length > 0 && isspace((unsigned char)value[request->length - 1]))
		request->length--;
	if (request->length > SECRET_MAX_VALUE)
		return error_set(err, ERROR_INVALID, "it has %zu bytes, and the most is %d",
				 request->length, SECRET_MAX_VALUE);
	if (secret_value_is_one_line(value, request->length))
		return 0;
	error_set(err, ERROR_INVALID, "it holds a line break or another control character");
	return error_remedy(err, "a secret goes into a header, so give one line");
}

static int add_host(json_t *hosts, const char *text, struct error *err)
{
	char canonical[HOST_PATTERN_TEXT_SIZE];
	struct host_pattern host;

	if (host_pattern_parse(text, &host, err) < 0)
		return -1;
	host_pattern_format(canonical, &host);
	if (host.udp || host.kind == PATTERN_ANY ||
	    (host.kind == PATTERN_WILDCARD && !strchr(host.name, '.')) ||
	    (host.kind == PATTERN_NETWORK && host.prefix_length < 32)) {
		error_set(err, ERROR_INVALID, "\"%s\" cannot be given a secret", canonical);
		return error_remedy(err,
				    "name the HTTPS hosts that need it, such as api.example.com");
	}
	if (!secret_names_hold(hosts, canonical) &&
	    json_array_append_new(hosts, json_string(canonical)) < 0)
		return error_set(err, ERROR_UNAVAILABLE, "out of memory");
	return 0;
}

static int read_hosts(json_t *given, void *whole, struct error *err)
{
	struct secret_request *request = whole;
	json_t *written, *item;
	size_t i;

	if (field_strings(given, &written, err) < 0)
		return -1;
	if (json_array_size(written) == 0 || json_array_size(written) > SECRET_MAX_HOSTS)
		return error_set(err, ERROR_INVALID, "expected 1 to %d hosts", SECRET_MAX_HOSTS);
	request->hosts = json_array();
	json_array_foreach(written, i, item)
		if (add_host(request->hosts, json_string_value(item), err) < 0)
			return -1;
	return 0;
}

int secret_request_read(json_t *body, struct secret_request *request, struct error *err)
{
	static const struct field fields[] = {
		{ "value", read_value, 0 },
		{ "hosts", read_hosts, 0 },
		{ 0 },
	};

	if (fields_read(body, fields, request, err) < 0)
		return -1;
	if (request->length > 0)
		return 0;
	error_set(err, ERROR_INVALID, "value: it is missing or empty");
	return error_remedy(err, "`sessionctl secret set` reads it from standard input");
}

void secret_request_clear(struct secret_request *request)
{
	json_decref(take_ptr(&request->hosts));
}

void secret_request_wipe(json_t *body)
{
	json_t *value = json_object_get(body, "value");

	if (json_is_string(value))
		explicit_bzero((char *)json_string_value(value), json_string_length(value));
}
