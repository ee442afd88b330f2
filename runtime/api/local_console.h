/*
 * The console of `sessionctl console`: a front of its own on loopback, which lasts as long as the
 * request that opened it. It takes one code, once, and then the one token given for that code.
 * Neither is stored, or is valid anywhere else, so whoever gets the port next learns nothing of
 * use.
 */
#pragma once

#include "runtime/api/call.h"

/* Refuses that token each route which the page does not use. Any other caller passes. */
MUST_CHECK int local_console_authorize(const struct call *call, struct error *err);
