/* A manager on TCP: its address, how far the way there is trusted, and the token to show it. */
#pragma once

#include <stdbool.h>

#include "cli/client/tls.h"

/* Every string here is printable ASCII with no blank, so it is safe in a request's head. */
struct remote {
	bool is_https;
	char host[256];      /* a name, or an address with no brackets */
	char port[6];        /* decimal */
	char authority[272]; /* HOST[:PORT] as written */
	char prefix[256];    /* a path before every route, for a reverse proxy; or "" */
	char token[512];

	bool plain_http_permitted; /* beyond loopback */

	/* The caller sets these two: remote_dial(), and a library if it may be https. */
	int (*dial)(const struct remote *remote, struct error *err);
	const struct tls_library *tls;

	struct tls_trust *trust; /* for https */
};

/* No error of these two quotes its text: either may be a token, put in the wrong place. */
MUST_CHECK int remote_set_url(struct remote *remote, const char *url, struct error *err);
MUST_CHECK int remote_set_token(struct remote *remote, const char *token, struct error *err);

/* Sets the rest from SESSIONCTL_HOST and the variables that go with it. */
MUST_CHECK int remote_read_variables(struct remote *remote, struct error *err);
void remote_release(struct remote *remote);
