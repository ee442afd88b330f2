#include "cli/cells.h"

#include <string.h>

#include "cli/image_file.h"
#include "runtime/base/text.h"
#include "runtime/base/units.h"

const char *cell_count(const json_t *record, const char *key, char out[CELL_SIZE])
{
	json_t *value = json_object_get(record, key);
	json_int_t count = json_integer_value(value);

	snprintf(out, CELL_SIZE, "%lld", count ? count : (json_int_t)json_array_size(value));
	return out;
}

const char *cell_digest(const json_t *record, const char *key, char out[CELL_SIZE])
{
	const char *digest = json_text(record, key, "");
	const char *colon = strchr(digest, ':');

	snprintf(out, CELL_SIZE, "%.12s", colon ? colon + 1 : digest);
	return out;
}

const char *cell_flag(const json_t *record, const char *key, char out[CELL_SIZE])
{
	return json_is_true(json_object_get(record, key)) ? "yes" : "no";
}

const char *cell_image(const json_t *record, const char *key, char out[CELL_SIZE])
{
	const char *image = json_text(record, key, "");

	if (text_starts_with(image, IMAGE_SOURCE_PREFIX))
		return cell_digest(record, "image_digest", out);
	return text_starts_with(image, "sha256:") ? cell_digest(record, key, out) : image;
}

static void add_item(char out[CELL_SIZE], const char *separator, const char *key,
		     const json_t *value)
{
	size_t used = strlen(out);

	if (snprintf(out + used, CELL_SIZE - used, "%s%s%s%s", used ? separator : "",
		     key ? key : "", key ? "=" : "",
		     json_is_string(value) ? json_string_value(value) : "") >=
	    CELL_SIZE - (int)used)
		memcpy(out + CELL_SIZE - sizeof("..."), "...", sizeof("..."));
}

const char *cell_list(const json_t *record, const char *key, char out[CELL_SIZE])
{
	json_t *items = json_object_get(record, key);
	const char *name;
	json_t *value;
	size_t i;

	out[0] = '\0';
	json_array_foreach(items, i, value)
		add_item(out, ",", NULL, value);
	json_object_foreach(items, name, value)
		add_item(out, ",", name, value);
	return out;
}

const char *cell_size(const json_t *record, const char *key, char out[CELL_SIZE])
{
	return units_format_size(out, json_whole(record, key));
}

const char *cell_time(const json_t *record, const char *key, char out[CELL_SIZE])
{
	const char *time = json_text(record, key, "");
	const char *dot = strchr(time, '.');

	if (!dot)
		return time;
	snprintf(out, CELL_SIZE, "%.*s%s", (int)(dot - time), time,
		 dot + strspn(dot, ".0123456789"));
	return out;
}

const char *cell_words(const json_t *record, const char *key, char out[CELL_SIZE])
{
	json_t *word;
	size_t i;

	out[0] = '\0';
	json_array_foreach(json_object_get(record, key), i, word)
		add_item(out, " ", NULL, word);
	return out;
}
