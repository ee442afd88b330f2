/*
 * Checks that what a client sends is addressed to the name that it looked up, so that a listed
 * name is no way to an unlisted one on the same server. It does no I/O and changes no byte.
 *
 * TLS: each ClientHello's server name must match. HTTP/1: every request on the connection must
 * name it, in Host and in any absolute target. Other protocols pass, except on ports 80 and 443.
 * docs/hosts.md has the details.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "runtime/policy/host_pattern.h"

/* The most bytes that a check holds back: a whole ClientHello or request head. */
#define NAME_CHECK_MAX_HELD (64 * 1024)

enum name_check_status {
	NAME_CHECK_MORE,    /* keep feeding */
	NAME_CHECK_DONE,    /* all that was fed, and all that follows, may pass unseen */
	NAME_CHECK_REFUSED, /* only the bytes cleared so far may pass */
};

enum name_check_protocol {
	NAME_CHECK_UNKNOWN,
	NAME_CHECK_TLS,
	NAME_CHECK_HTTP,
	NAME_CHECK_OTHER
};

struct name_check;

/* Starts OpenSSL. Optional: it is for a process that is about to give up system calls. */
MUST_CHECK int name_check_prepare(struct error *err);

/* `name` is normalized, and copied. */
struct name_check *name_check_new(const char *name, uint16_t port);
void name_check_free(struct name_check *check);

/* Feeds the client's next bytes, split anywhere. Each byte is fed once. */
enum name_check_status name_check_feed(struct name_check *check, const void *data, size_t length);

/*
 * The server decides whether an HTTP upgrade happens, and whether a second ClientHello is due.
 * While this is true its bytes must be fed too, before the client gets them; that may clear more,
 * or end the check. It is true from the moment a connection is known as TLS or HTTP until then.
 */
bool name_check_watches_server(const struct name_check *check);
enum name_check_status name_check_feed_server(struct name_check *check, const void *data,
					      size_t length);

/*
 * How many of the server's next bytes, such as a reply's body, it need not be fed. It must be told
 * how many it missed.
 */
uint64_t name_check_skippable(const struct name_check *check);
void name_check_skip_server(struct name_check *check, uint64_t length);

/* How many of the client's bytes, counted from the connection's start, may go to the server. */
uint64_t name_check_cleared(const struct name_check *check);

enum name_check_protocol name_check_protocol(const struct name_check *check);

/* After a refusal: why, for people, and the other name that the client gave ("" if none). */
const char *name_check_reason(const struct name_check *check);
const char *name_check_claimed_name(const struct name_check *check);
