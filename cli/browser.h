/* Opening a page in the user's browser, without putting its address in any process's arguments. */
#pragma once

#include <stdbool.h>

#include "runtime/base/error.h"

/* Whether there is a desktop, or $BROWSER names a program. */
bool browser_is_available(void);

/*
 * Starts the browser on a file that only its user can read, which leads on to `url`. Under sudo
 * that is the user who ran sudo. `url` holds no quote. It does not wait.
 */
MUST_CHECK int browser_open(const char *url, struct error *err);

/* Removes that file. A signal that ends us does so too. */
void browser_forget(void);
