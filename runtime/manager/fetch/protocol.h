/*
 * Between the manager and session-fetch, which makes one HTTP request from a session's network.
 * The request is a JSON object in a memory file; main.c has the keys. The answer is a struct
 * fetch_report and then the body, on a pipe.
 */
#pragma once

#include <stdint.h>

#define FETCH_PROTOCOL_VERSION 1

#define FETCH_REQUEST_FD 3
#define FETCH_SESSION_FD 4 /* a pidfd of the session's init */
#define FETCH_ANSWER_FD 5

#define FETCH_MAX_URL 8192

struct fetch_report {
	uint32_t version;
	uint32_t status;
	uint32_t truncated;
	char host[256]; /* of the last request, after any redirect */
	char url[FETCH_MAX_URL];
	char content_type[256];
	char failure[512]; /* empty if there is a response */
};
