#include "cli/library/state.h"

static _Thread_local char last_text[sizeof(struct error)];
static _Thread_local enum error_code last_code;

int library_fail(const struct error *err)
{
	snprintf(last_text, sizeof(last_text), "%s%s%s", err->message, *err->remedy ? "; " : "",
		 err->remedy);
	last_code = err->code;
	return -1;
}

void *library_fail_null(const struct error *err)
{
	library_fail(err);
	return NULL;
}

const char *sessiond_error(void)
{
	return last_text;
}

const char *sessiond_error_code(void)
{
	return error_code_name(last_code);
}
