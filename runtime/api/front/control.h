/* The front's end of its socket to the manager: questions wait their turn, and are answered in it.
 */
#pragma once

#include <openssl/types.h>
#include <sys/queue.h>

#include "runtime/api/front_protocol.h"
#include "runtime/manager/wakeup.h"

/* It lives inside whoever asks. */
struct inquiry {
	TAILQ_ENTRY(inquiry) entry;
	enum {
		INQUIRY_NONE,
		INQUIRY_QUEUED,
		INQUIRY_SENT,
	} state;
	enum front_message_type type;
	struct front_question question;

	/* `refusal` is NULL for a yes. It takes `fd`, which is -1 unless a request was admitted. */
	void (*on_answer)(void *context, int fd, const struct error *refusal);
	void *context;
};

struct control {
	struct front_settings settings;
	SSL_CTX *tls; /* NULL for plain TCP */

	/* The manager has gone, or makes no sense. */
	void (*on_end)(void *context);
	void *context;

	struct wakeup readable;
	TAILQ_HEAD(, inquiry) queue;
	struct inquiry *sent[FRONT_MAX_QUESTIONS]; /* by serial; NULL once withdrawn */
	uint64_t sent_count, answered_count;
};

/* Waits for the settings and the certificate. `control` is zeroed but for on_end and context. */
MUST_CHECK int control_open(struct control *control, struct event_base *base, struct error *err);
MUST_CHECK int control_report_ready(struct error *err);

void control_ask(struct control *control, struct inquiry *inquiry);

/* Harmless on one that was not asked, or has been answered. */
void control_withdraw(struct control *control, struct inquiry *inquiry);
