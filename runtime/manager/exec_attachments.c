#include "runtime/manager/exec_attachments.h"

#include <event2/buffer.h>

#include "runtime/manager/exec_inbox.h"

/* Older chunks go while at least this much of a background command's output remains. */
#define RECENT_SIZE ((size_t)64 * 1024)

/* A background command waits this long for a client that has stopped reading. */
#define STALL_S 30

/* In `recent`, before each chunk. */
struct chunk {
	uint32_t stream : 2;
	uint32_t length : 30;
};

static void remember(struct exec *exec, int stream, const char *data, size_t length)
{
	struct chunk chunk = { stream, length };

	if (!exec->recent)
		exec->recent = evbuffer_new();
	if (!exec->recent || evbuffer_expand(exec->recent, sizeof(chunk) + length) < 0)
		return;
	evbuffer_add(exec->recent, &chunk, sizeof(chunk));
	evbuffer_add(exec->recent, data, length);
	while (evbuffer_copyout(exec->recent, &chunk, sizeof(chunk)) == sizeof(chunk) &&
	       evbuffer_get_length(exec->recent) - sizeof(chunk) - chunk.length >= RECENT_SIZE)
		evbuffer_drain(exec->recent, sizeof(chunk) + chunk.length);
}

static void replay(const struct exec *exec, const struct exec_attachment *attachment)
{
	const char *all = exec->recent ? (char *)evbuffer_pullup(exec->recent, -1) : NULL;
	struct chunk chunk;

	for (size_t at = 0; all && at < evbuffer_get_length(exec->recent); at += chunk.length) {
		memcpy(&chunk, all + at, sizeof(chunk));
		at += sizeof(chunk);
		attachment->hooks->on_output(attachment->context, chunk.stream, all + at,
					     chunk.length);
	}
}

static void catch_up(const struct exec *exec, struct exec_attachment *attachment)
{
	attachment->caught_up = true;
	if (exec->phase != PHASE_STARTING && !exec->evidence.failure &&
	    attachment->hooks->on_started)
		attachment->hooks->on_started(attachment->context);
	if (attachment->hooks->on_output)
		replay(exec, attachment);
}

static void unlink_attachment(struct exec_attachment *attachment)
{
	wakeup_stop(&attachment->catching_up);
	wakeup_stop(&attachment->stalled);
	LIST_REMOVE(attachment, entry);
	attachment->exec = NULL;
}

static void deliver_outcome(const struct exec *exec, struct exec_attachment *attachment)
{
	struct error err;

	if (!attachment->caught_up)
		catch_up(exec, attachment);
	unlink_attachment(attachment);
	if (exec->evidence.failure_status == EXEC_STATUS_OUR_FAILURE && exec->evidence.failure)
		attachment->hooks->on_done(attachment->context, NULL, exec->evidence.failure);
	else
		attachment->hooks->on_done(attachment->context, json_built(exec->result, &err),
					   exec->result ? NULL : &err);
}

static void on_attached(void *context)
{
	struct exec_attachment *attachment = context;

	if (attachment->exec->phase == PHASE_DONE)
		deliver_outcome(attachment->exec, attachment);
	else
		catch_up(attachment->exec, attachment);
}

void exec_attachments_add(struct exec *exec, struct exec_attachment *attachment)
{
	attachment->exec = exec;
	attachment->caught_up = true;
	LIST_INSERT_HEAD(&exec->attachments, attachment, entry);
}

int exec_attach(struct exec *exec, struct exec_attachment *attachment, struct error *err)
{
	if (!exec->background) {
		error_set(err, ERROR_CONFLICT, "command %s belongs to the client that started it",
			  exec->id);
		return error_remedy(err, "start it in the background, to attach to it later");
	}
	exec_attachments_add(exec, attachment);
	attachment->caught_up = false;
	wakeup_init(&attachment->catching_up, exec->session->manager->base, on_attached,
		    attachment);
	wakeup_soon(&attachment->catching_up);
	return 0;
}

void exec_detach(struct exec_attachment *attachment)
{
	struct exec *exec = attachment->exec;

	if (!exec)
		return;
	unlink_attachment(attachment);
	if (!exec->background)
		exec_kill(exec);
	exec_inbox_update(exec);
}

static void on_stalled(void *context)
{
	struct exec_attachment *attachment = context;
	struct error err;

	error_set(&err, ERROR_LIMIT,
		  "the command's output went unread for %d s, so it goes on alone", STALL_S);
	error_remedy(&err, "attach again");
	exec_detach(attachment);
	attachment->hooks->on_done(attachment->context, NULL, &err);
}

void exec_hold_output(struct exec_attachment *attachment, bool hold)
{
	struct exec *exec = attachment->exec;

	if (!exec || attachment->holding == hold)
		return;
	attachment->holding = hold;
	wakeup_stop(&attachment->stalled);
	if (hold && exec->background) {
		wakeup_init(&attachment->stalled, exec->session->manager->base, on_stalled,
			    attachment);
		wakeup_after(&attachment->stalled, (int64_t)STALL_S * 1000);
	}
	exec_inbox_update(exec);
}

bool exec_attachments_hold(const struct exec *exec)
{
	const struct exec_attachment *attachment;

	LIST_FOREACH(attachment, &exec->attachments, entry)
		if (attachment->holding)
			return true;
	return false;
}

bool exec_attachments_want_output(const struct exec *exec)
{
	const struct exec_attachment *attachment;

	LIST_FOREACH(attachment, &exec->attachments, entry)
		if (attachment->hooks->on_output)
			return true;
	return false;
}

void exec_attachments_started(struct exec *exec)
{
	const struct exec_attachment *attachment;

	LIST_FOREACH(attachment, &exec->attachments, entry)
		if (attachment->caught_up && attachment->hooks->on_started)
			attachment->hooks->on_started(attachment->context);
}

void exec_attachments_output(struct exec *exec, int stream, const char *data, size_t length)
{
	const struct exec_attachment *attachment;

	if (exec->background)
		remember(exec, stream, data, length);
	LIST_FOREACH(attachment, &exec->attachments, entry)
		if (attachment->caught_up && attachment->hooks->on_output)
			attachment->hooks->on_output(attachment->context, stream, data, length);
}

void exec_attachments_consumed(struct exec *exec, size_t length)
{
	const struct exec_attachment *attachment;

	LIST_FOREACH(attachment, &exec->attachments, entry)
		if (attachment->caught_up && attachment->hooks->on_consumed)
			attachment->hooks->on_consumed(attachment->context, length);
}

void exec_attachments_finish(struct exec *exec)
{
	while (!LIST_EMPTY(&exec->attachments))
		deliver_outcome(exec, LIST_FIRST(&exec->attachments));
}
