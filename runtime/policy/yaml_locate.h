/* Finding the line that a validator's error is about. */
#pragma once

#include <stddef.h>

/*
 * Follows the keys that `message` starts with ("network: allow: item 2: ...") through `text`, and
 * then one that it quotes (unknown key "alow"). Returns the last one's line, or 0 if there is none.
 */
size_t yaml_locate(const char *text, const char *message);
