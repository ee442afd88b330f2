/* E2B's operations on files' names. Some take several of ours, one after another. */
#include "runtime/api/e2b/e2b.h"
#include "runtime/api/e2b/operands.h"
#include "runtime/api/e2b/reply.h"
#include "runtime/manager/file_operation.h"

/* One reply holds a whole listing. */
#define MAX_ENTRIES 20000
#define ENTRY_BYTES 1024

struct job;

/* Hears how an operation went: `answer` is NULL if `err` is set. It replies, or starts another. */
typedef int job_step(struct job *job, const json_t *answer, struct error *err);

struct job {
	struct call *call;
	const char *given, *given_to; /* the caller's words for the next two */
	char path[PATH_MAX], to[PATH_MAX], user[USER_MAX_LENGTH + 1];
	uint64_t depth;

	struct file_operation *operation;
	struct wakeup finished; /* an operation cannot be closed from its own hook */
	job_step *step;
	json_t *answer;
	struct error failure;

	json_t *entries;
	json_t *folders; /* yet to be listed, each as [path, depth] */
};

static json_t *account_name(int64_t id)
{
	return id ? json_sprintf("%jd", (intmax_t)id) : json_string("root");
}

/* Consumes `path`. */
static json_t *describe(const json_t *entry, json_t *path)
{
	static const struct {
		const char *ours, *theirs;
		char letter;
	} types[] = {
		{ "directory", "FILE_TYPE_DIRECTORY", 'd' },
		{ "symlink", "FILE_TYPE_SYMLINK", 'L' },
		{ NULL, "FILE_TYPE_FILE", '-' },
	};
	int mode = strtol(json_text(entry, "mode", "0"), NULL, 8) & 0777;
	char permissions[] = "-rwxrwxrwx";
	size_t type = 0;

	while (types[type].ours && strcmp(types[type].ours, json_text(entry, "type", "")) != 0)
		type++;
	permissions[0] = types[type].letter;
	for (int bit = 0; bit < 9; bit++)
		if (!(mode & 1 << bit))
			permissions[9 - bit] = '-';

	/* The SDK refuses a whole reply for a time that is not in the years 1 to 9999. */
	const char *time = json_text(entry, "mtime", "");
	bool has_time = strspn(time, "0123456789") == 4 && strspn(time, "0") < 4;

	return json_pack("{ss ss so so si ss so so ss* ss*}", "name", json_text(entry, "name", ""),
			 "type", types[type].theirs, "path", path, "size",
			 json_sprintf("%jd", (intmax_t)json_whole(entry, "size")), "mode", mode,
			 "permissions", permissions, "owner",
			 account_name(json_whole(entry, "uid")), "group",
			 account_name(json_whole(entry, "gid")), "modifiedTime",
			 has_time ? time : NULL, "symlinkTarget", json_text(entry, "target", NULL));
}

static void on_finished(void *context)
{
	struct job *job = context;
	AUTO_JSON json_t *answer = take_ptr(&job->answer);

	file_operation_close(take_ptr(&job->operation));
	if (job->step(job, answer, &job->failure) < 0)
		http_reply_error(job->call->http, &job->failure);
}

static void on_done(void *context, const json_t *answer, const struct error *err)
{
	struct job *job = context;

	job->answer = json_incref((json_t *)answer);
	if (err)
		job->failure = *err;
	wakeup_soon(&job->finished);
}

/* Nothing here has contents. */
static void on_data(void *context, const char *data, size_t length)
{
}

static void on_writable(void *context)
{
}

static int start(struct job *job, struct file_request request, job_step *step, struct error *err)
{
	static const struct file_hooks hooks = { on_data, on_writable, on_done };
	struct session *session = e2b_running_session(job->call, err);

	if (!session)
		return -1;
	request.path = job->path;
	request.user = *job->user ? job->user : NULL;
	request.mtime = -1;
	request.expands_home = e2b_is_in_home(job->path) || e2b_is_in_home(job->to);
	job->step = step;
	job->operation =
		file_operation_start(session, &job->call->caller, &request, &hooks, job, err);
	return job->operation ? 0 : -1;
}

static int reply(const struct job *job, json_t *body, struct error *err)
{
	call_reply(job->call, 200, json_built(body, err), err);
	return 0;
}

static int reply_entry(struct job *job, const json_t *answer, struct error *err)
{
	json_t *path = answer ? json_string(*job->to ? job->to : job->path) : NULL;

	return answer ? reply(job, json_pack("{so}", "entry", describe(answer, path)), err) : -1;
}

static int after_removal(struct job *job, const json_t *answer, struct error *err)
{
	return answer || err->code == ERROR_NOT_FOUND ? reply(job, json_object(), err) : -1;
}

static bool is_folder(const json_t *entry)
{
	return strcmp(json_text(entry, "type", ""), "directory") == 0;
}

static int make_if_absent(struct job *job, const json_t *answer, struct error *err)
{
	if (!is_folder(answer))
		return start(job, (struct file_request){ .verb = FILE_MKDIR }, reply_entry, err);
	error_set(err, ERROR_CONFLICT, "%s exists already", job->path);
	e2b_reply_rpc_code(job->call->http, 409, "already_exists", err);
	return 0;
}

static int add_entry(struct job *job, const json_t *entry, struct error *err)
{
	AUTO_JSON json_t *path = json_sprintf("%s/%s", strcmp(job->path, "/") ? job->path : "",
					      json_text(entry, "name", ""));

	if (json_array_size(job->entries) == MAX_ENTRIES) {
		error_set(err, ERROR_TOO_LARGE, "the listing has over %d entries", MAX_ENTRIES);
		return error_remedy(err, "ask for less depth, or run find");
	}
	if (tenant_charge(&job->call->ticket,
			  ENTRY_BYTES + json_string_length(path) +
				  strlen(json_text(entry, "target", "")),
			  err) < 0)
		return -1;
	if (json_array_append_new(job->entries, describe(entry, json_incref(path))) < 0 ||
	    (is_folder(entry) && job->depth > 1 &&
	     json_array_append_new(job->folders,
				   json_pack("[O I]", path, (json_int_t)job->depth - 1)) < 0))
		return error_sys(err, "cannot hold the listing");
	return 0;
}

static job_step after_page;

static int list_page(struct job *job, const char *after, struct error *err)
{
	struct file_request request = { .verb = FILE_LIST, .page = { after, PAGE_MAX_LIMIT } };

	return start(job, request, after_page, err);
}

static int after_page(struct job *job, const json_t *answer, struct error *err)
{
	json_t *entry;
	size_t i;

	/* A folder further down may have gone since its parent was listed. */
	if (!answer && (err->code != ERROR_NOT_FOUND || json_array_size(job->entries) == 0))
		return -1;
	json_array_foreach(json_object_get(answer, "data"), i, entry)
		if (add_entry(job, entry, err) < 0)
			return -1;
	if (json_text(answer, "next_page", NULL))
		return list_page(job, json_text(answer, "next_page", ""), err);

	AUTO_JSON json_t *next = json_incref(json_array_get(job->folders, 0));
	if (!next)
		return reply(job, json_pack("{sO}", "entries", job->entries), err);
	json_array_remove(job->folders, 0);
	job->depth = json_integer_value(json_array_get(next, 1));
	if (snprintf(job->path, PATH_MAX, "%s", json_string_value(json_array_get(next, 0))) >=
	    PATH_MAX)
		return error_set(err, ERROR_INVALID, "a path has at most %d bytes", PATH_MAX - 1);
	return list_page(job, NULL, err);
}

static void on_close(void *context)
{
	struct job *job = context;

	wakeup_stop(&job->finished);
	file_operation_close(job->operation);
	json_decref(job->answer);
	json_decref(job->entries);
	json_decref(job->folders);
}

static struct job *job_new(struct call *call, const struct field *fields, struct error *err)
{
	static const struct http_hooks hooks = { .on_close = on_close };
	const struct session *session = e2b_running_session(call, err);
	struct job *job = session ? call_defer(call, &hooks, sizeof(*job), err) : NULL;

	if (!job || fields_read(call->body, fields, job, err) < 0 ||
	    e2b_read_path(session, job->given, job->path, err) < 0 ||
	    (job->given_to && e2b_read_path(session, job->given_to, job->to, err) < 0) ||
	    e2b_read_user(call, job->user, err) < 0)
		return NULL;
	job->call = call;
	wakeup_init(&job->finished, call->service->base, on_finished, job);
	return job;
}

#define AT(member) offsetof(struct job, member)

static int serve_path(struct call *call, struct file_request request, job_step *step,
		      struct error *err)
{
	static const struct field fields[] = { { "path", field_string, AT(given) }, { 0 } };
	struct job *job = job_new(call, fields, err);

	return job ? start(job, request, step, err) : -1;
}

static int serve_stat(struct call *call, struct error *err)
{
	return serve_path(call, (struct file_request){ .verb = FILE_STAT }, reply_entry, err);
}

static int serve_make_folder(struct call *call, struct error *err)
{
	return serve_path(call, (struct file_request){ .verb = FILE_STAT, .follow = true },
			  make_if_absent, err);
}

static int serve_remove(struct call *call, struct error *err)
{
	return serve_path(call, (struct file_request){ .verb = FILE_REMOVE, .recursive = true },
			  after_removal, err);
}

static int serve_move(struct call *call, struct error *err)
{
	static const struct field fields[] = {
		{ "source", field_string, AT(given) },
		{ "destination", field_string, AT(given_to) },
		{ 0 },
	};
	struct job *job = job_new(call, fields, err);

	if (!job)
		return -1;
	if (!job->given_to)
		return error_set(err, ERROR_INVALID, "destination: no path is given");
	return start(job,
		     (struct file_request){ .verb = FILE_MOVE, .to = job->to, .replace = true },
		     reply_entry, err);
}

static int serve_list(struct call *call, struct error *err)
{
	static const struct field fields[] = {
		{ "path", field_string, AT(given) },
		{ "depth", field_count, AT(depth) },
		{ 0 },
	};
	struct job *job = job_new(call, fields, err);

	if (!job)
		return -1;
	job->entries = json_built(json_array(), err);
	job->folders = json_built(json_array(), err);
	return job->entries && job->folders ? list_page(job, NULL, err) : -1;
}

#define FILESYSTEM(method) "POST", "/filesystem.Filesystem/" method, AUTHORITY_USE, BODY_JSON

const struct route e2b_routes_names[] = {
	{ FILESYSTEM("Stat"), .serve = serve_stat },
	{ FILESYSTEM("MakeDir"), .serve = serve_make_folder },
	{ FILESYSTEM("Remove"), .serve = serve_remove },
	{ FILESYSTEM("Move"), .serve = serve_move },
	{ FILESYSTEM("ListDir"), .serve = serve_list },
	{ 0 },
};
