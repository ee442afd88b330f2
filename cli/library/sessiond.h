/*
 * libsessiond: sessions for a program or its tests. Build with `pkg-config --cflags --libs
 * sessiond`.
 *
 * A call that fails returns -1 or NULL, and sessiond_error() says why. The library prints nothing
 * and installs no signal handler. A `struct sessiond` and its sessions are for one thread at a
 * time. It runs the sessionctl on PATH, or the one that $SESSIONCTL names, for work on the caller's
 * files.
 */
#ifndef SESSIOND_H
#define SESSIOND_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A list of words, for C: SESSIOND_WORDS("--image", "debian"). */
#define SESSIOND_WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct sessiond;
struct sessiond_session;

/* The library allocates it, and later releases may add members. */
struct sessiond_result {
	int exit_code;   /* 128+N for signal N; 124 timed out; 126 not executable; 127 not found */
	char *out, *err; /* each followed by a NUL */
	size_t out_length, err_length;
	int truncated; /* only the first 4 MiB of each are kept */
	int timed_out, oom_killed;
};

/* For sessiond_open(): start a manager even if one is running. */
#define SESSIOND_PRIVATE 1U

const char *sessiond_version(void);

/* Why this thread's last failed call failed, and what to do. */
const char *sessiond_error(void);

/* The API's code for that, such as "not_found". */
const char *sessiond_error_code(void);

/*
 * Opens a fixture, whose sessions end at sessiond_close() or with this process, however it ends.
 * The manager is the one that sessionctl would use; if none is named or running, a private one.
 */
struct sessiond *sessiond_open(unsigned flags);

/* Ends and frees the fixture and all its sessions, whatever it returns. NULL is harmless. */
int sessiond_close(struct sessiond *fixture);

/* Any JSON route of the API. `json` may be NULL. Returns the reply, for free(). */
char *sessiond_request(struct sessiond *fixture, const char *method, const char *path,
		       const char *json);

/* `options` are those of `sessionctl create`. Lists of words end with NULL. */
struct sessiond_session *sessiond_create(struct sessiond *fixture, const char *const options[]);

/* Ends and frees the session, whatever it returns. NULL is harmless. */
int sessiond_destroy(struct sessiond_session *session);

const char *sessiond_id(const struct sessiond_session *session);

/* A file or a folder, by the rules of `sessionctl cp`. */
int sessiond_copy_in(struct sessiond_session *session, const char *from, const char *to);
int sessiond_copy_out(struct sessiond_session *session, const char *from, const char *to);

/* Runs a command to its end, whatever its status. A timeout of 0 is none. */
struct sessiond_result *sessiond_exec(struct sessiond_session *session, const char *const argv[],
				      int timeout_ms);
void sessiond_result_free(struct sessiond_result *result);

/* Starts a server and waits until `port` accepts. If it fails first, the error quotes its output.
 */
int sessiond_serve(struct sessiond_session *session, const char *const argv[], int port,
		   int timeout_ms);

/* Returns a port on 127.0.0.1 that leads to the session's `port` for as long as the session lasts.
 */
int sessiond_forward(struct sessiond_session *session, int port);

/* Returns a socket that is connected to the session's `port`, for close(). */
int sessiond_connect(struct sessiond_session *session, int port);

/* Lets the session reach `host`, "NAME" or "NAME:PORT", which leads to `port` on our 127.0.0.1. */
int sessiond_mock(struct sessiond_session *session, const char *host, int port);

/* A line for each thing that the session has been refused, or "". For free(). */
char *sessiond_refusals(struct sessiond_session *session);

#ifdef __cplusplus
}
#endif

#endif
