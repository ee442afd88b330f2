/*
 * An entry is cut into HOST[/PREFIX][:PORT], and the host is turned into ASCII before anything
 * decides what kind it is, so that no spelling is a name here and an address to a resolver.
 */
#include "runtime/policy/host_pattern.h"

#include <arpa/inet.h>
#include <idn2.h>
#include <string.h>
#include <strings.h>

#include "runtime/base/text.h"
#include "runtime/policy/address.h"

/* Room for the longest name with four bytes to a character. */
#define ENTRY_SIZE 1100
#define DIGITS "0123456789"
#define SPACES " \t\r\n"
#define UDP_SCHEME "udp://"
#define FORMS "write a name, *.name, an IPv4 address or a CIDR, with an optional :port"

static int refuse(struct error *err, const char *why, const char *remedy)
{
	error_set(err, ERROR_INVALID, "%s", why);
	return error_remedy(err, "%s", remedy);
}

static bool is_digits(const char *text)
{
	return *text && !text[strspn(text, DIGITS)];
}

/* Returns -1 unless `text` is a decimal number up to `most`. */
static long read_number(const char *text, long most)
{
	long number = is_digits(text) ? strtol(text, NULL, 10) : -1;

	return number <= most ? number : -1;
}

/* Ends `text` at the first `separator`, and returns what followed it, or NULL. */
static char *cut(char *text, char separator)
{
	char *at = strchr(text, separator);

	if (!at)
		return NULL;
	*at = '\0';
	return at + 1;
}

static int explain_bad_name(const char *name, struct error *err)
{
	size_t good =
		strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_." DIGITS);

	if (!*name)
		return refuse(err, "the host is missing", FORMS);
	if (strpbrk(name, ",;" SPACES))
		return refuse(err, "it holds a space or a separator",
			      "give each host its own entry");
	if (strchr(name, '*'))
		return refuse(err, "* can only stand alone or as the whole first label",
			      "write *.example.com for names, or a CIDR for a range of addresses");
	if (name[good]) {
		error_set(err, ERROR_INVALID, "a name cannot hold \"%c\"", name[good]);
		return error_remedy(err, FORMS);
	}
	if (name[0] == '.' && name[1] && name[1] != '.') {
		error_set(err, ERROR_INVALID, "it starts with a dot");
		return error_remedy(err, "write *%s for the names below it", name);
	}
	if (name[0] == '.' || strstr(name, ".."))
		return refuse(err, "it has an empty label", "remove the extra dot");
	return refuse(err, "the name is too long",
		      "a name has at most 253 characters, and 63 between two dots");
}

static int read_name(const char *text, char out[HOST_NAME_SIZE], struct error *err)
{
	AUTO_FREE char *converted = NULL;
	const char *at = text;

	while (*at && (unsigned char)*at < 0x80)
		at++;
	if (*at) {
		int result = idn2_lookup_u8((const uint8_t *)text, (uint8_t **)&converted,
					    IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL);

		if (result != IDN2_OK) {
			error_set(err, ERROR_INVALID, "not a valid international name (%s)",
				  idn2_strerror(result));
			return error_remedy(err, "correct it, or write its xn-- form");
		}
		text = converted;
	}
	return host_name_normalize(out, text, strlen(text)) ? 0 : explain_bad_name(text, err);
}

/* Turns the numeric name in `out` into an address. `prefix` is what followed "/", or NULL. */
static int read_network(const char *prefix, struct host_pattern *out, struct error *err)
{
	char text[HOST_PATTERN_TEXT_SIZE];
	long length = prefix ? read_number(prefix, 32) : 32;
	struct in_addr address;

	if (inet_pton(AF_INET, out->name, &address) != 1)
		return refuse(err, "it ends in a number, but is not a plain IPv4 address",
			      "write four decimal numbers from 0 to 255 with no leading zeros, "
			      "such as 192.0.2.1");
	if (length < 0)
		return refuse(err, "the prefix length is not a number from 0 to 32",
			      "write a CIDR such as 192.0.2.0/24");

	*out = (struct host_pattern){ .kind = PATTERN_NETWORK,
				      .address = ntohl(address.s_addr) & address_mask(length),
				      .prefix_length = length,
				      .port = out->port };
	if (out->address != ntohl(address.s_addr)) {
		error_set(err, ERROR_INVALID, "the address has bits set beyond its /%ld", length);
		return error_remedy(err, "write %s for the network, or drop /%ld for one address",
				    host_pattern_format(text, out), length);
	}
	if (out->address == 0 && length == 32)
		return refuse(err, "0.0.0.0 is not a destination", "write * for every public host");
	return 0;
}

static int read_entry(char *host, struct host_pattern *out, struct error *err)
{
	*out = (struct host_pattern){ .kind = PATTERN_NAME };
	if (host[0] == '[' || strchr(host, ':') != strrchr(host, ':'))
		return refuse(err,
			      "it has an IPv6 address or a second port; sessions use IPv4 only",
			      "write the host's name or IPv4 address, with one port to an entry");

	const char *port = cut(host, ':');
	const char *prefix = cut(host, '/');

	if (port && read_number(port, UINT16_MAX) < 1)
		return refuse(err, "the port is not a number from 1 to 65535",
			      "give each port its own entry, or leave it out for every port");
	out->port = port ? read_number(port, UINT16_MAX) : 0;

	if (strcmp(host, "*") == 0 && !prefix) {
		out->kind = PATTERN_ANY;
		return 0;
	}
	if (text_starts_with(host, "*.")) {
		out->kind = PATTERN_WILDCARD;
		host += 2;
	}
	if (read_name(host, out->name, err) < 0)
		return -1;
	if (!host_name_is_numeric(out->name))
		return prefix ? refuse(err, "only an IPv4 address can have a /prefix", FORMS) : 0;
	if (out->kind == PATTERN_WILDCARD)
		return refuse(err, "* does not apply to addresses",
			      "write a CIDR such as 192.0.2.0/24");
	return read_network(prefix, out, err);
}

/* A slash is part of a CIDR only if just digits and dots come before it, and a number after. */
static bool is_url(const char *entry)
{
	const char *slash = strchr(entry, '/');

	if (strstr(entry, "://") || strchr(entry, '@'))
		return true;
	return slash && !strstr(entry, "::") &&
	       !(entry + strspn(entry, DIGITS ".") == slash && strspn(slash + 1, DIGITS "-") > 0);
}

/* The URL is not quoted, since it may hold a password or a token. */
static int explain_url(char *url, struct error *err)
{
	char text[HOST_PATTERN_TEXT_SIZE];
	struct host_pattern meant;
	char *scheme_end = strstr(url, "://");
	char *host = scheme_end ? scheme_end + 3 : url;

	host[strcspn(host, "/?#")] = '\0';
	if (strchr(host, '@'))
		host = strrchr(host, '@') + 1;

	/* In git's user@host:path, what follows the colon is no port. */
	char *colon = strchr(host, ':');
	if (colon && !is_digits(colon + 1))
		*colon = '\0';

	if (read_entry(host, &meant, err) < 0)
		return refuse(err, "an entry is a host, not a URL", FORMS);
	error_set(err, ERROR_INVALID, "an entry is a host, not a URL");
	return error_remedy(err, "write %s", host_pattern_format(text, &meant));
}

static int make_udp(struct host_pattern *pattern, struct error *err)
{
	pattern->udp = true;
	return pattern->port ? 0 : refuse(err, "a UDP entry needs a port", "write udp://HOST:PORT");
}

int host_pattern_parse(const char *text, struct host_pattern *out, struct error *err)
{
	char entry[ENTRY_SIZE];
	size_t length;

	text += strspn(text, SPACES);
	length = strlen(text);
	while (length > 0 && strchr(SPACES, text[length - 1]))
		length--;
	if (length == 0)
		return refuse(err, "the entry is empty", FORMS);
	if (length >= sizeof(entry))
		return refuse(err, "the entry is too long", "a name has at most 253 characters");
	memcpy(entry, text, length);
	entry[length] = '\0';

	bool udp = strncasecmp(entry, UDP_SCHEME, strlen(UDP_SCHEME)) == 0;
	char *host = udp ? entry + strlen(UDP_SCHEME) : entry;

	if (is_url(host))
		return udp ? refuse(err, "a UDP entry has no path or user", "write udp://HOST:PORT")
			   : explain_url(entry, err);
	if (read_entry(host, out, err) < 0 || (udp && make_udp(out, err) < 0))
		return error_prefix(err, "invalid host \"%.*s\"", (int)length, text);
	return 0;
}

char *host_pattern_format(char out[HOST_PATTERN_TEXT_SIZE], const struct host_pattern *pattern)
{
	char *end = pattern->udp ? stpcpy(out, UDP_SCHEME) : out;

	if (pattern->kind == PATTERN_NETWORK) {
		struct in_addr address = { htonl(pattern->address) };

		end += strlen(inet_ntop(AF_INET, &address, end, INET_ADDRSTRLEN));
		if (pattern->prefix_length < 32)
			end += snprintf(end, sizeof("/255"), "/%u", pattern->prefix_length);
	} else if (pattern->kind == PATTERN_ANY) {
		end = stpcpy(end, "*");
	} else {
		end = stpcpy(stpcpy(end, pattern->kind == PATTERN_WILDCARD ? "*." : ""),
			     pattern->name);
	}
	if (pattern->port)
		snprintf(end, sizeof(":65535"), ":%u", pattern->port);
	return out;
}
