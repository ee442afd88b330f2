/* The tools that read, write, list and edit: file operations whose data is held whole. */
#include <string.h>
#include <sys/param.h>

#include "runtime/manager/base64.h"
#include "runtime/manager/file_operation.h"
#include "runtime/manager/tool_state.h"

#define MAX_EDITED (2 * MIB)

struct work {
	struct tool_call *call;
	struct file_operation *operation;
	struct evbuffer *data; /* what has been read, or is yet to be written */
	uint64_t skipped;
	bool uploading;
	json_int_t replacements;
	struct wakeup editing;
};

static const char *whole(struct evbuffer *data)
{
	return evbuffer_get_length(data) ? (char *)evbuffer_pullup(data, -1) : "";
}

static void finish_read(const struct work *work, bool truncated)
{
	const char *data = whole(work->data);
	struct error err;
	json_t *result =
		data ? tool_describe_content(data, evbuffer_get_length(work->data), truncated, &err)
		     : json_built(NULL, &err);

	json_object_set_new(result, "next_offset",
			    truncated ? json_integer(work->skipped + json_whole(result, "bytes"))
				      : json_null());
	tool_call_finish(work->call, result, &err);
}

static void on_data(void *context, const char *data, size_t length)
{
	struct work *work = context;
	struct tool_call *call = work->call;
	size_t skip = MIN(length, call->arguments.offset - work->skipped);
	size_t taken = MIN(length - skip, call->arguments.limit - evbuffer_get_length(work->data));
	struct error err;

	if (call->finished)
		return;
	work->skipped += skip;
	if (evbuffer_add(work->data, data + skip, taken) < 0) {
		tool_call_finish(call, json_built(NULL, &err), &err);
	} else if (skip + taken < length && call->tool == &tool_read) {
		finish_read(work, true);
	} else if (skip + taken < length) {
		error_set(&err, ERROR_TOO_LARGE, "a file to edit has at most %ju MiB",
			  (uintmax_t)(MAX_EDITED / MIB));
		tool_call_finish(call, NULL, &err);
	}
}

static void on_writable(void *context)
{
	struct work *work = context;
	size_t length = MIN(evbuffer_get_length(work->data), file_operation_room(work->operation));
	const void *piece = length ? (char *)evbuffer_pullup(work->data, length) : "";
	struct error err;

	if (!work->uploading || work->call->finished)
		return;
	if (!piece) {
		tool_call_finish(work->call, json_built(NULL, &err), &err);
	} else if (length && file_operation_write(work->operation, piece, length, &err) < 0) {
		tool_call_finish(work->call, NULL, &err);
	} else if (evbuffer_drain(work->data, length) == 0 && !evbuffer_get_length(work->data)) {
		work->uploading = false;
		file_operation_end_input(work->operation);
	}
}

static void on_done(void *context, const json_t *answer, const struct error *failure)
{
	struct work *work = context;
	struct error err;

	if (work->call->finished)
		return;
	if (failure) {
		tool_call_finish(work->call, NULL, failure);
	} else if (answer) {
		json_t *result = json_built(json_deep_copy(answer), &err);

		if (work->replacements)
			json_object_set_new(result, "replacements",
					    json_integer(work->replacements));
		tool_call_finish(work->call, result, &err);
	} else if (work->call->tool == &tool_edit) {
		wakeup_soon(&work->editing);
	} else {
		finish_read(work, false);
	}
}

static int operate(struct work *work, enum file_verb verb, struct error *err)
{
	static const struct file_hooks hooks = { on_data, on_writable, on_done };
	const struct tool_call *call = work->call;
	struct file_request request = { .verb = verb,
					.paid = true,
					.path = call->arguments.path ?: ".",
					.mtime = -1,
					.page = { call->arguments.page, PAGE_MAX_LIMIT } };

	if (!*request.path)
		return error_set(err, ERROR_INVALID, "path: expected a path, not an empty string");
	file_operation_close(take_ptr(&work->operation));
	work->operation = file_operation_start(call->watch.session, &call->caller, &request, &hooks,
					       work, err);
	if (!work->operation)
		return -1;
	work->uploading = verb == FILE_WRITE;
	on_writable(work);
	return 0;
}

/* Appends the edited text to `out`. */
static int replace(struct work *work, struct evbuffer *out, struct error *err)
{
	const struct tool_arguments *arguments = &work->call->arguments;
	const char *old = json_string_value(arguments->old_text), *next = whole(work->data);
	size_t old_length = json_string_length(arguments->old_text);

	if (!next || !out)
		return error_sys(err, "cannot hold the file");

	const char *end = next + evbuffer_get_length(work->data);
	for (const char *at; (at = memmem(next, end - next, old, old_length));
	     next = at + old_length) {
		if (work->replacements++ && !arguments->replace_all) {
			error_set(err, ERROR_CONFLICT, "old_text is in the file more than once");
			return error_remedy(err,
					    "give more of its surroundings, or set replace_all");
		}
		if (evbuffer_add(out, next, at - next) < 0 ||
		    evbuffer_add(out, json_string_value(arguments->new_text),
				 json_string_length(arguments->new_text)) < 0)
			return error_sys(err, "cannot hold the file");
		if (evbuffer_get_length(out) + (end - at) - old_length > MAX_EDITED)
			return error_set(err, ERROR_TOO_LARGE,
					 "the edited file would be over %ju MiB",
					 (uintmax_t)(MAX_EDITED / MIB));
	}
	if (!work->replacements) {
		error_set(err, ERROR_CONFLICT, "old_text is not in the file");
		return error_remedy(err, "it must match exactly, spaces and line ends too");
	}
	return evbuffer_add(out, next, end - next) < 0 ? error_sys(err, "cannot hold the file") : 0;
}

static void edit(void *context)
{
	struct work *work = context;
	struct error err;

	if (work->call->finished)
		return;

	struct evbuffer *edited = evbuffer_new();
	int outcome = replace(work, edited, &err);
	evbuffer_free(work->data);
	work->data = edited;
	if (outcome < 0 || operate(work, FILE_WRITE, &err) < 0)
		tool_call_finish(work->call, NULL, &err);
}

static struct work *begin(struct tool_call *call, struct error *err)
{
	struct work *work = call->work = calloc(1, sizeof(*work));

	if (!work || !(work->data = evbuffer_new())) {
		error_sys(err, "cannot hold the call");
		return NULL;
	}
	work->call = call;
	wakeup_init(&work->editing, call->watch.session->manager->base, edit, work);
	return work;
}

static void stop(struct tool_call *call)
{
	AUTO_FREE struct work *work = take_ptr(&call->work);

	if (!work)
		return;
	wakeup_stop(&work->editing);
	file_operation_close(work->operation);
	if (work->data)
		evbuffer_free(work->data);
}

static int start_read(struct tool_call *call, struct error *err)
{
	struct work *work = begin(call, err);

	return work ? operate(work, FILE_READ, err) : -1;
}

static int start_list(struct tool_call *call, struct error *err)
{
	struct work *work = begin(call, err);

	return work ? operate(work, FILE_LIST, err) : -1;
}

static int start_edit(struct tool_call *call, struct error *err)
{
	if (json_string_length(call->arguments.old_text) == 0)
		return error_set(err, ERROR_INVALID, "old_text: expected the text to replace");
	call->arguments.limit = MAX_EDITED;
	return start_read(call, err);
}

static int start_write(struct tool_call *call, struct error *err)
{
	json_t *given = call->arguments.content;
	AUTO_JSON json_t *content =
		call->arguments.base64 ? base64_decode(given, err) : json_incref(given);

	if (!content)
		return error_prefix(err, "content");

	struct work *work = begin(call, err);
	if (!work)
		return -1;
	if (evbuffer_add(work->data, json_string_value(content), json_string_length(content)) < 0)
		return error_sys(err, "cannot hold the content");
	return operate(work, FILE_WRITE, err);
}

static const struct field read_fields[] = {
	{ "path", field_string, ARGUMENT(path) },
	{ "offset", field_count, ARGUMENT(offset) },
	{ "limit", tool_field_limit, ARGUMENT(limit) },
	{ 0 },
};

static const struct field write_fields[] = {
	{ "path", field_string, ARGUMENT(path) },
	{ "content", field_bytes, ARGUMENT(content) },
	{ "encoding", field_encoding, ARGUMENT(base64) },
	{ 0 },
};

static const struct field list_fields[] = {
	{ "path", field_string, ARGUMENT(path) },
	{ "page", field_string, ARGUMENT(page) },
	{ 0 },
};

static const struct field edit_fields[] = {
	{ "path", field_string, ARGUMENT(path) },
	{ "old_text", field_bytes, ARGUMENT(old_text) },
	{ "new_text", field_bytes, ARGUMENT(new_text) },
	{ "replace_all", field_bool, ARGUMENT(replace_all) },
	{ 0 },
};

const struct tool tool_read = {
	"read", read_fields, { "path" }, .start = start_read, .stop = stop
};
const struct tool tool_list = { "list", list_fields, .start = start_list, .stop = stop };
const struct tool tool_write = {
	"write", write_fields, { "path", "content" }, .start = start_write, .stop = stop
};
const struct tool tool_edit = {
	"edit", edit_fields, { "path", "old_text", "new_text" }, .start = start_edit, .stop = stop
};
