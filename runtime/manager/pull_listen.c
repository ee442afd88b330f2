/* What session-pull says. A registry may have taken it over, so each message is checked. */
#include "runtime/manager/pull_state.h"

#include <sys/param.h>
#include <sys/socket.h>

#include "images/digest.h"
#include "images/pull/protocol.h"
#include "runtime/base/message.h"
#include "runtime/manager/image_catalog.h"

union payload {
	struct pull_plan plan;
	struct pull_progress progress;
	struct pull_retry retry;
	struct error error;
};

static int out_of_turn(struct error *err)
{
	error_set(err, ERROR_INTERNAL, "session-pull sent a message that makes no sense");
	return error_remedy(err, "if it has been upgraded, restart the manager");
}

static void announce(const struct pull *pull, json_t *line)
{
	if (line)
		pull->hooks.on_news(pull->hooks.context, line);
	json_decref(line);
}

static bool is_digest(const char text[IMAGE_DIGEST_SIZE])
{
	return memchr(text, '\0', IMAGE_DIGEST_SIZE) && digest_digits(text);
}

static bool is_sound(const struct pull_plan *plan)
{
	if (!is_digest(plan->digest) || plan->layer_count > PULL_MAX_LAYERS)
		return false;
	for (uint32_t i = 0; i < plan->layer_count; i++)
		if (!is_digest(plan->layers[i].diff_id) || plan->layers[i].size > PULL_MAX_BYTES)
			return false;
	return true;
}

static int count_held(const struct pull *pull, const struct pull_plan *plan, struct error *err)
{
	AUTO_JSON json_t *ids = json_array();

	for (uint32_t i = 0; i < plan->layer_count; i++)
		if (json_array_append_new(ids, json_string(plan->layers[i].diff_id)) < 0)
			return error_sys(err, "cannot hold the list of layers");
	return (int)image_catalog_count_held(pull->tenant->manager, &pull->caller, ids);
}

/* Compressed, so the import may still find that it is too much. */
static int check_size(const struct pull *pull, struct error *err)
{
	char size[UNITS_TEXT_SIZE], most[UNITS_TEXT_SIZE];

	if (pull->total_bytes > PULL_MAX_BYTES)
		return error_set(err, ERROR_TOO_LARGE, "its layers have %s, over the limit of %s",
				 units_format_size(size, pull->total_bytes),
				 units_format_size(most, PULL_MAX_BYTES));

	int64_t stored = tenant_image_bytes(pull->tenant->manager, pull->caller.tenant, err);
	struct amounts used = { .of[RESOURCE_IMAGE_BYTES] = stored + pull->total_bytes };
	return stored < 0 ? -1 : tenant_check_quotas(pull->tenant, &used, err);
}

static int on_plan(struct pull *pull, union payload *payload, struct error *err)
{
	const struct pull_plan *plan = &payload->plan;

	if (*pull->digest || !is_sound(plan))
		return out_of_turn(err);
	memcpy(pull->digest, plan->digest, sizeof(pull->digest));

	int held = count_held(pull, plan, err);
	if (held < 0)
		return -1;
	for (uint32_t i = 0; i < plan->layer_count; i++)
		pull->total_bytes += pull_plan_fetches(plan, held, i) ? plan->layers[i].size : 0;
	if (check_size(pull, err) < 0)
		return -1;

	struct message answer = { .version = PULL_PROTOCOL_VERSION,
				  .type = PULL_PROCEED,
				  .payload = &(uint32_t){ held },
				  .length = sizeof(uint32_t) };
	if (message_send(pull->process.control_fd, &answer, MSG_DONTWAIT) < 0)
		return error_sys(err, "cannot answer session-pull");
	announce(pull,
		 json_pack("{ss ss ss si si sI}", "type", "resolved", "reference", pull->reference,
			   "digest", pull->digest, "layers", (int)plan->layer_count, "held", held,
			   "bytes", (json_int_t)pull->total_bytes));
	return 0;
}

static int on_progress(struct pull *pull, union payload *payload, struct error *err)
{
	announce(pull, json_pack("{ss si sI sI}", "type", "progress", "layer",
				 (int)MIN(payload->progress.layer, PULL_MAX_LAYERS), "bytes",
				 (json_int_t)MIN(payload->progress.bytes, pull->total_bytes),
				 "total", (json_int_t)pull->total_bytes));
	return 0;
}

static int on_retry(struct pull *pull, union payload *payload, struct error *err)
{
	error_distrust(&payload->retry.cause);
	announce(pull,
		 json_pack("{ss ss sI}", "type", "retry", "reason", payload->retry.cause.message,
			   "wait_ms", (json_int_t)payload->retry.wait_ms));
	return 0;
}

static int on_done(struct pull *pull, union payload *payload, struct error *err)
{
	pull->is_verified = *pull->digest;
	return pull->is_verified ? 0 : out_of_turn(err);
}

static int on_failed(struct pull *pull, union payload *payload, struct error *err)
{
	*err = payload->error;
	error_distrust(err);
	return -1;
}

static const struct {
	size_t length;
	int (*handle)(struct pull *pull, union payload *payload, struct error *err);
} handlers[] = {
	[PULL_PLAN] = { sizeof(struct pull_plan), on_plan },
	[PULL_PROGRESS] = { sizeof(struct pull_progress), on_progress },
	[PULL_RETRY] = { sizeof(struct pull_retry), on_retry },
	[PULL_DONE] = { 0, on_done },
	[PULL_FAILED] = { sizeof(struct error), on_failed },
};

int pull_listen(struct pull *pull, struct error *err)
{
	union payload payload;
	struct message message = { .payload = &payload, .length = sizeof(payload) };
	int received = message_receive(pull->process.control_fd, &message, MSG_DONTWAIT);

	if (received < 0 && errno == EAGAIN)
		return 0;
	if (received <= 0)
		return pull_process_explain(&pull->process, err);
	if (message.version != PULL_PROTOCOL_VERSION || message.type >= COUNT_OF(handlers) ||
	    !handlers[message.type].handle || message.length != handlers[message.type].length)
		return out_of_turn(err);
	return handlers[message.type].handle(pull, &payload, err);
}
