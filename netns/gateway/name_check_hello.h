/* The server name in a ClientHello, as OpenSSL reads it. */
#pragma once

#include "netns/gateway/name_check_verdict.h"

#define HELLO_MALFORMED "the TLS ClientHello is malformed"

/* `records` hold one whole ClientHello. Returns whether it may pass, and refuses if not. */
bool hello_check(struct name_verdict *verdict, const void *records, size_t length);
