#include "runtime/manager/file_reply.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "runtime/base/clock.h"
#include "runtime/base/text.h"
#include "runtime/init/builtin_protocol.h"
#include "runtime/init/protocol.h"
#include "runtime/manager/base64.h"
#include "runtime/manager/page.h"

/* The end of the year 9999, after which RFC 3339 has no words. */
#define LAST_MS INT64_C(253402300799999)

/* The session names only an errno, so it cannot pass its failure off as one of a token or quota. */
static const struct {
	int errnum;
	enum error_code code;
	const char *remedy;
} causes[] = {
	{ ENOENT, ERROR_NOT_FOUND, NULL },
	{ EACCES, ERROR_FORBIDDEN, "name a user who may" },
	{ EPERM, ERROR_FORBIDDEN, NULL },
	{ EOVERFLOW, ERROR_FORBIDDEN, "only root can make files in a host mount" },
	{ EROFS, ERROR_FORBIDDEN,
	  "write under /scratch, /tmp or a volume, or make rootfs ephemeral" },
	{ EEXIST, ERROR_CONFLICT, NULL },
	{ EISDIR, ERROR_CONFLICT, NULL },
	{ ENOTDIR, ERROR_CONFLICT, NULL },
	{ ENOTEMPTY, ERROR_CONFLICT, NULL },
	{ ENXIO, ERROR_CONFLICT, NULL },
	{ ELOOP, ERROR_CONFLICT, NULL },
	{ EBUSY, ERROR_CONFLICT, NULL },
	{ ETXTBSY, ERROR_CONFLICT, NULL },
	{ EXDEV, ERROR_CONFLICT, NULL },
	{ EMLINK, ERROR_CONFLICT, NULL },
	{ ESTALE, ERROR_CONFLICT, "try again once nothing is changing it" },
	{ EAGAIN, ERROR_CONFLICT, "try again" },
	{ ECANCELED, ERROR_CONFLICT, "try again" },
	{ EINVAL, ERROR_INVALID, NULL },
	{ ENAMETOOLONG, ERROR_INVALID, NULL },
	{ EFBIG, ERROR_TOO_LARGE, NULL },
	{ ENOSYS, ERROR_UNSUPPORTED, "create a new session" },
	{ ENOMEM, ERROR_LIMIT, "end some of the session's processes" },
	{ EMFILE, ERROR_LIMIT, NULL },
	{ ENOSPC, ERROR_NO_SPACE,
	  "remove files, or give the session more scratch or a larger volume" },
	{ EDQUOT, ERROR_NO_SPACE, NULL },
};

static const struct {
	mode_t type;
	const char *name;
} types[] = {
	{ S_IFREG, "file" },   { S_IFDIR, "directory" }, { S_IFLNK, "symlink" },
	{ S_IFIFO, "fifo" },   { S_IFSOCK, "socket" },   { S_IFCHR, "device" },
	{ S_IFBLK, "device" },
};

static int garbled(struct error *err)
{
	error_set(err, ERROR_CONFLICT, "the session's answer makes no sense");
	return error_remedy(err, "try again, or create a new session");
}

int file_reply_failure(const char *bytes, size_t length, struct error *err)
{
	struct exec_failure failure;

	if (length != sizeof(failure))
		return garbled(err);
	memcpy(&failure, bytes, sizeof(failure));
	*err = (struct error){ .code = ERROR_INTERNAL };
	memcpy(err->message, failure.message, sizeof(err->message));
	memcpy(err->remedy, failure.remedy, sizeof(err->remedy));
	error_distrust(err);
	if (!*err->message)
		return garbled(err);
	for (size_t i = 0; i < COUNT_OF(causes); i++) {
		if (causes[i].errnum != failure.errnum)
			continue;
		err->code = causes[i].code;
		if (causes[i].remedy && !*err->remedy)
			error_remedy(err, "%s", causes[i].remedy);
	}
	return -1;
}

struct reader {
	const char *next;
	size_t left;
	struct builtin_record record; /* the last one taken */
	const char *name;             /* its target follows */
};

static int take_record(struct reader *reader, struct error *err)
{
	struct builtin_record *record = &reader->record;

	if (reader->left < sizeof(*record))
		return garbled(err);
	memcpy(record, reader->next, sizeof(*record));
	reader->name = reader->next + sizeof(*record);

	size_t text = record->name_length + record->target_length;
	if (record->name_length > NAME_MAX || record->target_length > PATH_MAX ||
	    text > reader->left - sizeof(*record) || memchr(reader->name, '\0', text))
		return garbled(err);
	reader->next = reader->name + text;
	reader->left -= sizeof(*record) + text;
	return 0;
}

static const char *type_name(mode_t mode)
{
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if ((mode & S_IFMT) == types[i].type)
			return types[i].name;
	return NULL;
}

static json_t *describe(const struct reader *reader, struct error *err)
{
	const struct builtin_record *record = &reader->record;
	char mode[8], mtime[CLOCK_TEXT_SIZE];

	if (!type_name(record->mode) || record->size < 0 || record->name_length == 0) {
		garbled(err);
		return NULL;
	}
	snprintf(mode, sizeof(mode), "%04o", record->mode & ALLPERMS);
	clock_format(mtime, MIN(MAX(record->mtime_ms, 0), LAST_MS));

	AUTO_JSON json_t *entry = json_built(
		json_pack("{sn ss sI ss sI sI ss}", "name", "type", type_name(record->mode), "size",
			  (json_int_t)record->size, "mode", mode, "uid", (json_int_t)record->uid,
			  "gid", (json_int_t)record->gid, "mtime", mtime),
		err);
	if (!entry || base64_set_bytes(entry, "name", reader->name, record->name_length, err) < 0)
		return NULL;
	if (S_ISLNK(record->mode) &&
	    base64_set_bytes(entry, "target", reader->name + record->name_length,
			     record->target_length, err) < 0)
		return NULL;
	return take_ptr(&entry);
}

json_t *file_reply_entry(const char *records, size_t length, struct error *err)
{
	struct reader reader = { .next = records, .left = length };

	if (take_record(&reader, err) < 0 || (reader.left > 0 && garbled(err)))
		return NULL;
	return describe(&reader, err);
}

/* A client may well join a listed name to a path of its own. */
static bool is_plain_name(const char *name, size_t length)
{
	return !memchr(name, '/', length) && !(length <= 2 && memcmp(name, "..", length) == 0);
}

/* Leaves in `cursor` the last name if the page has a successor, and else nothing. */
static int read_page(struct reader *reader, size_t limit, json_t *entries, char *cursor,
		     struct error *err)
{
	while (reader->left > 0) {
		if (take_record(reader, err) < 0)
			return -1;
		if (reader->record.name_length == 0)
			return reader->left == 0 && *cursor ? 0 : garbled(err);
		if (json_array_size(entries) == limit ||
		    !is_plain_name(reader->name, reader->record.name_length))
			return garbled(err);

		json_t *entry = describe(reader, err);
		if (!entry)
			return -1;
		if (json_array_append_new(entries, entry) < 0)
			return error_sys(err, "cannot hold the list");
		text_hex(cursor, reader->name, reader->record.name_length);
	}
	*cursor = '\0';
	return 0;
}

json_t *file_reply_list(const char *records, size_t length, size_t limit, struct error *err)
{
	struct reader reader = { .next = records, .left = length };
	AUTO_JSON json_t *entries = json_built(json_array(), err);
	char cursor[2 * NAME_MAX + 1] = "";

	if (!entries || read_page(&reader, limit, entries, cursor, err) < 0)
		return NULL;
	return json_built(
		json_pack("{sO ss?}", "data", entries, "next_page", *cursor ? cursor : NULL), err);
}

int file_reply_read_cursor(const char *cursor, char name[NAME_MAX + 1], struct error *err)
{
	size_t digits = strspn(cursor, "0123456789abcdef"), length = digits / 2;

	if (!cursor[digits] && digits % 2 == 0 && length > 0 && length <= NAME_MAX) {
		for (size_t i = 0; i < length; i++)
			name[i] = strtoul((char[]){ cursor[2 * i], cursor[2 * i + 1], '\0' }, NULL,
					  16);
		name[length] = '\0';
		if (strlen(name) == length)
			return 0;
	}
	return page_refuse_cursor(err);
}
