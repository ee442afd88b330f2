#include "images/pull/control.h"

#include "runtime/base/clock.h"
#include "runtime/base/message.h"

#define PROGRESS_INTERVAL_MS 200

static void tell(enum pull_message type, const void *payload, size_t length)
{
	struct message message = { .version = PULL_PROTOCOL_VERSION,
				   .type = type,
				   .payload = (void *)payload,
				   .length = length };

	if (message_send(PULL_CONTROL_FD, &message, 0) < 0)
		_exit(EXIT_FAILURE);
}

uint32_t control_propose(const struct pull_plan *plan)
{
	uint32_t held = 0;
	struct message answer = { .payload = &held, .length = sizeof(held) };

	tell(PULL_PLAN, plan, sizeof(*plan));
	if (message_receive(PULL_CONTROL_FD, &answer, 0) <= 0 || answer.type != PULL_PROCEED)
		_exit(EXIT_FAILURE);
	return held;
}

void control_report_progress(const struct pull_progress *progress, bool is_milestone)
{
	static int64_t last_ms;
	int64_t now = clock_monotonic_ms();

	if (!is_milestone && now - last_ms < PROGRESS_INTERVAL_MS)
		return;
	last_ms = now;
	tell(PULL_PROGRESS, progress, sizeof(*progress));
}

void control_report_retry(const struct error *cause, uint32_t wait_ms)
{
	struct pull_retry retry = { *cause, wait_ms };

	tell(PULL_RETRY, &retry, sizeof(retry));
}

void control_report_end(const struct error *failure)
{
	tell(failure ? PULL_FAILED : PULL_DONE, failure, failure ? sizeof(*failure) : 0);
}
