/*
 * The requests and replies of one connection. It does no I/O, and decides which of a peer's bytes
 * the manager may see: those of one request, unchanged, once that request has been admitted.
 */
#pragma once

#include "runtime/api/front/reply_watch.h"
#include "runtime/api/front/window.h"
#include "runtime/api/front_protocol.h"

enum phase {
	PHASE_HEAD,
	PHASE_ASKING, /* the manager is to be asked `question` */
	PHASE_RELAYING,
	PHASE_UPGRADED,
	PHASE_ANSWERED, /* the reply is whole; the next request follows once it is sent */
	PHASE_CLOSING,  /* nothing follows what is left of the output */
};

struct conversation {
	bool is_local; /* it takes only requests that name a loopback host; outlasts a start */
	enum phase phase;
	struct http_parser request;
	struct reply_watch reply;
	size_t parsed; /* bytes at the start of the input that belong to this request */
	enum front_message_type question;
	uint8_t digest[FRONT_DIGEST_SIZE];
	struct window input, output;
};

/* Leaves the windows' bytes untouched, so that an idle connection's pages are never used. */
void conversation_start(struct conversation *talk);
void conversation_release(struct conversation *talk);

/* The peer's next `length` bytes have been put at the input's tail. */
void conversation_received(struct conversation *talk, size_t length);

/* The manager said yes. */
void conversation_approve(struct conversation *talk);

/* Closes, replying with `err` unless part of another reply has passed. */
void conversation_refuse(struct conversation *talk, const struct error *err);

/* How many bytes at the start of the input may go to the manager now. */
size_t conversation_forwardable(const struct conversation *talk);
void conversation_forwarded(struct conversation *talk, size_t length);

/* The manager's next `length` bytes have been put at the output's tail. */
void conversation_replied(struct conversation *talk, size_t length);

/* From PHASE_ANSWERED, with the output sent. */
void conversation_next(struct conversation *talk);

static inline bool conversation_is_with_manager(const struct conversation *talk)
{
	return talk->phase == PHASE_RELAYING || talk->phase == PHASE_UPGRADED;
}
