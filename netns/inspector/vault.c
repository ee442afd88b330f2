#include "netns/inspector/vault.h"

#include <search.h>
#include <string.h>

static void *secrets; /* a tree of tsearch() */

_Static_assert(offsetof(struct inspector_secret, name) == 0, "a name can stand for its secret");

static int by_name(const void *a, const void *b)
{
	return strcmp(a, b);
}

static struct inspector_secret *find(const char *name)
{
	struct inspector_secret **node = tfind(name, &secrets, by_name);

	return node ? *node : NULL;
}

int vault_put(const struct inspector_secret *secret)
{
	struct inspector_secret *old = find(secret->name);

	if (old) {
		tdelete(old, &secrets, by_name);
		explicit_bzero(old, sizeof(*old));
		free(old);
	}
	if (secret->host_count == 0)
		return 0;

	struct inspector_secret *copy = malloc(sizeof(*copy));
	if (copy && tsearch(memcpy(copy, secret, sizeof(*copy)), &secrets, by_name))
		return 0;
	free(copy);
	return -1;
}

const char *vault_value(const char *name, const struct host_pattern *destination)
{
	const struct inspector_secret *secret = find(name);

	for (size_t i = 0; secret && i < secret->host_count; i++) {
		const struct host_pattern *host = &secret->hosts[i];

		if (host_extent_covers(host, destination) &&
		    (!host->port || host->port == destination->port))
			return secret->value;
	}
	return NULL;
}
