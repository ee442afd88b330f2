#include "netns/inspector/rewrite.h"

#include <openssl/evp.h>
#include <string.h>
#include <strings.h>

#include "netns/inspector/vault.h"

#define BASIC "Basic "

_Static_assert(SECRETS_MAX_IN_SESSION <= 64, "each secret has a bit");

/* No key belongs in these, and ordinary servers repeat them in replies or show them in logs. */
static const char *const echoed_headers[] = {
	"host",
	"origin",
	"referer",
	"user-agent",
	"access-control-request-headers",
	"access-control-request-method",
	"x-request-id",
	"x-correlation-id",
};

struct rewrite {
	const struct terms *terms;
	bool swaps;
	unsigned swapped;
	uint64_t used;
	bool out_of_memory;
};

static void release(struct evbuffer **buffer)
{
	if (*buffer)
		evbuffer_free(*buffer);
}

static void add(struct rewrite *rewrite, struct evbuffer *out, const void *data, size_t length)
{
	rewrite->out_of_memory |= evbuffer_add(out, data, length) < 0;
}

static void add_text(struct rewrite *rewrite, struct evbuffer *out, const char *text)
{
	add(rewrite, out, text, strlen(text));
}

/* The value for the placeholder that may be at `text`, if this host is to have it. */
static const char *value_at(struct rewrite *rewrite, const char *text, size_t length)
{
	const struct terms *terms = rewrite->terms;
	char placeholder[PLACEHOLDER_LENGTH + 1];
	json_t *item;
	size_t i;

	if (length < PLACEHOLDER_LENGTH || ++rewrite->swapped > REWRITE_MAX_PLACEHOLDERS)
		return NULL;
	json_array_foreach(terms->secrets, i, item) {
		const char *name = json_string_value(item);
		const char *value = vault_value(name, &terms->destination);

		if (value &&
		    !memcmp(text, secret_placeholder(placeholder, terms->origin.session, name),
			    PLACEHOLDER_LENGTH)) {
			rewrite->used |= UINT64_C(1) << i;
			return value;
		}
	}
	return NULL;
}

/* Returns whether it swapped anything. A value is never searched in its turn. */
static bool add_swapped(struct rewrite *rewrite, struct evbuffer *out, const char *text,
			size_t length)
{
	const size_t prefix = strlen(PLACEHOLDER_PREFIX);
	const char *end = text + length, *found;
	bool changed = false;

	while ((found = memmem(text, end - text, PLACEHOLDER_PREFIX, prefix))) {
		const char *value = value_at(rewrite, found, end - found);

		add(rewrite, out, text, found - text);
		add_text(rewrite, out, value ?: PLACEHOLDER_PREFIX);
		text = found + (value ? PLACEHOLDER_LENGTH : prefix);
		changed |= value != NULL;
	}
	add(rewrite, out, text, end - text);
	return changed;
}

static void add_base64(struct rewrite *rewrite, struct evbuffer *out, struct evbuffer *bytes)
{
	unsigned char block[48], text[64 + 1];

	for (int length; (length = evbuffer_remove(bytes, block, sizeof(block))) > 0;)
		add(rewrite, out, text, EVP_EncodeBlock(text, block, length));
}

/* Returns false, having added nothing, unless the credentials hold a placeholder to swap. */
static bool add_basic(struct rewrite *rewrite, struct evbuffer *out, const char *value)
{
	if (strncasecmp(value, BASIC, strlen(BASIC)) != 0)
		return false;

	const char *text = value + strlen(BASIC) + strspn(value + strlen(BASIC), " ");
	size_t length = strlen(text), padding = length - strcspn(text, "=");
	AUTO_FREE unsigned char *plain = malloc(length + 1);
	CLEANUP(release) struct evbuffer *swapped = evbuffer_new();

	rewrite->out_of_memory |= !plain || !swapped;
	if (!plain || !swapped || padding > 2)
		return false;

	int decoded = EVP_DecodeBlock(plain, (const unsigned char *)text, (int)length);
	if (decoded < 3 || !add_swapped(rewrite, swapped, (char *)plain, decoded - padding))
		return false;
	add_text(rewrite, out, BASIC);
	add_base64(rewrite, out, swapped);
	return true;
}

static bool is_echoed(const struct request_header *header)
{
	for (size_t i = 0; i < COUNT_OF(echoed_headers); i++)
		if (request_header_is(header, echoed_headers[i]))
			return true;
	return false;
}

static void add_header(struct rewrite *rewrite, struct evbuffer *out,
		       const struct request_header *header)
{
	add_text(rewrite, out, header->name);
	add_text(rewrite, out, ": ");
	if (!rewrite->swaps || is_echoed(header))
		add_text(rewrite, out, header->value);
	else if (!request_header_is(header, "authorization") ||
		 !add_basic(rewrite, out, header->value))
		add_swapped(rewrite, out, header->value, strlen(header->value));
	add_text(rewrite, out, "\r\n");
}

static void add_head(struct rewrite *rewrite, struct evbuffer *out, const struct request *request,
		     bool upgrades)
{
	rewrite->out_of_memory |= evbuffer_add_printf(out, "%s %.*s%s %s\r\n", request->method,
						      (int)request->path_length, request->path,
						      request->query, request->version) < 0;
	for (size_t i = 0; i < request->header_count; i++) {
		/* Only the first was judged. */
		if (request_header_is(&request->headers[i], "upgrade")) {
			if (!upgrades)
				continue;
			upgrades = false;
		}
		add_header(rewrite, out, &request->headers[i]);
	}
	add_text(rewrite, out, "\r\n");
}

int rewrite_head(const struct terms *terms, const struct request *request, bool upgrades,
		 struct evbuffer *out, uint64_t *used, struct error *err)
{
	/* The reply to TRACE is the request. */
	struct rewrite rewrite = { .terms = terms,
				   .swaps = terms->is_verified &&
					    strcasecmp(request->method, "TRACE") != 0 &&
					    strcasecmp(request->method, "TRACK") != 0 };
	CLEANUP(release) struct evbuffer *head = evbuffer_new();

	if (head)
		add_head(&rewrite, head, request, upgrades);
	if (rewrite.swapped > REWRITE_MAX_PLACEHOLDERS)
		return error_set(err, ERROR_FORBIDDEN,
				 "the HTTP request holds more than %d secrets' placeholders",
				 REWRITE_MAX_PLACEHOLDERS);
	if (!head || rewrite.out_of_memory || evbuffer_add_buffer(out, head) < 0)
		return error_set(err, ERROR_UNAVAILABLE, "the inspector is out of memory");
	*used |= rewrite.used;
	return 0;
}
