/* A WWW-Authenticate header (RFC 9110, section 11.6.1), which may offer several schemes. */
#pragma once

/* From the least preferred. */
enum challenge_scheme {
	CHALLENGE_NONE,
	CHALLENGE_BASIC,
	CHALLENGE_BEARER,
};

struct challenge {
	enum challenge_scheme scheme;
	char realm[2048], service[512], scope[2048]; /* "" if absent */
};

/* Replaces `best`, which starts zeroed, if `header` has a better one. It stops at a fault. */
void challenge_parse(const char *header, struct challenge *best);
