/* Replies in the forms that E2B's SDK reads. It picks its exceptions by their codes and words. */
#pragma once

#include "runtime/api/http.h"

/* For sandboxes as a whole; for /files and /health; for Connect calls, unary or streaming. */
http_error_writer e2b_write_control_error, e2b_write_file_error, e2b_write_rpc_error;

/* A unary call's error, under a Connect code that none of ours leads to. */
void e2b_reply_rpc_code(struct http_connection *http, int status, const char *code,
			const struct error *err);

void e2b_reply_nothing(struct http_connection *http);

/* One message of a stream, which it begins if need be. Consumes `message`; NULL cuts the stream. */
void e2b_stream_send(struct http_connection *http, json_t *message);

/* `err` is NULL for success. `code` is Connect's, or NULL for the one that fits `err`. */
void e2b_stream_end(struct http_connection *http, const char *code, const struct error *err);
