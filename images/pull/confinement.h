/* What session-pull gives up before it reads a byte from the network. */
#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

#define CONFINED_AUTHORITIES "/etc/authorities.pem"

/* `authorities` is PEM text, which becomes the file above. */
MUST_CHECK int confinement_enter(uid_t id, const char *authorities, struct error *err);
