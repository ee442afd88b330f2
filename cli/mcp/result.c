#include "cli/mcp/result.h"

#include <limits.h>
#include <stdint.h>
#include <string.h>

#include "runtime/base/text.h"
#include "runtime/policy/refusal.h"

#define BLOCKED "E_SANDBOX: "

static intmax_t number(const json_t *result, const char *key)
{
	return json_whole(result, key);
}

static bool has(const json_t *result, const char *key, const char *text)
{
	return strcmp(json_text(result, key, ""), text) == 0;
}

static void put(FILE *out, const json_t *result, const char *key)
{
	const json_t *text = json_object_get(result, key);

	fwrite(json_text(result, key, ""), 1, json_string_length(text), out);
}

void result_of_write(FILE *out, const json_t *result)
{
	fprintf(out, "wrote %jd bytes", number(result, "size"));
}

void result_of_read(FILE *out, const json_t *result)
{
	if (has(result, "encoding", "base64"))
		fputs("[not UTF-8, so in base64]\n", out);
	put(out, result, "content");
	if (number(result, "next_offset"))
		fprintf(out, "\n[more follows: read on with offset %jd]",
			number(result, "next_offset"));
	else if (json_is_true(json_object_get(result, "truncated")))
		fprintf(out, "\n[cut after %jd bytes: raise limit]", number(result, "bytes"));
}

/* A name cannot pass for two. */
void result_of_list(FILE *out, const json_t *result)
{
	const json_t *entries = json_object_get(result, "data"), *entry;
	char shown[4 * NAME_MAX + 1];
	size_t i;

	json_array_foreach(entries, i, entry) {
		const char *name = json_text(entry, "name", "");

		fputs(text_escape(shown, sizeof(shown), name, strlen(name)), out);
		if (has(entry, "type", "directory"))
			fputs("/\n", out);
		else if (has(entry, "type", "file"))
			fprintf(out, "\t%jd bytes\n", number(entry, "size"));
		else
			fprintf(out, "\t%s\n", json_text(entry, "type", ""));
	}
	if (json_text(result, "next_page", NULL))
		fprintf(out, "[more follows: list on with page %s]",
			json_text(result, "next_page", ""));
	else if (json_array_size(entries) == 0)
		fputs("[no entries]", out);
}

void result_of_note(FILE *out, const json_t *result)
{
	fputs("noted", out);
}

void result_of_ping(FILE *out, const json_t *result)
{
	const char *name;
	json_t *placeholder;

	fprintf(out, "pong from session %s", json_text(result, "session", ""));
	if (json_is_integer(json_object_get(result, "calls_left")))
		fprintf(out, "; calls left: %jd", number(result, "calls_left"));
	json_object_foreach(json_object_get(result, "secrets"), name, placeholder)
		fprintf(out, "\nin a header, %s stands for the secret %s",
			json_string_value(placeholder) ?: "", name);
}

void result_of_exec(FILE *out, const json_t *result)
{
	const json_t *item;
	size_t i;

	put(out, result, "stdout");
	if (json_string_length(json_object_get(result, "stderr"))) {
		fputs("\n[stderr]\n", out);
		put(out, result, "stderr");
	}
	if (json_is_true(json_object_get(result, "truncated")))
		fputs("\n[the output was cut: raise limit]", out);
	json_array_foreach(json_object_get(result, "refused"), i, item)
		fprintf(out, "\n[refused %s:%jd: %s]", json_text(item, "host", ""),
			number(item, "port"), json_text(item, "reason", ""));
	json_array_foreach(json_object_get(result, "notices"), i, item)
		fprintf(out, "\n[%s]", json_text(item, "message", ""));
	if (number(result, "exit_code") || ftell(out) == 0)
		fprintf(out, "%s[exit status %jd]", ftell(out) ? "\n" : "",
			number(result, "exit_code"));
}

void result_of_edit(FILE *out, const json_t *result)
{
	fprintf(out, "replacements: %jd; the file now has %jd bytes",
		number(result, "replacements"), number(result, "size"));
}

void result_of_fetch(FILE *out, const json_t *result)
{
	fprintf(out, "HTTP %jd %s\n\n", number(result, "status"),
		json_text(result, "content_type", ""));
	result_of_read(out, result);
}

static void render(FILE *out, const struct catalog_tool *tool, const json_t *answer,
		   const struct error *failure)
{
	if (!answer) {
		fprintf(out, "%s%s%s%s", refusal_is_by_rule(failure) ? BLOCKED : "",
			failure->message, *failure->remedy ? "; " : "", failure->remedy);
		return;
	}
	if (json_text(answer, "blocked", NULL))
		fprintf(out, BLOCKED "%s\n", json_text(answer, "blocked", ""));
	tool->render(out, answer);
}

json_t *result_make(const struct catalog_tool *tool, json_t *answer, const struct error *failure)
{
	AUTO_FREE char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	if (!out)
		return NULL;
	render(out, tool, answer, failure);
	if (fclose(out) != 0)
		return NULL;
	return json_pack("{s[{ss so}] sO* sb}", "content", "type", "text", "text",
			 json_from_bytes(text, length), "structuredContent", answer, "isError",
			 !answer || number(answer, "exit_code") || number(answer, "status") >= 400);
}
