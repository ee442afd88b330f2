#include "runtime/manager/file_request.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/base/text.h"
#include "runtime/init/builtin_protocol.h"
#include "runtime/manager/events.h"
#include "runtime/manager/file_reply.h"

#define VERB(name)                                                                                 \
	{                                                                                          \
		name, "file." name                                                                 \
	}

static const struct {
	const char *operation, *event;
} verbs[] = {
	[FILE_READ] = VERB(BUILTIN_READ),           [FILE_WRITE] = VERB(BUILTIN_WRITE),
	[FILE_READ_TREE] = VERB(BUILTIN_READ_TREE), [FILE_WRITE_TREE] = VERB(BUILTIN_WRITE_TREE),
	[FILE_STAT] = VERB(BUILTIN_STAT),           [FILE_LIST] = VERB(BUILTIN_LIST),
	[FILE_MKDIR] = VERB(BUILTIN_MKDIR),         [FILE_MOVE] = VERB(BUILTIN_MOVE),
	[FILE_REMOVE] = VERB(BUILTIN_REMOVE),
};

bool file_verb_uploads(enum file_verb verb)
{
	return verb == FILE_WRITE || verb == FILE_WRITE_TREE;
}

bool file_verb_downloads(enum file_verb verb)
{
	return verb == FILE_READ || verb == FILE_READ_TREE;
}

static int add_text(json_t *argv, const char *key, const char *value, struct error *err)
{
	char argument[32 + PATH_MAX];

	snprintf(argument, sizeof(argument), "%s=%s", key, value);
	if (json_array_append_new(argv, json_string_nocheck(argument)) < 0)
		return error_sys(err, "cannot hold the request");
	return 0;
}

/* Only if it is given, so that an earlier init that lacks the key can do the rest. */
static int add_number(json_t *argv, const char *key, int64_t value, bool given, struct error *err)
{
	char text[24];

	snprintf(text, sizeof(text), "%jd", (intmax_t)value);
	return given ? add_text(argv, key, text, err) : 0;
}

static int add_path(struct exec_request *out, const char *key, const char *path, struct error *err)
{
	if (!path || !*path) {
		error_set(err, ERROR_INVALID, "%s: no path is given", key);
		return error_remedy(err, "add ?%s=/PATH", key);
	}
	if (strlen(path) >= PATH_MAX)
		return error_set(err, ERROR_INVALID, "%s: a path has at most %d bytes", key,
				 PATH_MAX - 1);
	if (events_set_path(out->builtin_details, key, path, err) < 0)
		return -1;
	return add_text(out->argv, key, path, err);
}

static int add_mode(json_t *argv, const char *mode, struct error *err)
{
	if (!mode)
		return 0;

	unsigned long bits = strtoul(mode, NULL, 8);
	if (!*mode || mode[strspn(mode, "01234567")] || bits > ALLPERMS)
		return error_set(err, ERROR_INVALID,
				 "mode: expected octal, such as 644, not \"%s\"", mode);
	return add_number(argv, "mode", bits, true, err);
}

static int add_page(json_t *argv, const struct page *page, struct error *err)
{
	char name[NAME_MAX + 1];

	if (page->after && (file_reply_read_cursor(page->after, name, err) < 0 ||
			    add_text(argv, "after", name, err) < 0))
		return -1;
	return add_number(argv, "limit", page->limit, true, err);
}

static int check_user(const char *user, struct error *err)
{
	if (!user || (*user && strlen(user) <= USER_MAX_LENGTH && text_is_utf8(user, strlen(user))))
		return 0;
	return error_set(err, ERROR_INVALID, "user: expected USER or USER:GROUP, in 1 to %d bytes",
			 USER_MAX_LENGTH);
}

int file_request_prepare(const struct file_request *request, struct exec_request *out,
			 struct error *err)
{
	enum file_verb verb = request->verb;

	*out = (struct exec_request){ .user = request->user,
				      .paid = request->paid,
				      .expands_home = request->expands_home,
				      .open_input = file_verb_uploads(verb),
				      .builtin_event = verbs[verb].event };
	if (check_user(request->user, err) < 0)
		return -1;
	out->argv = json_built(json_pack("[s]", verbs[verb].operation), err);
	out->builtin_details = json_built(json_pack("{ss?}", "user", request->user), err);
	if (!out->argv || !out->builtin_details || add_path(out, "path", request->path, err) < 0 ||
	    (verb == FILE_MOVE && add_path(out, "to", request->to, err) < 0) ||
	    (verb == FILE_LIST && add_page(out->argv, &request->page, err) < 0) ||
	    add_mode(out->argv, request->mode, err) < 0 ||
	    add_number(out->argv, "mtime", request->mtime, request->mtime >= 0, err) < 0 ||
	    add_number(out->argv, "follow", 1, request->follow, err) < 0 ||
	    add_number(out->argv, "recursive", 1, request->recursive, err) < 0)
		return -1;
	return add_number(out->argv, "replace", 1, request->replace, err);
}
