/* The settings file of srt, Anthropic's sandbox runtime, from its bytes. It does no I/O. */
#pragma once

#include "runtime/base/json.h"

/*
 * Returns a session's document with `network` and `host_view`. Its four lists of paths are all
 * there, as they were written: the caller expands them.
 * The caller also takes out `reasons`, which is deniedDomainReasons. An error starts with "NAME: ".
 */
json_t *srt_settings_read(const char *name, const char *bytes, size_t length, struct error *err);

/* The same for no file: reads open, no network and no writes. */
json_t *srt_settings_default(struct error *err);
