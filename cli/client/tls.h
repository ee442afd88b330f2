/* What the client needs of a TLS library. It is a table, so that linking one is a choice. */
#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

struct tls_trust;
struct tls_link;

struct tls_library {
	/* The authorities in the PEM file `path` and no others; the system's if it is NULL. */
	struct tls_trust *(*load_trust)(const char *path, struct error *err);
	void (*free_trust)(struct tls_trust *trust);

	/* Returns once the peer has proved to be `host`. The non-blocking `fd` stays the caller's.
	 */
	struct tls_link *(*open)(struct tls_trust *trust, int fd, const char *host,
				 struct error *err);
	void (*close)(struct tls_link *link);

	/* As the transport's functions of these names. */
	ssize_t (*send)(struct tls_link *link, const void *data, size_t length);
	ssize_t (*receive)(struct tls_link *link, void *out, size_t size);
	int (*end_sending)(struct tls_link *link);
};
