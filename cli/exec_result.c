#include "cli/exec_result.h"

#include "cli/print.h"

static void note_hosts(json_t *notes, const json_t *hosts, const char *verb)
{
	json_t *entry;
	size_t i;

	json_array_foreach(hosts, i, entry) {
		char port[24] = "";
		char note[1024];

		if (json_whole(entry, "port") > 0)
			snprintf(port, sizeof(port), ":%lld", (long long)json_whole(entry, "port"));
		snprintf(note, sizeof(note), "%s %s%s: %s", verb, json_text(entry, "host", "?"),
			 port, json_text(entry, "reason", "no reason given"));
		json_object_set_new_nocheck(notes, note, json_null());
	}
}

void exec_result_print_notes(const json_t *result, bool mid_line)
{
	AUTO_JSON json_t *notes = json_object(); /* its keys: an ordered set */
	const char *note;
	json_t *value;
	size_t i;

	note_hosts(notes, json_object_get(result, "refused"), "refused");
	note_hosts(notes, json_object_get(result, "failed"), "could not reach");
	json_array_foreach(json_object_get(result, "notices"), i, value)
		json_object_set_new(notes, json_text(value, "message", NULL), json_null());

	if (mid_line && json_object_size(notes) > 0)
		fputc('\n', stderr);
	json_object_foreach(notes, note, value)
		print_note("%s", note);
}

int exec_result_status(const json_t *result, struct error *err)
{
	json_t *code = json_object_get(result, "exit_code");
	json_int_t status = json_is_integer(code) ? json_integer_value(code) : -1;

	if (status < 0 || status > 255)
		return error_set(err, ERROR_INTERNAL, "the manager sent no exit status");
	return status;
}

int exec_result_follow(struct exec_stream *stream, const struct attach_settings *settings,
		       struct error *err)
{
	struct attach_outcome outcome = { 0 };
	int failed = attach_run(stream, settings, &outcome, err);
	AUTO_JSON json_t *result = outcome.result;

	if (settings->reword)
		settings->reword(result, settings->context);
	if (!settings->quiet)
		exec_result_print_notes(result, outcome.mid_line);
	if (failed)
		return -1;
	return outcome.left ? 0 : exec_result_status(result, err);
}
