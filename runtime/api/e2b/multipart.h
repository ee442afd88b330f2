/* Reads the files of a multipart/form-data body as it arrives. It keeps none of it, and does no
 * I/O. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "runtime/base/error.h"

#define MULTIPART_MAX_BOUNDARY 70

/* Given this many bytes, it always makes progress. It bounds a part's headers too. */
#define MULTIPART_MAX_HEAD ((size_t)16 * 1024)

enum multipart_item {
	MULTIPART_MORE,     /* it needs more bytes */
	MULTIPART_FILE,     /* a file begins, and `name` is set */
	MULTIPART_DATA,     /* the bytes are the file's; the caller may take fewer */
	MULTIPART_FILE_END, /* the file is whole */
	MULTIPART_FILLER,   /* the bytes mean nothing */
};

struct multipart {
	enum {
		MULTIPART_AT_START,
		MULTIPART_IN_HEAD,
		MULTIPART_IN_FILE,
		MULTIPART_AT_END,
	} place;
	char delimiter[sizeof("\r\n--") + MULTIPART_MAX_BOUNDARY];
	char name[PATH_MAX]; /* may be empty, and may not be UTF-8 */
};

MUST_CHECK int multipart_begin(struct multipart *form, const char *content_type, struct error *err);

/* Returns the item that `data` starts with. The caller drops its `*size` bytes, and asks again. */
MUST_CHECK int multipart_next(struct multipart *form, const char *data, size_t length, size_t *size,
			      struct error *err);
