/* What a fuzz target needs to state its properties. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "runtime/base/error.h"
#include "runtime/base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerInitialize(int *argc, char ***argv); /* optional */

#define REQUIRE(condition) ((condition) ? (void)0 : broken(#condition, __LINE__))

static inline _Noreturn void broken(const char *condition, int line)
{
	fprintf(stderr, "line %d does not hold: %s\n", line, condition);
	abort();
}

static inline void require_printable(const char *text)
{
	REQUIRE(text_is_utf8(text, strlen(text)));
	for (; *text; text++)
		REQUIRE((unsigned char)*text >= ' ' && *text != 0x7f);
}

/* The error blames the input, and is safe to show. */
static inline void require_refusal(const struct error *err)
{
	REQUIRE(*err->message && error_http_status(err->code) < 500);
	require_printable(err->message);
	require_printable(err->remedy);
}
