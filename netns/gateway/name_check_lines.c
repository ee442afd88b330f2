#include "netns/gateway/name_check_lines.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "runtime/base/text.h"

#define BLANKS " \t"
#define AMBIGUOUS_LENGTH "the HTTP request's length is ambiguous"

struct header {
	const char *name;
	size_t name_length;
	const char *value; /* without surrounding blanks */
	size_t value_length;
};

bool http_is_token(char byte)
{
	return isalnum((unsigned char)byte) || (byte && strchr("!#$%&'*+-.^_`|~", byte));
}

static size_t token_length(const char *text)
{
	size_t length = 0;

	while (http_is_token(text[length]))
		length++;
	return length;
}

static bool equals(const char *text, size_t length, const char *word)
{
	return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

/* NAME[:PORT]. Anything else, such as "name@other", stays in the name and fails to match. */
static bool check_authority(struct name_verdict *verdict, const char *text, size_t length,
			    const char *reason)
{
	size_t end = length;

	while (end > 0 && isdigit((unsigned char)text[end - 1]))
		end--;
	if (end > 0 && text[end - 1] == ':')
		length = end - 1;
	return name_verdict_compare(verdict, text, length, reason);
}

/* `target` ends at a space. */
static bool check_target(struct name_verdict *verdict, const char *target)
{
	size_t scheme = token_length(target);

	if (target[0] == '/' || text_starts_with(target, "* "))
		return true;
	if (scheme == 0 || !text_starts_with(target + scheme, "://"))
		return name_verdict_refuse(verdict, HTTP_MALFORMED);
	target += scheme + strlen("://");
	return check_authority(verdict, target, strcspn(target, "/? "),
			       "the HTTP request's URL is not for the name that was looked up");
}

bool http_check_request_line(struct name_verdict *verdict, struct http_head *head, const char *line)
{
	static const char no_tunnel[] = "HTTP CONNECT is refused: a tunnel could lead to any host";
	size_t method = token_length(line);

	if (strcmp(line, "PRI * HTTP/2.0") == 0)
		return name_verdict_refuse(verdict,
					   "HTTP/2 without TLS is refused: use TLS or HTTP/1.1");
	if (method == 0 || line[method] != ' ')
		return name_verdict_refuse(verdict, HTTP_MALFORMED);

	const char *target = line + method + 1;
	const char *version = target + strcspn(target, BLANKS);

	*head = (struct http_head){ .is_head = text_starts_with(line, "HEAD "),
				    .is_version_1_0 = strcmp(version, " HTTP/1.0") == 0 };
	if (!head->is_version_1_0 && strcmp(version, " HTTP/1.1") != 0)
		return name_verdict_refuse(verdict, HTTP_MALFORMED);
	if (equals(line, method, "CONNECT"))
		return check_authority(verdict, target, version - target, no_tunnel) &&
		       name_verdict_refuse(verdict, no_tunnel);

	/* Servers differ over whether "head" is HEAD, and so over where its reply ends. */
	if (equals(line, method, "HEAD") && !head->is_head)
		return name_verdict_refuse(verdict, HTTP_MALFORMED);
	return check_target(verdict, target);
}

static bool split_header(struct name_verdict *verdict, const char *line, struct header *header)
{
	*header = (struct header){ .name = line, .name_length = token_length(line), .value = "" };
	if (strspn(line, BLANKS) > 0)
		return name_verdict_refuse(verdict, "the HTTP request has a folded header");
	if (header->name_length == 0 || line[header->name_length] != ':')
		return name_verdict_refuse(verdict, HTTP_MALFORMED);

	header->value = line + header->name_length + 1;
	header->value += strspn(header->value, BLANKS);
	header->value_length = strlen(header->value);
	while (header->value_length > 0 && strchr(BLANKS, header->value[header->value_length - 1]))
		header->value_length--;
	return true;
}

static bool is_named(const struct header *header, const char *name)
{
	return equals(header->name, header->name_length, name);
}

/* Some servers read "_" in a name as "-". */
static bool gives_length(const struct header *header)
{
	return is_named(header, "Content-Length") || is_named(header, "Transfer-Encoding") ||
	       is_named(header, "Content_Length") || is_named(header, "Transfer_Encoding");
}

static bool check_length(struct name_verdict *verdict, struct http_head *head,
			 const struct header *header)
{
	bool counted = is_named(header, "Content-Length") && header->value_length > 0 &&
		       strspn(header->value, "0123456789") == header->value_length;
	bool chunked = is_named(header, "Transfer-Encoding") && !head->is_version_1_0 &&
		       equals(header->value, header->value_length, "chunked");

	if (head->has_length || !(counted || chunked))
		return name_verdict_refuse(verdict, AMBIGUOUS_LENGTH);
	head->has_length = true;
	return true;
}

static void note_upgrade(struct http_head *head, const struct header *header)
{
	static const char *const naming_hosts[] = { "h2", "http", "spdy", "tls" };

	head->upgrades = true;
	for (size_t i = 0; i < COUNT_OF(naming_hosts); i++)
		if (strcasestr(header->value, naming_hosts[i]))
			head->upgrade_hides_names = true;
}

bool http_check_header(struct name_verdict *verdict, struct http_head *head, const char *line)
{
	struct header header;

	if (!split_header(verdict, line, &header))
		return false;
	if (gives_length(&header))
		return check_length(verdict, head, &header);
	if (is_named(&header, "Upgrade"))
		note_upgrade(head, &header);
	if (!is_named(&header, "Host"))
		return true;

	if (!check_authority(verdict, header.value, header.value_length,
			     "the HTTP Host header is not the name that was looked up"))
		return false;
	if (head->has_host)
		return name_verdict_refuse(verdict, "the HTTP request has two Host headers");
	head->has_host = true;
	return true;
}

bool http_check_chunk_size(struct name_verdict *verdict, const char *line)
{
	size_t digits = strspn(line, "0123456789abcdefABCDEF");

	/* A size past 31 bits wraps around in some servers, and a quote may hide the line's end. */
	if (digits == 0 || digits > 16 || strtoull(line, NULL, 16) > INT32_MAX ||
	    (line[digits] && line[digits] != ';') || strchr(line, '"'))
		return name_verdict_refuse(verdict, AMBIGUOUS_LENGTH);
	return true;
}

bool http_check_trailer(struct name_verdict *verdict, const char *line)
{
	struct header header;

	if (!split_header(verdict, line, &header))
		return false;
	if (is_named(&header, "Host") || gives_length(&header))
		return name_verdict_refuse(verdict, "the HTTP request has a forbidden trailer");
	return true;
}
