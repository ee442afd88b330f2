#include "runtime/base/error.h"

#include <stdarg.h>
#include <string.h>

#include "runtime/base/text.h"

static const struct {
	const char *name;
	int http_status;
} codes[ERROR_CODE_COUNT] = {
	[ERROR_INTERNAL] = { "internal", 500 },
	[ERROR_INVALID] = { "invalid", 400 },
	[ERROR_UNAUTHORIZED] = { "unauthorized", 401 },
	[ERROR_FORBIDDEN] = { "forbidden", 403 },
	[ERROR_NOT_FOUND] = { "not_found", 404 },
	[ERROR_IMAGE_NOT_FOUND] = { "image_not_found", 404 },
	[ERROR_METHOD] = { "method_not_allowed", 405 },
	[ERROR_CONFLICT] = { "conflict", 409 },
	[ERROR_SESSION_ENDED] = { "session_ended", 409 },
	[ERROR_TOO_LARGE] = { "too_large", 413 },
	[ERROR_UNSUPPORTED] = { "unsupported", 422 },
	[ERROR_LIMIT] = { "limit_reached", 429 },
	[ERROR_UNAVAILABLE] = { "unavailable", 503 },
	[ERROR_NO_SPACE] = { "no_space", 507 },
	[ERROR_QUOTA] = { "quota_exceeded", 429 },
	[ERROR_BUDGET] = { "budget_spent", 429 },
	[ERROR_NODE_UNAVAILABLE] = { "node_unavailable", 503 },
	[ERROR_UPGRADE] = { "upgrade_required", 426 },
};

/* Messages quote their input, so each is cleaned here, once, for every later use. */
PRINTF(3, 0) static void format_clean(char *out, size_t size, const char *format, va_list args)
{
	char raw[1024];

	vsnprintf(raw, sizeof(raw), format, args);
	text_escape(out, size, raw, strlen(raw));
}

int error_set(struct error *err, enum error_code code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	format_clean(err->message, sizeof(err->message), format, args);
	va_end(args);
	err->code = code;
	err->errnum = 0;
	err->remedy[0] = '\0';
	return -1;
}

/* NULL unless `errnum` says that the host is short of something. */
static const char *shortage_remedy(int errnum)
{
	if (errnum == EMFILE)
		return "try again, or raise the limit on open files (`ulimit -n`, LimitNOFILE=)";
	if (errnum == ENFILE)
		return "try again, or raise the sysctl fs.file-max";
	return errnum == ENOMEM || errnum == ENOBUFS ? "try again when more memory is free" : NULL;
}

bool error_is_shortage(int errnum)
{
	return shortage_remedy(errnum);
}

int error_sys(struct error *err, const char *format, ...)
{
	int errnum = errno;
	char what[sizeof(err->message) - 64];
	enum error_code code = ERROR_INTERNAL;
	va_list args;

	va_start(args, format);
	format_clean(what, sizeof(what), format, args);
	va_end(args);

	if (errnum == ENOSPC || errnum == EDQUOT)
		code = ERROR_NO_SPACE;
	else if (error_is_shortage(errnum))
		code = ERROR_UNAVAILABLE;
	error_set(err, code, "%s: %s", what, strerror(errnum));
	text_copy(err->remedy, sizeof(err->remedy), shortage_remedy(errnum) ?: "");
	err->errnum = errnum;
	errno = errnum;
	return -1;
}

int error_fork(struct error *err, const char *what)
{
	error_sys(err, "cannot start %s", what);
	if (err->errnum != EAGAIN)
		return -1;
	error_set(err, ERROR_UNAVAILABLE, "cannot start %s: a limit on processes is reached", what);
	err->errnum = EAGAIN;
	return error_remedy(err, "try again, or raise it (pids.max, TasksMax=, `ulimit -u`)");
}

int error_remedy(struct error *err, const char *format, ...)
{
	va_list args;

	if (error_is_shortage(err->errnum))
		return -1;
	va_start(args, format);
	format_clean(err->remedy, sizeof(err->remedy), format, args);
	va_end(args);
	return -1;
}

int error_prefix(struct error *err, const char *format, ...)
{
	char context[200];
	char joined[sizeof(context) + sizeof(err->message) + 2];
	va_list args;

	va_start(args, format);
	format_clean(context, sizeof(context), format, args);
	va_end(args);
	snprintf(joined, sizeof(joined), "%s: %s", context, err->message);
	text_escape(err->message, sizeof(err->message), joined, strlen(joined));
	return -1;
}

void error_distrust(struct error *err)
{
	struct error raw = *err;

	if ((unsigned)err->code >= ERROR_CODE_COUNT)
		err->code = ERROR_INTERNAL;
	text_escape(err->message, sizeof(err->message), raw.message,
		    strnlen(raw.message, sizeof(raw.message)));
	text_escape(err->remedy, sizeof(err->remedy), raw.remedy,
		    strnlen(raw.remedy, sizeof(raw.remedy)));
}

const char *error_code_name(enum error_code code)
{
	return codes[code].name;
}

enum error_code error_code_from_name(const char *name)
{
	for (int code = 0; code < ERROR_CODE_COUNT; code++)
		if (strcmp(codes[code].name, name) == 0)
			return code;
	return ERROR_INTERNAL;
}

int error_http_status(enum error_code code)
{
	return codes[code].http_status;
}
