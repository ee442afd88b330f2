#include "netns/inspector/judgement.h"

#include <string.h>
#include <strings.h>

#include "runtime/base/text.h"

#define SHOWN_SIZE 160

/* Proxies let these choose another site than the one whose name was verified. */
static const char *const host_overrides[] = {
	"forwarded",       "x-forwarded-host",     "x-forwarded-server",
	"x-original-host", "x-http-host-override", "x-host",
};

/* Servers and frameworks let these replace the method or the path that was checked. */
static const char *const request_overrides[] = {
	"x-http-method-override", "x-http-method",    "x-method-override",  "x-forwarded-method",
	"x-original-method",      "x-original-url",   "x-original-uri",     "x-rewrite-url",
	"x-forwarded-uri",        "x-forwarded-path", "x-forwarded-prefix",
};

/* A proxy drops the headers that Connection names. Without its length, a body is a request. */
static const char *const essential_headers[] = { "content-length", "transfer-encoding", "host" };

static const char *const overriding_parameters[] = { "_method", ".method", "$httpmethod",
						     "x-http-method-override" };

/* Their body is an upload, or to a server that does not read it, a request that was not checked. */
static const char *const bodiless_methods[] = { "GET", "HEAD", "OPTIONS", "TRACE" };

static bool is_one_of(const char *text, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcasecmp(text, words[i]) == 0)
			return true;
	return false;
}

/* The parser has compared the name. */
static bool names_port(const char *authority, size_t length, uint16_t port)
{
	const char *colon = memchr(authority, ':', length);
	char expected[8];
	size_t digits = snprintf(expected, sizeof(expected), ":%u", port);

	return !colon ||
	       ((size_t)(authority + length - colon) == digits && !memcmp(colon, expected, digits));
}

static int check_port(const struct terms *terms, const struct request *request, struct error *err)
{
	const char *host = request_header_value(request, "host");

	if (names_port(host, strlen(host), terms->origin.port) &&
	    (!request->authority ||
	     names_port(request->authority, request->authority_length, terms->origin.port)))
		return 0;
	return error_set(err, ERROR_FORBIDDEN,
			 "the HTTP request names another port than the connection's");
}

/* `query` is at the separator before the parameter. */
static bool is_overriding_parameter(const char *query)
{
	size_t length = strcspn(++query, "=&;["), used = 0;
	char name[32];

	for (size_t i = 0; i < length && used < sizeof(name) - 1; i++) {
		int escaped = request_path_escape_at(query + i, length - i);
		int byte = escaped < 0 ? query[i] : escaped;

		/* PHP drops leading spaces, and ends a name at a NUL or a bracket. */
		if (used > 0 || (byte != ' ' && byte != '+'))
			name[used++] = (char)(byte == '[' ? '\0' : byte);
		i += escaped < 0 ? 0 : 2;
	}
	name[used] = '\0';
	return is_one_of(name, overriding_parameters, COUNT_OF(overriding_parameters));
}

static int check_absent(const struct request *request, const char *const *names, size_t count,
			struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (request_header_value(request, names[i]))
			return error_set(
				err, ERROR_FORBIDDEN,
				"the header %s could change the request after it is checked",
				names[i]);
	return 0;
}

static int check_connection(const struct request *request, struct error *err)
{
	for (size_t i = 0; i < request->header_count; i++) {
		if (!request_header_is(&request->headers[i], "connection"))
			continue;
		for (size_t j = 0; j < COUNT_OF(essential_headers); j++)
			if (strcasestr(request->headers[i].value, essential_headers[j]))
				return error_set(err, ERROR_FORBIDDEN,
						 "the Connection header asks proxies to drop %s",
						 essential_headers[j]);
	}
	return 0;
}

static int check_overrides(const struct request *request, struct error *err)
{
	if (check_absent(request, request_overrides, COUNT_OF(request_overrides), err) < 0)
		return -1;
	for (const char *at = request->query; *at; at += 1 + strcspn(at + 1, "&;"))
		if (is_overriding_parameter(at))
			return error_set(
				err, ERROR_FORBIDDEN,
				"a method in the query could get round this host's request "
				"rules");
	return 0;
}

static bool is_same_text(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static bool any_matches(const json_t *list, const char *text,
			bool (*matches)(const char *item, const char *text))
{
	json_t *item;
	size_t i;

	json_array_foreach(list, i, item)
		if (matches(json_string_value(item), text))
			return true;
	return false;
}

/* How near a request came to being permitted. The nearest rule gives the reason. */
enum fit {
	FIT_NONE,
	FIT_METHOD,
	FIT_ALL_BUT_BODY,
	FIT_NORMALIZED,
	FIT_AS_IT_IS,
};

/* `path` is NULL if it has no normal form. */
static enum fit fit_rule(const struct request_rule *rule, const char *method, const char *path,
			 bool has_body)
{
	if (rule->methods && !any_matches(rule->methods, method, is_same_text))
		return FIT_NONE;
	if (rule->paths && (!path || !any_matches(rule->paths, path, request_path_matches)))
		return FIT_METHOD;
	if (has_body && is_one_of(method, bodiless_methods, COUNT_OF(bodiless_methods)))
		return FIT_ALL_BUT_BODY;
	return rule->paths ? FIT_NORMALIZED : FIT_AS_IT_IS;
}

static int explain(const struct request *request, const char *method, const char *path,
		   enum fit fit, struct error *err)
{
	char shown[SHOWN_SIZE];

	if (fit == FIT_ALL_BUT_BODY)
		return error_set(err, ERROR_FORBIDDEN,
				 "a body on %s is not permitted by this host's request rules",
				 method);
	if (fit == FIT_METHOD && !path)
		return -1;
	text_escape(shown, sizeof(shown), path ?: request->path,
		    path ? strlen(path) : request->path_length);
	return error_set(err, ERROR_FORBIDDEN,
			 "%.32s %s is not permitted by this host's request rules", method, shown);
}

static int check_rules(const struct terms *terms, struct request *request, struct judgement *out,
		       struct error *err)
{
	const char *method = out->upgrades ? METHOD_WEBSOCKET : request->method;
	bool is_normal =
		request_path_normalize(out->path, request->path, request->path_length, err) == 0;
	const char *path = is_normal ? out->path : NULL;
	enum fit best = FIT_NONE;

	for (size_t i = 0; i < terms->rules.count; i++) {
		enum fit fit = fit_rule(&terms->rules.items[i], method, path, request->has_body);

		best = fit > best ? fit : best;
	}
	if (best < FIT_NORMALIZED)
		return explain(request, method, path, best, err);
	if (best == FIT_NORMALIZED) {
		request->path = out->path;
		request->path_length = strlen(out->path);
	}
	return 0;
}

/* Any other protocol would carry requests that are never checked. */
static bool may_upgrade(const struct terms *terms, const struct request *request)
{
	const char *protocol = request_header_value(request, "upgrade");

	if (!protocol || request->has_body)
		return false;
	if (strcasecmp(protocol, "websocket") == 0)
		return strcmp(request->method, "GET") == 0;
	return terms->rules.count == 0 && !strcasestr(protocol, "h2");
}

int judgement_pass(const struct terms *terms, struct request *request, struct judgement *out,
		   struct error *err)
{
	out->upgrades = may_upgrade(terms, request);
	if (check_port(terms, request, err) < 0 || check_connection(request, err) < 0 ||
	    check_absent(request, host_overrides, COUNT_OF(host_overrides), err) < 0)
		return -1;
	if (terms->rules.count == 0)
		return 0;
	if (strcmp(request->method, METHOD_WEBSOCKET) == 0)
		return error_set(err, ERROR_FORBIDDEN, METHOD_WEBSOCKET " is not an HTTP method");
	return check_overrides(request, err) < 0 ? -1 : check_rules(terms, request, out, err);
}
