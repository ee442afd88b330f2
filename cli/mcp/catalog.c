#include "cli/mcp/catalog.h"

#include <string.h>

#include "cli/mcp/result.h"

#define STRING "{\"type\": \"string\"}"
#define PATH_HELP "A path in the sandbox; a relative one starts from its working directory"
#define LIMIT "{\"type\": \"integer\", \"minimum\": 1, \"maximum\": 1048576, \"default\": 65536}"
#define SECONDS "{\"type\": \"number\", \"minimum\": 0}"

/* clang-format off */
static const struct catalog_tool tools[] = {
	{
		"sb_write", "Write a file",
		"Create or replace a file in the sandbox, with any folders that it needs.",
		{ { "path", STRING, true, PATH_HELP },
		  { "content", STRING, true, "The whole of the file" },
		  { "encoding", "{\"type\": \"string\", \"enum\": [\"utf8\", \"base64\"]}", false,
		    "How content is written; utf8 by default" } },
		.destructive = true, .idempotent = true, .render = result_of_write,
	},
	{
		"sb_read", "Read a file",
		"Read a file in the sandbox, or part of one. Bytes that are not UTF-8 come as base64.",
		{ { "path", STRING, true, PATH_HELP },
		  { "offset", "{\"type\": \"integer\", \"minimum\": 0}", false,
		    "The number of bytes to skip" },
		  { "limit", LIMIT, false, "The most bytes to return" } },
		.read_only = true, .idempotent = true, .render = result_of_read,
	},
	{
		"sb_list", "List a folder",
		"List a folder in the sandbox, up to 1,000 names at a time.",
		{ { "path", STRING, false, PATH_HELP ", which is the default" },
		  { "page", STRING, false, "From an earlier result, to go on" } },
		.read_only = true, .idempotent = true, .render = result_of_list,
	},
	{
		"sb_note", "Leave a note",
		"Add a note to the sandbox's audit log, for the people who review it.",
		{ { "text", STRING, true, "Up to 8 KiB" } },
		.render = result_of_note,
	},
	{
		"sb_ping", "Check the sandbox",
		"Check that the sandbox is running, and how many calls are left. This is a call too.",
		.read_only = true, .idempotent = true, .render = result_of_ping,
	},
	{
		"sb_exec", "Run a command",
		"Run a command in the sandbox and wait for it. Give either command or argv.",
		{ { "command", STRING, false, "A line for /bin/sh" },
		  { "argv", "{\"type\": \"array\", \"items\": " STRING ", \"minItems\": 1}", false,
		    "A program and its arguments, run with no shell" },
		  { "cwd", STRING, false, "The working directory" },
		  { "stdin", STRING, false, "Its standard input" },
		  { "timeout", SECONDS, false, "Seconds after which it is killed" },
		  { "limit", LIMIT, false, "The most bytes to return of each output stream" } },
		.optional = true, .slow = true, .destructive = true, .open_world = true,
		.render = result_of_exec,
	},
	{
		"sb_edit", "Edit a file",
		"Replace exact text in a file in the sandbox. It must occur once, unless replace_all.",
		{ { "path", STRING, true, PATH_HELP },
		  { "old_text", STRING, true, "The text to find" },
		  { "new_text", STRING, true, "What takes its place" },
		  { "replace_all", "{\"type\": \"boolean\"}", false, "Replace every occurrence" } },
		.optional = true, .destructive = true, .render = result_of_edit,
	},
	{
		"sb_fetch", "Fetch a URL",
		"Make an HTTP request from the sandbox, which can reach only the hosts on its list.",
		{ { "url", STRING, true, "An http:// or https:// URL; redirects are followed" },
		  { "method", "{\"type\": \"string\", \"enum\": [\"GET\", \"HEAD\", \"POST\", \"PUT\","
			      " \"PATCH\", \"DELETE\", \"OPTIONS\"]}", false,
		    "GET by default, or POST if there is a body" },
		  { "headers", "{\"type\": \"object\", \"additionalProperties\": " STRING "}", false,
		    "The request's headers" },
		  { "body", STRING, false, "The request's body" },
		  { "timeout", SECONDS, false, "Seconds after which it is given up" },
		  { "limit", LIMIT, false, "The most bytes to return of the response" } },
		.optional = true, .slow = true, .destructive = true, .open_world = true,
		.render = result_of_fetch,
	},
};
/* clang-format on */

static bool is_word(const char *word, size_t length, const char *name)
{
	return strlen(name) == length && strncasecmp(word, name, length) == 0;
}

int catalog_choose(const char *names, unsigned *set, struct error *err)
{
	while (*(names += strspn(names, ", "))) {
		size_t length = strcspn(names, ", ");
		unsigned meant = is_word(names, length, "all") ? ~0U : 0;

		for (size_t i = 0; i < COUNT_OF(tools); i++)
			if (is_word(names, length, tools[i].name) ||
			    is_word(names, length, tools[i].name + strlen(CATALOG_PREFIX)))
				meant = 1U << i;
		if (!meant) {
			error_set(err, ERROR_INVALID, "there is no tool \"%.*s\"", (int)length,
				  names);
			return error_remedy(err, "choose from sb_exec, sb_edit and sb_fetch");
		}
		*set |= meant;
		names += length;
	}
	return 0;
}

bool catalog_offers(unsigned set, const struct catalog_tool *tool)
{
	return !tool->optional || set & 1U << (tool - tools);
}

const struct catalog_tool *catalog_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(tools); i++)
		if (strcmp(tools[i].name, name) == 0)
			return &tools[i];
	return NULL;
}

static json_t *describe_input(const struct catalog_tool *tool)
{
	json_t *properties = json_object(), *required = json_array();

	for (const struct catalog_argument *argument = tool->arguments; argument->name;
	     argument++) {
		json_t *schema = json_loads(argument->schema, 0, NULL);

		json_object_set_new(schema, "description", json_string(argument->description));
		json_object_set_new(properties, argument->name, schema);
		if (argument->required)
			json_array_append_new(required, json_string(argument->name));
	}
	return json_pack("{ss so so sb}", "type", "object", "properties", properties, "required",
			 required, "additionalProperties", false);
}

json_t *catalog_describe(unsigned set)
{
	json_t *list = json_array();

	for (const struct catalog_tool *tool = tools; tool < tools + COUNT_OF(tools); tool++)
		if (catalog_offers(set, tool))
			json_array_append_new(
				list,
				json_pack("{ss ss ss so s{sb sb sb sb}}", "name", tool->name,
					  "title", tool->title, "description", tool->description,
					  "inputSchema", describe_input(tool), "annotations",
					  "readOnlyHint", tool->read_only, "destructiveHint",
					  tool->destructive, "idempotentHint", tool->idempotent,
					  "openWorldHint", tool->open_world));
	return list;
}
