#include "runtime/manager/build_report.h"

#include <stdint.h>
#include <string.h>

#include "runtime/base/text.h"

/* Leaves the text as it is unless all of `item` fits. */
static void append(char *text, size_t size, const char *separator, const char *item)
{
	size_t length = strlen(text);

	if (length + strlen(separator) + strlen(item) < size)
		snprintf(text + length, size - length, "%s%s", length ? separator : "", item);
}

void build_report_step(struct build_report *report, const json_t *argv, size_t count)
{
	size_t words = json_array_size(argv), length = 0;
	bool is_script = strcmp(json_string_value(json_array_get(argv, 0)), "/bin/sh") == 0;
	char line[2 * BUILD_COMMAND_SIZE] = "";

	for (size_t i = is_script ? words - 1 : 0; i < words && length < sizeof(line); i++)
		length += snprintf(line + length, sizeof(line) - length, "%s%s", length ? " " : "",
				   json_string_value(json_array_get(argv, i)));
	text_escape(report->command, sizeof(report->command), line, strlen(line));
	report->number++;
	report->count = count;
	memset(report->lines, 0, sizeof(report->lines));
}

void build_report_output(struct build_report *report, int stream, const char *data, size_t length)
{
	struct last_line *line = &report->lines[stream - 1];

	for (size_t i = 0; i < length; i++) {
		if (data[i] == '\n' || data[i] == '\r') {
			line->ended = true;
			continue;
		}
		if (line->ended)
			line->length = 0;
		line->ended = false;
		if (line->length < sizeof(line->text))
			line->text[line->length++] = data[i];
	}
}

static void note_refusals(struct build_report *report, const json_t *refused)
{
	char host[sizeof(report->refused)];

	for (size_t i = 0; i < json_array_size(refused); i++) {
		const json_t *refusal = json_array_get(refused, i);
		int64_t port = json_whole(refusal, "port");

		snprintf(host, sizeof(host), "%s:%jd", json_text(refusal, "host", ""),
			 (intmax_t)port);
		if (!port)
			text_copy(host, sizeof(host), json_text(refusal, "host", ""));
		if (!strstr(report->refused, host))
			append(report->refused, sizeof(report->refused), ", ", host);
	}
}

int build_report_result(struct build_report *report, const json_t *result, struct error *err)
{
	const json_t *notice = json_array_get(json_object_get(result, "notices"), 0);
	const struct last_line *line = &report->lines[report->lines[1].length > 0];
	char command[100], said[sizeof(line->text)];

	note_refusals(report, json_object_get(result, "refused"));
	if (json_whole(result, "exit_code") == 0)
		return 0;
	text_escape(command, sizeof(command), report->command, strlen(report->command));
	text_escape(said, sizeof(said), line->text, line->length);
	error_set(err, ERROR_INVALID, "step %zu of %zu (%s) exited with %jd%s%s%s%s%s%s",
		  report->number, report->count, command, (intmax_t)json_whole(result, "exit_code"),
		  *report->refused ? "; refused: " : "", report->refused, notice ? "; " : "",
		  json_text(notice, "message", ""), *said ? "; it said: " : "", said);
	if (*report->refused)
		return error_remedy(err, "if it needs those hosts, list them in build.allow");
	if (notice && strcmp(json_text(notice, "cause", ""), "start") != 0)
		return error_remedy(err, "build.limits and build.scratch can give it more");
	return error_remedy(err, "`sessionctl image build` shows a build's whole output");
}
