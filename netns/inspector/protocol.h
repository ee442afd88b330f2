/*
 * What the manager and a tenant's session-inspector say to each other. Each connection brings all
 * that is to be known about its session, so a new inspector needs no catching up.
 */
#pragma once

#include "netns/inspector/certificate.h"
#include "runtime/base/message.h"
#include "runtime/policy/request_rule.h"
#include "runtime/policy/secret_name.h"

#define INSPECTOR_PROTOCOL_VERSION 2

/* The inspector's descriptors. The second is a PEM file of the authorities that it trusts. */
#define INSPECTOR_CONTROL_FD 3
#define INSPECTOR_TRUST_FD 4

#define INSPECTOR_SESSION_SIZE 58
#define SECRET_MAX_VALUE 16384
#define SECRET_MAX_HOSTS 64

#define PLACEHOLDER_PREFIX "sessiond_secret_"
#define PLACEHOLDER_LENGTH (sizeof(PLACEHOLDER_PREFIX) - 1 + 32)

enum inspector_message_type {
	/* From the manager. */
	INSPECTOR_CONNECTION = 1, /* inspector_connection, with the client's and server's sockets */
	INSPECTOR_SECRET,         /* inspector_secret */

	/* From the inspector, each an inspector_report. */
	INSPECTOR_REFUSED,
	INSPECTOR_FAILED,
	INSPECTOR_USED, /* `text` is a secret's name */
};

struct inspector_origin {
	char session[INSPECTOR_SESSION_SIZE];
	char host[HOST_NAME_SIZE]; /* a name, or a dotted address */
	uint16_t port;
};

/* It is sent only up to the end of `terms`, with the terminator. */
struct inspector_connection {
	struct inspector_origin origin;
	struct authority_key key;

	/* JSON: {rules, secrets}. The first is null if anything may be sent. */
	char terms[REQUEST_RULES_MAX_HOST_BYTES + SECRETS_MAX_IN_SESSION * (SECRET_NAME_SIZE + 4)];
};

/* Replaces the secret of that name. One with no hosts has been removed. */
struct inspector_secret {
	char name[SECRET_NAME_SIZE];
	size_t host_count;
	struct host_pattern hosts[SECRET_MAX_HOSTS];
	char value[SECRET_MAX_VALUE + 1];
};

struct inspector_report {
	struct inspector_origin origin;
	char text[400];
};

union inspector_order {
	struct inspector_connection connection;
	struct inspector_secret secret;
};

/* For the inspector: whether it is a whole order, with terminated strings and a harmless value. */
bool inspector_order_is_sound(const struct message *message);

/* For the manager: whether it is a report. If so, its strings are now printable. */
bool inspector_report_distrust(struct message *message);

/* Whether the bytes can stand in a header without ending it. */
bool secret_value_is_one_line(const char *value, size_t length);

/* What stands for secret `name` in `session`. It tells nothing of the value. Returns `out`. */
char *secret_placeholder(char out[PLACEHOLDER_LENGTH + 1], const char *session, const char *name);
