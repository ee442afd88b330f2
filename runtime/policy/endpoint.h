/* What a list says of a TCP port of `host`, which is a normalized name or an IPv4 address. */
#pragma once

#include "runtime/policy/allowlist.h"

/* It takes an address not to be the host's own. */
enum verdict endpoint_verdict(const struct allowlist *list, const char *host, uint16_t port);

/* Whether a person may be asked: it is only unlisted, is no special address, and is in the ceiling.
 */
bool endpoint_may_ask(const struct allowlist *list, const char *host, uint16_t port);

bool endpoint_is_inspected(const struct allowlist *list, const char *host, uint16_t port);
