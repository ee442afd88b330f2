/* The system and processor that an image is for, written as "linux/arm/v7". */
#pragma once

#include <stdbool.h>

#include "runtime/base/error.h"

#define PLATFORM_SIZE 64

/* In lower case, under the names that OCI uses. A processor's default variant is "". */
struct platform {
	char os[20], architecture[20], variant[20];
};

enum platform_fit {
	PLATFORM_UNFIT,
	PLATFORM_OTHER_VARIANT, /* and none was asked for */
	PLATFORM_EXACT,
};

struct platform platform_of_host(void);

/* Accepts "arm64", "linux/aarch64" or "Linux/ARM/v7". */
MUST_CHECK int platform_parse(const char *text, struct platform *out, struct error *err);

/* From untrusted parts. One that is not a short word becomes "unknown". */
struct platform platform_make(const char *os, const char *architecture, const char *variant);

/* A part that `offered` leaves empty fits anything. */
enum platform_fit platform_fit(const struct platform *wanted, const struct platform *offered);

/* Returns `out`. */
char *platform_format(char out[PLATFORM_SIZE], const struct platform *platform);
