/* How well the `platform` of an index's entry fits OS/ARCHITECTURE[/VARIANT]. */
#pragma once

#include "runtime/base/json.h"

#define PLATFORM_FIT_TEXT_SIZE 64

const char *platform_fit_host(void);

/* 0 if it does not, and more the better it does. An entry with no platform is the last resort. */
int platform_fit(const json_t *platform, const char *wanted);

/* "" for NULL. */
void platform_fit_format(char out[PLATFORM_FIT_TEXT_SIZE], const json_t *platform);
