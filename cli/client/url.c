#include "cli/client/url.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static void add_char(struct url *url, char c)
{
	if (url->length + 1 == sizeof(url->text)) {
		url->too_long = true;
		return;
	}
	url->text[url->length++] = c;
	url->text[url->length] = '\0';
}

static void add_encoded(struct url *url, const char *text)
{
	static const char digits[] = "0123456789ABCDEF";

	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (isascii(*at) && (isalnum(*at) || strchr("-._~", *at))) {
			add_char(url, *at);
		} else {
			add_char(url, '%');
			add_char(url, digits[*at >> 4]);
			add_char(url, digits[*at & 15]);
		}
	}
}

void url_add_route(struct url *url, const char *route, const char *segment)
{
	for (; *route; route++) {
		if (*route == '*')
			add_encoded(url, segment);
		else
			add_char(url, *route);
	}
}

struct url *url_init(struct url *url, const char *route, const char *segment)
{
	url->text[0] = '\0';
	url->length = 0;
	url->too_long = false;
	url_add_route(url, route, segment);
	return url;
}

void url_add_query(struct url *url, const char *key, const char *value)
{
	if (!value)
		return;
	add_char(url, strchr(url->text, '?') ? '&' : '?');
	add_encoded(url, key);
	add_char(url, '=');
	add_encoded(url, value);
}
