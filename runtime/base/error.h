/*
 * What went wrong, why, and what to do. Library code fills a `struct error` and returns -1 (or
 * NULL); only the code that handles it prints it. It holds no pointer, so a child can send it to
 * its parent.
 */
#pragma once

#include <stdbool.h>

#include "runtime/base/cleanup.h"

enum error_code {
	ERROR_INTERNAL,
	ERROR_INVALID,
	ERROR_UNAUTHORIZED,
	ERROR_FORBIDDEN,
	ERROR_NOT_FOUND,
	ERROR_IMAGE_NOT_FOUND,
	ERROR_METHOD,
	ERROR_CONFLICT,
	ERROR_SESSION_ENDED,
	ERROR_TOO_LARGE,
	ERROR_UNSUPPORTED, /* this host cannot enforce what was asked for */
	ERROR_LIMIT,       /* a limit of the session is reached */
	ERROR_UNAVAILABLE, /* the node is full or stopping */
	ERROR_NO_SPACE,
	ERROR_QUOTA, /* of the tenant */
	ERROR_BUDGET,
	ERROR_NODE_UNAVAILABLE, /* the request is for another node */
	ERROR_UPGRADE,          /* a proxy has removed the request's Upgrade */
	ERROR_CODE_COUNT,
};

struct error {
	enum error_code code;
	int errnum;
	char message[512];
	char remedy[256];
};

/* These five return -1, so that a failure is one return statement. */
int error_set(struct error *err, enum error_code code, const char *format, ...) PRINTF(3, 4);

/* Appends the text of errno, and derives the code from it. */
int error_sys(struct error *err, const char *format, ...) PRINTF(2, 3);

/* The same for a process that could not be made, where errno's own text would explain nothing. */
int error_fork(struct error *err, const char *what);

/* Adds the remedy to an error that is already set. A shortage has its own, and keeps it. */
int error_remedy(struct error *err, const char *format, ...) PRINTF(2, 3);

/* Puts "CONTEXT: " before the message. */
int error_prefix(struct error *err, const char *format, ...) PRINTF(2, 3);

/* Whether `errnum` says that descriptors or memory ran out, so that a later try may work. */
bool error_is_shortage(int errnum);

/* Makes an error that another process sent safe to use: a known code and printable text. */
void error_distrust(struct error *err);

const char *error_code_name(enum error_code code);
enum error_code error_code_from_name(const char *name);
int error_http_status(enum error_code code);
