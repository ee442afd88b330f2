#include "netns/inspector/protocol.h"

#include <openssl/sha.h>
#include <string.h>

#include "runtime/base/text.h"

#define IS_TERMINATED(array) (memchr(array, '\0', sizeof(array)) != NULL)

bool secret_value_is_one_line(const char *value, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if ((unsigned char)value[i] < ' ' || value[i] == 0x7f)
			return false;
	return true;
}

static bool is_sound_origin(const struct inspector_origin *origin)
{
	return IS_TERMINATED(origin->session) && IS_TERMINATED(origin->host);
}

static bool is_sound_secret(const struct inspector_secret *secret)
{
	if (!IS_TERMINATED(secret->name) || !IS_TERMINATED(secret->value) ||
	    secret->host_count > SECRET_MAX_HOSTS)
		return false;
	for (size_t i = 0; i < secret->host_count; i++)
		if (!IS_TERMINATED(secret->hosts[i].name) || secret->hosts[i].prefix_length > 32)
			return false;
	return secret_value_is_one_line(secret->value, strlen(secret->value));
}

bool inspector_order_is_sound(const struct message *message)
{
	const union inspector_order *order = message->payload;

	if (message->version != INSPECTOR_PROTOCOL_VERSION)
		return false;
	if (message->type == INSPECTOR_SECRET)
		return message->length == sizeof(order->secret) && is_sound_secret(&order->secret);
	return message->type == INSPECTOR_CONNECTION &&
	       message->length > offsetof(struct inspector_connection, terms) &&
	       message->length <= sizeof(order->connection) &&
	       ((const char *)order)[message->length - 1] == '\0' &&
	       is_sound_origin(&order->connection.origin);
}

bool inspector_report_distrust(struct message *message)
{
	struct inspector_report *report = message->payload;

	if (message->version != INSPECTOR_PROTOCOL_VERSION || message->type < INSPECTOR_REFUSED ||
	    message->type > INSPECTOR_USED || message->length != sizeof(*report) ||
	    !is_sound_origin(&report->origin) || !IS_TERMINATED(report->text))
		return false;

	const struct inspector_report raw = *report;
	text_escape(report->origin.host, sizeof(raw.origin.host), raw.origin.host,
		    strlen(raw.origin.host));
	text_escape(report->text, sizeof(raw.text), raw.text, strlen(raw.text));
	return true;
}

char *secret_placeholder(char out[PLACEHOLDER_LENGTH + 1], const char *session, const char *name)
{
	const size_t prefix = strlen(PLACEHOLDER_PREFIX);
	char both[INSPECTOR_SESSION_SIZE + SECRET_NAME_SIZE];
	unsigned char digest[SHA256_DIGEST_LENGTH] = { 0 };

	snprintf(both, sizeof(both), "%s %s", session, name);
	SHA256((unsigned char *)both, strlen(both), digest);
	memcpy(out, PLACEHOLDER_PREFIX, prefix + 1);
	text_hex(out + prefix, digest, (PLACEHOLDER_LENGTH - prefix) / 2);
	return out;
}
