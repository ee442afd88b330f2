#include "runtime/policy/yaml_events.h"

#include <stdbool.h>
#include <string.h>

#include "runtime/policy/text_file.h"

int yaml_events_open(struct yaml_events *events, const char *text, struct error *err)
{
	*events = (struct yaml_events){ .text = text };
	if (!yaml_parser_initialize(&events->parser))
		return error_set(err, ERROR_UNAVAILABLE, "out of memory");
	yaml_parser_set_input_string(&events->parser, (const unsigned char *)text, strlen(text));
	return 0;
}

void yaml_events_close(struct yaml_events *events)
{
	yaml_event_delete(&events->event);
	yaml_parser_delete(&events->parser);
}

size_t yaml_events_line(const struct yaml_events *events)
{
	return events->event.start_mark.line + 1;
}

static bool is_indented_with_tab(const char *text, size_t line)
{
	for (; line > 1 && strchr(text, '\n'); line--)
		text = strchr(text, '\n') + 1;
	return text[strspn(text, " ")] == '\t';
}

static int explain(const struct yaml_events *events, struct error *err)
{
	const yaml_parser_t *parser = &events->parser;
	size_t line = parser->error == YAML_READER_ERROR
			      ? text_file_line_at(events->text, parser->problem_offset)
			      : parser->problem_mark.line + 1;

	if (!parser->problem)
		return error_set(err, ERROR_UNAVAILABLE, "out of memory");
	if (parser->context && strstr(parser->context, "alias")) {
		error_set(err, ERROR_INVALID, "line %zu: a value that starts with * needs quotes",
			  line);
		return error_remedy(err, "write it as in \"*.example.org\"");
	}
	if (is_indented_with_tab(events->text, line)) {
		error_set(err, ERROR_INVALID, "line %zu: the line is indented with a tab", line);
		return error_remedy(err, "YAML allows only spaces there");
	}
	if (parser->context)
		error_set(err, ERROR_INVALID, "line %zu: invalid YAML: %s, %s from line %zu", line,
			  parser->problem, parser->context, parser->context_mark.line + 1);
	else
		error_set(err, ERROR_INVALID, "line %zu: invalid YAML: %s", line, parser->problem);
	return error_remedy(err, "check the indentation, brackets and quotes, and put a value that "
				 "holds punctuation in quotes");
}

int yaml_events_next(struct yaml_events *events, struct error *err)
{
	yaml_event_delete(&events->event);
	return yaml_parser_parse(&events->parser, &events->event) ? 0 : explain(events, err);
}
