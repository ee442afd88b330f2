#include "runtime/init/command_spec.h"

#include "tests/unit/claims.h"
#include "tests/unit/init/memory_file.h"

#define AUTO_SPEC CLEANUP(command_spec_release)

static void reads_the_session_then_the_command(void **state)
{
	struct command_writer session = { 0 }, command = { 0 };
	AUTO_SPEC struct command_spec spec = { 0 };
	struct error err;

	command_writer_add(&session, COMMAND_VARIABLE, "A=%s", "session");
	command_writer_add(&session, COMMAND_USER, "root");
	command_writer_add(&command, COMMAND_ARGUMENT, "true");
	command_writer_add(&command, COMMAND_VARIABLE, "A=%s", "command");
	command_writer_add(&command, COMMAND_USER, "ann:staff");
	command_writer_add(&command, COMMAND_TERMINAL, "%u", 65535U << 16 | 132);

	AUTO_CLOSE int session_fd = command_writer_finish(&session, &err);
	AUTO_CLOSE int command_fd = command_writer_finish(&command, &err);
	assert_int_equal(command_spec_read(&spec, session_fd, command_fd, &err), 0);
	assert_int_equal(spec.variable_count, 2);
	assert_string_equal(spec.variables[0], "A=session");
	assert_string_equal(spec.variables[1], "A=command");
	assert_null(spec.variables[2]);
	assert_string_equal(spec.user, "ann:staff");
	assert_null(spec.directory);
	assert_true(spec.terminal);
	assert_int_equal(spec.terminal_size, 65535U << 16 | 132);
}

static void keeps_any_arguments_as_they_are(void **state)
{
	AUTO_MEMORY_FILE struct memory_file empty = memory_file_of("", 0);

	for (int round = 0; round < 200; round++) {
		AUTO_SPEC struct command_spec spec = { 0 };
		struct command_writer writer = { 0 };
		char words[16][64] = { 0 };
		size_t count = 1 + pick(COUNT_OF(words));
		struct error err;

		for (size_t i = 0; i < count; i++) {
			for (size_t at = pick(2) * pick(sizeof(words[i])); at > 0; at--)
				words[i][at - 1] = 1 + pick(255);
			command_writer_add(&writer, COMMAND_ARGUMENT, "%s", words[i]);
		}

		AUTO_CLOSE int fd = command_writer_finish(&writer, &err);
		assert_int_equal(command_spec_read(&spec, empty.fd, fd, &err), 0);
		assert_int_equal(spec.argc, count);
		for (size_t i = 0; i < count; i++)
			assert_string_equal(spec.argv[i], words[i]);
		assert_null(spec.argv[count]);
	}
}

static void refuses_what_it_does_not_understand(void **state)
{
	static const struct {
		const char *claim, *bytes;
		size_t length;
		const char *part;
	} rows[] = {
		{ "a later release's tag", BYTES("atrue\0zsetting\0"), "create a new session" },
		{ "no tag", BYTES("atrue\0\0"), "earlier release" },
		{ "no terminator", BYTES("arm\0a/scratch"), "cut short" },
		{ "no program", BYTES("eA=1\0"), "no program" },
		{ "nothing", BYTES(""), "no program" },
	};
	AUTO_MEMORY_FILE struct memory_file empty = memory_file_of("", 0);

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_MEMORY_FILE struct memory_file file =
			memory_file_of(rows[i].bytes, rows[i].length);
		AUTO_SPEC struct command_spec spec = { 0 };
		struct error err;

		assert_claim(rows[i].claim, command_spec_read(&spec, empty.fd, file.fd, &err) < 0);
		assert_error(rows[i].claim, &err, rows[i].part);
	}
}

static void refuses_to_write_past_the_limit(void **state)
{
	struct command_writer writer = { 0 };
	struct error err;

	command_writer_add(&writer, COMMAND_ARGUMENT, "%*s", COMMAND_SPEC_MAX_SIZE, "");
	command_writer_add(&writer, COMMAND_ARGUMENT, "small");
	assert_int_equal(command_writer_finish(&writer, &err), -1);
	assert_int_equal(err.errnum, E2BIG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_the_session_then_the_command),
		cmocka_unit_test(keeps_any_arguments_as_they_are),
		cmocka_unit_test(refuses_what_it_does_not_understand),
		cmocka_unit_test(refuses_to_write_past_the_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
