#include "runtime/api/e2b/operands.h"

#include <zlib.h>

#include "runtime/api/e2b/e2b.h"
#include "runtime/base/text.h"
#include "runtime/manager/base64.h"
#include "runtime/manager/exec_survey.h"

#define BASIC "Basic "
#define FIRST_PID (1U << 30)

int e2b_read_user(const struct call *call, char user[USER_MAX_LENGTH + 1], struct error *err)
{
	const char *header = http_header(http_request(call->http), "authorization");

	*user = '\0';
	if (strncasecmp(header, BASIC, strlen(BASIC)) != 0)
		return 0;

	AUTO_JSON json_t *encoded = json_string(header + strlen(BASIC));
	AUTO_JSON json_t *decoded = encoded ? base64_decode(encoded, err) : NULL;
	const char *text = json_string_value(decoded);
	size_t length = json_string_length(decoded);

	if (length < 2 || length > USER_MAX_LENGTH + 1 || text[length - 1] != ':' ||
	    strlen(text) != length || !text_is_utf8(text, length))
		return error_set(err, ERROR_INVALID,
				 "Authorization: expected a user's name with no password");
	text_copy(user, length, text);
	return 0;
}

bool e2b_is_in_home(const char *path)
{
	return path && (strcmp(path, "~") == 0 || text_starts_with(path, "~/"));
}

int e2b_read_path(const struct session *session, const char *text, char path[PATH_MAX],
		  struct error *err)
{
	if (!text || !*text)
		return error_set(err, ERROR_INVALID, "no path is given");

	const char *base =
		*text == '/' || e2b_is_in_home(text) ? "" : session_default_directory(session);
	const char *slash = *base && base[strlen(base) - 1] != '/' ? "/" : "";

	while (text_starts_with(text, "./"))
		text += 1 + strspn(text + 1, "/");

	size_t length =
		snprintf(path, PATH_MAX, "%s%s%s", base, slash, strcmp(text, ".") == 0 ? "" : text);
	if (length >= PATH_MAX)
		return error_set(err, ERROR_INVALID, "a path has at most %d bytes", PATH_MAX - 1);
	while (length > 1 && path[length - 1] == '/')
		path[--length] = '\0';
	return 0;
}

uint32_t e2b_pid(const struct exec *exec)
{
	const char *id = exec_id(exec);

	return FIRST_PID + crc32(0, (const Bytef *)id, strlen(id)) % FIRST_PID;
}

struct exec *e2b_find_process(struct session *session, json_t *selector, bool finished_too,
			      struct error *err)
{
	static const struct field fields[] = {
		{ "pid", field_count, 0 },
		{ "tag", e2b_field_off, 0 },
		{ 0 },
	};
	uint64_t pid = 0;

	if (!selector) {
		error_set(err, ERROR_INVALID, "no process is named");
		return NULL;
	}
	if (fields_read(selector, fields, &pid, err) < 0)
		return NULL;
	for (struct exec *exec = NULL; (exec = exec_next_background(session, exec));)
		if (e2b_pid(exec) == pid && (finished_too || exec_is_running(exec)))
			return exec;
	error_set(err, ERROR_NOT_FOUND, "no command with pid %ju is running", (uintmax_t)pid);
	return NULL;
}
