/* Answering a registry's challenge: with a password, or a token from the service that it names. */
#pragma once

#include "images/pull/fetch.h"

/*
 * Returns an Authorization line for the caller to free. `reply` is the registry's 401, the last
 * one that `client` had; it is overwritten with the token service's.
 */
char *login_answer(struct client *client, const struct endpoint *registry, struct reply *reply,
		   struct error *err);

/* Adds to a refusal what to do about it. Returns -1. */
int login_advise(const struct pull_request *request, struct error *err);
