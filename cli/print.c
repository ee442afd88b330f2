#include "cli/print.h"

#include <stdarg.h>
#include <string.h>

#include "cli/client/client.h"
#include "cli/times.h"
#include "runtime/base/text.h"
#include "runtime/base/units.h"

/* ASCII only, since jansson leaves C1 controls and direction overrides as they are. */
#define JSON_STYLE (JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))
#define MAX_COLUMNS 8
#define KEY_WIDTH 21
#define LARGEST_MEASURE 1e15
#define SHORTEST_SECRET 16

static char concealed[512];

void print_conceal(const char *secret)
{
	if (strlen(secret) >= SHORTEST_SECRET)
		text_copy(concealed, sizeof(concealed), secret);
}

void print_note(const char *format, ...)
{
	char raw[2048];
	char clean[sizeof(raw)];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	for (char *at; *concealed && (at = strstr(raw, concealed));) {
		char *end = at + strlen(concealed);

		memmove(stpcpy(at, "[token]"), end, strlen(end) + 1);
	}
	fflush(stdout);
	fprintf(stderr, "sessionctl: %s\n", text_escape(clean, sizeof(clean), raw, strlen(raw)));
}

void print_failure(const struct error *err)
{
	print_note("%s", err->message);
	if (client_was_not_understood(err))
		print_note("the manager may be older than sessionctl; restart it with systemctl or "
			   "`sessiond --root DIR --as-before --replace --daemon`; sessions go on");
	else if (err->remedy[0])
		print_note("%s", err->remedy);
}

void print_warnings(const json_t *warnings)
{
	json_t *warning;
	size_t i;

	json_array_foreach(warnings, i, warning)
		if (json_is_string(warning))
			print_note("warning: %s", json_string_value(warning));
}

static void print_bytes(const char *bytes, size_t length)
{
	size_t size = 4 * length + 4;
	AUTO_FREE char *clean = malloc(size);

	fputs(clean ? text_escape(clean, size, bytes, length) : "...", stdout);
}

void print_escaped(const char *text)
{
	print_bytes(text, strlen(text));
}

void print_line(const char *text)
{
	print_escaped(text);
	putchar('\n');
}

void print_json(const json_t *value)
{
	json_dumpf(value, stdout, JSON_STYLE | JSON_INDENT(2));
	putchar('\n');
}

void print_json_line(const json_t *value)
{
	json_dumpf(value, stdout, JSON_STYLE | JSON_COMPACT);
	putchar('\n');
}

static void print_item(const json_t *value)
{
	if (json_is_string(value)) {
		print_bytes(json_string_value(value), json_string_length(value));
	} else {
		AUTO_FREE char *text = json_dumps(value, JSON_STYLE);

		print_escaped(text ? text : "");
	}
}

static bool is_blank(const json_t *value)
{
	if (json_is_array(value) || json_is_object(value))
		return json_array_size(value) + json_object_size(value) == 0;
	return !value || json_is_null(value);
}

void print_value(const json_t *value)
{
	json_t *item;
	size_t i;

	if (is_blank(value))
		putchar('-');
	else if (!json_is_array(value))
		print_item(value);
	json_array_foreach(value, i, item) {
		fputs(i ? ", " : "", stdout);
		print_item(item);
	}
}

/* The numbers that have a unit, by their keys. */
static const struct {
	const char *key;
	int milliseconds; /* in one of it; 0 for bytes */
} measures[] = {
	{ "bytes", 0 },        { "bytes_received", 0 }, { "bytes_sent", 0 },
	{ "image_bytes", 0 },  { "memory", 0 },         { "memory_bytes", 0 },
	{ "scratch", 0 },      { "scratch_bytes", 0 },  { "size", 0 },
	{ "volume_bytes", 0 }, { "cpu_ms", 1 },         { "idle_timeout", 1000 },
	{ "max_ttl", 1000 },   { "time_left", 1000 },   { "ttl", 1000 },
	{ "egress", 0 },       { "ask_timeout", 1000 }, { "call_time", 1000 },
	{ "cpu", 1000 },
};

/* Returns NULL if `value` has no unit. */
static const char *format_measure(const char *key, const json_t *value, char out[UNITS_TEXT_SIZE])
{
	double number = json_number_value(value);

	if (!json_is_number(value) || number < 0 || number > LARGEST_MEASURE)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(measures); i++)
		if (strcmp(measures[i].key, key) == 0)
			return measures[i].milliseconds
				       ? times_format_span(
						 out, (int64_t)(number * measures[i].milliseconds))
				       : units_format_size(out, (uint64_t)number);
	return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): jansson bounds a document's depth. */
static void print_fields(int indent, const json_t *record)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)record, key, value) {
		int padding = KEY_WIDTH - indent - (int)strnlen(key, KEY_WIDTH);
		char text[UNITS_TEXT_SIZE];

		printf("%*s", indent, "");
		print_escaped(key);
		if (json_object_size(value) > 0) {
			puts(":");
			print_fields(indent + 2, value);
			continue;
		}
		printf(":%*s", padding > 0 ? padding : 1, "");
		if (format_measure(key, value, text))
			fputs(text, stdout);
		else
			print_value(value);
		putchar('\n');
	}
}

void print_record(const json_t *record)
{
	print_fields(0, record);
}

/* The heading, if `record` is NULL. */
static const char *cell_of(const struct column *column, const json_t *record, char out[CELL_SIZE])
{
	char built[CELL_SIZE];
	const char *text = column->heading;

	if (record && column->format)
		text = column->format(record, column->key, built);
	else if (record)
		text = json_text(record, column->key, "");
	return *text ? text_escape(out, CELL_SIZE, text, strlen(text)) : "-";
}

static void print_row(const struct column *columns, const int *widths, const json_t *record)
{
	char cell[CELL_SIZE];

	for (size_t c = 0; columns[c].heading; c++) {
		if (columns[c + 1].heading)
			printf("%-*s  ", widths[c], cell_of(&columns[c], record, cell));
		else
			puts(cell_of(&columns[c], record, cell));
	}
}

void print_table(const struct column *columns, const json_t *records)
{
	int widths[MAX_COLUMNS] = { 0 };
	char cell[CELL_SIZE];
	json_t *record;
	size_t i;

	for (size_t c = 0; columns[c].heading; c++) {
		widths[c] = strlen(columns[c].heading);
		json_array_foreach(records, i, record) {
			int width = strlen(cell_of(&columns[c], record, cell));

			if (width > widths[c])
				widths[c] = width;
		}
	}
	print_row(columns, widths, NULL);
	json_array_foreach(records, i, record)
		print_row(columns, widths, record);
}

int print_flush(struct error *err)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return 0;
	error_sys(err, "cannot write to standard output");
	clearerr(stdout);
	return -1;
}
