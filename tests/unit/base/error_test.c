#include "runtime/base/json.h"
#include "runtime/base/text.h"
#include "tests/unit/claims.h"

static void quoted_input_stays_text(void **state)
{
	struct error err;

	assert_int_equal(error_set(&err, ERROR_INVALID, "bad \"%s\"", "a\n%s"), -1);
	assert_int_equal(error_remedy(&err, "try %s", "\x1b[2J"), -1);
	assert_int_equal(error_prefix(&err, "file %s", "caf\xe9"), -1);
	assert_string_equal(err.message, "file caf\\xe9: bad \"a\\x0a%s\"");
	assert_string_equal(err.remedy, "try \\x1b[2J");

	error_set(&err, ERROR_CONFLICT, "another");
	assert_string_equal(err.remedy, "");
}

static void a_shortage_keeps_its_own_remedy(void **state)
{
	struct error err;

	errno = EACCES;
	error_sys(&err, "cannot open it");
	error_remedy(&err, "run as root");
	assert_string_equal(err.remedy, "run as root");

	errno = EMFILE;
	error_sys(&err, "cannot open it");
	error_remedy(&err, "run as root");
	assert_non_null(strstr(err.remedy, "ulimit -n"));
}

static void errno_gives_the_code_and_outlasts_a_long_message(void **state)
{
	static const struct row {
		int errnum;
		enum error_code code;
	} rows[] = {
		{ ENOENT, ERROR_INTERNAL },    { ENOSPC, ERROR_NO_SPACE },
		{ EDQUOT, ERROR_NO_SPACE },    { EMFILE, ERROR_UNAVAILABLE },
		{ ENOMEM, ERROR_UNAVAILABLE },
	};

	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		struct error err;

		errno = row->errnum;
		error_sys(&err, "cannot open %05000d", 0);
		assert_true(errno == row->errnum && err.errnum == row->errnum);
		assert_int_equal(err.code, row->code);
		assert_holds("the cause", err.message, strerror(row->errnum));
	}
}

static void a_forged_error_is_made_safe(void **state)
{
	struct error err;

	memset(&err, 0x9b, sizeof(err));
	error_distrust(&err);
	assert_int_equal(err.code, ERROR_INTERNAL);
	assert_true(strnlen(err.message, sizeof(err.message)) < sizeof(err.message));
	assert_true(strnlen(err.remedy, sizeof(err.remedy)) < sizeof(err.remedy));
	assert_true(text_starts_with(err.message, "\\x9b") &&
		    text_starts_with(err.remedy, "\\x9b"));
}

static void every_code_survives_http(void **state)
{
	struct error sent, received;

	for (int code = 0; code < ERROR_CODE_COUNT; code++) {
		error_set(&sent, code, "caf\xe9 %d", code);
		error_remedy(&sent, "wait");

		AUTO_JSON json_t *body = json_from_error(&sent);
		json_to_error(body, &received);
		assert_int_equal(received.code, code);
		assert_string_equal(received.message, sent.message);
		assert_string_equal(received.remedy, sent.remedy);
		assert_in_range(error_http_status(code), 400, 599);
	}
	json_to_error(NULL, &received);
	assert_int_equal(received.code, ERROR_INTERNAL);
	assert_error("no body", &received, "names no cause");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(quoted_input_stays_text),
		cmocka_unit_test(a_shortage_keeps_its_own_remedy),
		cmocka_unit_test(errno_gives_the_code_and_outlasts_a_long_message),
		cmocka_unit_test(a_forged_error_is_made_safe),
		cmocka_unit_test(every_code_survives_http),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
