/* The console's page, which is built into the front and needs no token. It holds no data. */
#pragma once

#include <stdbool.h>

#include "runtime/api/front/window.h"

/* Whether the request asks for one of its files, or for the way there. */
bool console_files_match(const struct http_head *head);

/* Writes the whole reply to a request that matches. `output` is empty. */
void console_files_reply(const struct http_head *head, bool closes, struct window *output);
