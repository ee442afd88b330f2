#include "cli/option_readers.h"

#include <math.h>
#include <string.h>

#include "cli/mcp/catalog.h"
#include "runtime/base/text.h"
#include "runtime/base/units.h"

#define HOST_SEPARATORS ", \t\r\n"
#define PLATFORM_MAX_LENGTH 63

static void *member_of(struct invocation *call, const struct option_spec *option)
{
	return (char *)call + option->member;
}

static json_t *child_of(json_t *parent, const char *key, size_t length, json_t *(*make)(void))
{
	if (!json_object_getn(parent, key, length))
		json_object_setn_new(parent, key, length, make());
	return json_object_getn(parent, key, length);
}

/* The object that holds the option's value, and the value's key in it. */
static json_t *holder_of(struct invocation *call, const struct option_spec *option,
			 const char **key)
{
	json_t *document = *(json_t **)member_of(call, option);

	*key = option->key;
	for (const char *dot; (dot = strchr(*key, '.')); *key = dot + 1)
		document = child_of(document, *key, dot - *key, json_object);
	return document;
}

/* The list or object that a repeatable option adds to. */
static json_t *collection_of(struct invocation *call, const struct option_spec *option,
			     json_t *(*make)(void))
{
	const char *key;
	json_t *holder = holder_of(call, option, &key);

	return child_of(holder, key, strlen(key), make);
}

/* Takes the result of a jansson call, which refuses text that is not UTF-8. */
static int stored(int result, const char *value, struct error *err)
{
	return result < 0 ? error_set(err, ERROR_INVALID, "\"%s\" is not UTF-8", value) : 0;
}

static int store(struct invocation *call, const struct option_spec *option, json_t *value)
{
	const char *key;
	json_t *holder = holder_of(call, option, &key);

	return json_object_set_new(holder, key, value);
}

static int refuse_empty(struct error *err)
{
	error_set(err, ERROR_INVALID, "the value is empty");
	return error_remedy(err, "is a shell variable unset?");
}

int option_flag(struct invocation *call, const struct option_spec *option, const char *value,
		struct error *err)
{
	*(bool *)member_of(call, option) = true;
	return 0;
}

int option_word(struct invocation *call, const struct option_spec *option, const char *value,
		struct error *err)
{
	*(const char **)member_of(call, option) = value;
	return *value ? 0 : refuse_empty(err);
}

int option_path(struct invocation *call, const struct option_spec *option, const char *value,
		struct error *err)
{
	if (!*value)
		return refuse_empty(err);
	if (json_array_append_new(*(json_t **)member_of(call, option), json_string_nocheck(value)) <
	    0)
		return error_sys(err, "cannot hold the path");
	return 0;
}

int option_header(struct invocation *call, const struct option_spec *option, const char *value,
		  struct error *err)
{
	for (const char *at = value; *at; at++)
		if (*at < ' ' || *at > '~')
			return error_set(err, ERROR_INVALID, "\"%s\" is not printable ASCII",
					 value);
	return option_word(call, option, value, err);
}

int option_platform(struct invocation *call, const struct option_spec *option, const char *value,
		    struct error *err)
{
	if (strlen(value) > PLATFORM_MAX_LENGTH)
		return error_set(err, ERROR_INVALID, "expected a platform such as linux/arm64");
	return option_header(call, option, value, err);
}

int option_item(struct invocation *call, const struct option_spec *option, const char *value,
		struct error *err)
{
	if (!*value)
		return refuse_empty(err);
	return stored(
		json_array_append_new(collection_of(call, option, json_array), json_string(value)),
		value, err);
}

int option_true(struct invocation *call, const struct option_spec *option, const char *value,
		struct error *err)
{
	return stored(store(call, option, json_true()), option->name, err);
}

int option_reset(struct invocation *call, const struct option_spec *option, const char *value,
		 struct error *err)
{
	struct option_spec named = *option;

	named.key = value;
	return *value ? stored(store(call, &named, json_null()), value, err) : refuse_empty(err);
}

int option_text(struct invocation *call, const struct option_spec *option, const char *value,
		struct error *err)
{
	if (!*value)
		return refuse_empty(err);
	return stored(store(call, option, json_string(value)), value, err);
}

int option_switch(struct invocation *call, const struct option_spec *option, const char *value,
		  struct error *err)
{
	bool is_true = strcasecmp(value, "true") == 0;

	if (is_true || strcasecmp(value, "false") == 0)
		return stored(store(call, option, json_boolean(is_true)), value, err);
	return option_text(call, option, value, err);
}

int option_size(struct invocation *call, const struct option_spec *option, const char *value,
		struct error *err)
{
	uint64_t bytes;

	if (units_parse_size(value, &bytes, err) < 0)
		return -1;
	return option_text(call, option, value, err);
}

int option_duration(struct invocation *call, const struct option_spec *option, const char *value,
		    struct error *err)
{
	int64_t ms;

	if (units_parse_duration(value, &ms, err) < 0)
		return -1;
	return option_text(call, option, value, err);
}

int option_count(struct invocation *call, const struct option_spec *option, const char *value,
		 struct error *err)
{
	char *end;

	errno = 0;
	long long count = strtoll(value, &end, 10);
	if (errno || end == value || end[strspn(end, " ")] || count < 0)
		return error_set(err, ERROR_INVALID, "\"%s\" is not a whole number", value);
	return stored(store(call, option, json_integer(count)), value, err);
}

int option_number(struct invocation *call, const struct option_spec *option, const char *value,
		  struct error *err)
{
	char *end;
	double number = strtod(value, &end);

	if (end == value || end[strspn(end, " ")] || !isfinite(number))
		return error_set(err, ERROR_INVALID, "\"%s\" is not a number such as 2 or 0.5",
				 value);
	return stored(store(call, option, json_real(number)), value, err);
}

static const char *find_equals(const char *pair, struct error *err)
{
	const char *equals = strchr(pair, '=');

	if (equals && equals != pair)
		return equals;
	error_set(err, ERROR_INVALID, "expected K=V, not \"%s\"", pair);
	return NULL;
}

int option_label(struct invocation *call, const struct option_spec *option, const char *value,
		 struct error *err)
{
	json_t *labels = collection_of(call, option, json_object);
	const char *equals = find_equals(value, err);

	if (!equals)
		return -1;
	return stored(json_object_setn_new(labels, value, equals - value, json_string(equals + 1)),
		      value, err);
}

/* One name each time, since a version's range may hold commas. */
int option_package(struct invocation *call, const struct option_spec *option, const char *value,
		   struct error *err)
{
	json_t *packages = collection_of(call, option, json_object);
	const char *equals = find_equals(value, err);

	if (!equals)
		return error_remedy(err, "name the package manager first, as in apt=jq");
	if (!equals[1])
		return refuse_empty(err);
	return stored(json_array_append_new(child_of(packages, value, equals - value, json_array),
					    json_string(equals + 1)),
		      value, err);
}

int option_filter(struct invocation *call, const struct option_spec *option, const char *value,
		  struct error *err)
{
	json_t *filters = *(json_t **)member_of(call, option);

	if (!find_equals(value, err))
		return -1;
	return stored(json_array_append_new(filters, json_string(value)), value, err);
}

int option_hosts(struct invocation *call, const struct option_spec *option, const char *value,
		 struct error *err)
{
	json_t *hosts = collection_of(call, option, json_array);

	for (const char *at = value; *(at += strspn(at, HOST_SEPARATORS));) {
		size_t length = strcspn(at, HOST_SEPARATORS);

		if (stored(json_array_append_new(hosts, json_stringn(at, length)), value, err) < 0)
			return -1;
		at += length;
	}
	return 0;
}

/* An empty --allow allows nothing, which is safe. An empty --deny would quietly allow more. */
int option_some_hosts(struct invocation *call, const struct option_spec *option, const char *value,
		      struct error *err)
{
	if (!value[strspn(value, HOST_SEPARATORS)])
		return refuse_empty(err);
	return option_hosts(call, option, value, err);
}

int option_secret(struct invocation *call, const struct option_spec *option, const char *value,
		  struct error *err)
{
	if (!strchr(value, '='))
		return option_some_hosts(call, option, value, err);
	error_set(err, ERROR_INVALID, "it takes a name, never a value");
	return error_remedy(err, "store the value first, with \"sessionctl secret set\"");
}

/* Split from the right, so that the source may hold colons. */
int option_mount(struct invocation *call, const struct option_spec *option, const char *value,
		 struct error *err)
{
	AUTO_FREE char *source = strdup(value);
	char *colon = source ? strrchr(source, ':') : NULL;
	const char *mode = "ro";

	if (colon && colon[1] != '/') {
		*colon = '\0';
		mode = colon + 1;
		colon = strrchr(source, ':');
	}
	if (!colon || colon == source || colon[1] != '/') {
		error_set(err, ERROR_INVALID, "expected SRC:DST[:ro|rw|cow], not \"%s\"", value);
		return error_remedy(err, "DST is an absolute path, as in ./input:/input");
	}
	*colon = '\0';

	AUTO_FREE char *absolute = source[0] == '/' ? strdup(source) : realpath(source, NULL);
	if (!absolute)
		return error_sys(err, "cannot find %s", source);

	json_t *mount =
		json_pack("{ssssss}", "source", absolute, "target", colon + 1, "mode", mode);
	return stored(json_array_append_new(collection_of(call, option, json_array), mount), value,
		      err);
}

int option_volume(struct invocation *call, const struct option_spec *option, const char *value,
		  struct error *err)
{
	const char *target = strchr(value, ':');

	if (!target || target == value || target[1] != '/' || strchr("./~", value[0])) {
		error_set(err, ERROR_INVALID, "expected NAME:TARGET[:ro|rw], not \"%s\"", value);
		return error_remedy(err, "as in work:/workspace; for a host path, use --mount");
	}

	const char *mode = strchrnul(target + 1, ':');
	json_t *volume =
		json_pack("{ss# ss# ss}", "name", value, (int)(target - value), "target",
			  target + 1, (int)(mode - target - 1), "mode", *mode ? mode + 1 : "rw");
	return stored(json_array_append_new(collection_of(call, option, json_array), volume), value,
		      err);
}

/* An amount is a number if it is spelled as one, and otherwise text: "16G", "unlimited". */
int option_amount(struct invocation *call, const struct option_spec *option, const char *value,
		  struct error *err)
{
	const char *equals = find_equals(value, err);

	if (!equals)
		return -1;

	AUTO_JSON json_t *number = json_loads(equals + 1, JSON_DECODE_ANY, NULL);
	json_t *amount = json_is_number(number) ? take_ptr(&number) : json_string(equals + 1);
	return stored(json_object_setn_new(collection_of(call, option, json_object), value,
					   equals - value, amount),
		      value, err);
}

int option_tools(struct invocation *call, const struct option_spec *option, const char *value,
		 struct error *err)
{
	return catalog_choose(value ?: "all", &call->tools, err);
}
