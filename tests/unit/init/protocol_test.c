/*
 * A session's init goes on running through upgrades, so what it was told and what it says keep
 * their meaning. These rows are the released protocol: add to them, and never change one.
 */
#include "runtime/init/protocol.h"

#include "runtime/base/message.h"
#include "runtime/init/builtin_protocol.h"
#include "runtime/init/command_spec.h"
#include "tests/unit/claims.h"

#define IS(expression, value) assert_claim(#expression, (expression) == (value))
#define LIES_AT(type, member, offset, size)                                                        \
	(IS(offsetof(struct type, member), offset), IS(sizeof(((struct type *)0)->member), size))

static void a_message_is_its_version_its_type_and_its_payload(void **state)
{
	const struct message message = {
		.version = 2, .type = 66, .payload = (char[]){ "ab" }, .length = 2
	};
	uint16_t sent[4];
	int pair[2];

	assert_int_equal(message_pair(pair), 0);
	assert_int_equal(message_send(pair[0], &message, 0), 0);
	assert_int_equal(read(pair[1], sent, sizeof(sent)), 6);
	assert_true(sent[0] == 2 && sent[1] == 66 && memcmp(sent + 2, "ab", 2) == 0);
	close(pair[0]);
	close(pair[1]);
}

static void numbers_keep_their_meaning(void **state)
{
	IS(INIT_KEEP, 1), IS(INIT_QUIT, 2), IS(INIT_EXEC, 3), IS(INIT_RELEASE, 4);
	IS(INIT_KILL_ALL, 5), IS(INIT_HELD, 64), IS(INIT_READY, 65);

	IS(EXEC_INPUT, 1), IS(EXEC_INPUT_END, 2), IS(EXEC_SIGNAL, 3), IS(EXEC_RESIZE, 4);
	IS(EXEC_CLOSE_OUTPUT, 5), IS(EXEC_STARTED, 64), IS(EXEC_FAILED, 65), IS(EXEC_STDOUT, 66);
	IS(EXEC_STDERR, 67), IS(EXEC_CONSUMED, 68), IS(EXEC_EXITED, 69);

	IS(COMMAND_ARGUMENT, 'a'), IS(COMMAND_BUILTIN, 'b'), IS(COMMAND_VARIABLE, 'e');
	IS(COMMAND_GUARDED, 'g'), IS(COMMAND_HOME, 'h'), IS(COMMAND_LAST, 'l');
	IS(COMMAND_TERMINAL, 't'), IS(COMMAND_USER, 'u'), IS(COMMAND_DIRECTORY, 'w');
}

/* Each side sizes its buffers by these. */
static void bounds_stay(void **state)
{
	IS(INIT_EXEC_ID_SIZE, 16), IS(INIT_MAX_EXECS, 512);
	IS(EXEC_CHUNK_SIZE, 65536), IS(EXEC_INPUT_WINDOW, 262144);
	IS(BUILTIN_MAX_LIMIT, 1000), IS(BUILTIN_MAX_RECORDS, 327680);
}

static void structures_keep_their_layout(void **state)
{
	IS(sizeof(struct exec_failure), 776);
	LIES_AT(exec_failure, status, 0, 4), LIES_AT(exec_failure, errnum, 4, 4);
	LIES_AT(exec_failure, message, 8, 512), LIES_AT(exec_failure, remedy, 520, 256);

	IS(sizeof(struct exec_exit), 4);
	LIES_AT(exec_exit, code, 0, 1), LIES_AT(exec_exit, signal, 1, 1);
	LIES_AT(exec_exit, killed, 2, 1), LIES_AT(exec_exit, scratch_full, 3, 1);

	IS(sizeof(struct builtin_record), 32);
	LIES_AT(builtin_record, size, 0, 8), LIES_AT(builtin_record, mtime_ms, 8, 8);
	LIES_AT(builtin_record, mode, 16, 4), LIES_AT(builtin_record, uid, 20, 4);
	LIES_AT(builtin_record, gid, 24, 4), LIES_AT(builtin_record, name_length, 28, 2);
	LIES_AT(builtin_record, target_length, 30, 2);
}

static void operations_keep_their_names(void **state)
{
	assert_string_equal(BUILTIN_READ " " BUILTIN_WRITE " " BUILTIN_READ_TREE
					 " " BUILTIN_WRITE_TREE,
			    "read write read_tree write_tree");
	assert_string_equal(BUILTIN_STAT " " BUILTIN_LIST " " BUILTIN_MKDIR " " BUILTIN_MOVE
					 " " BUILTIN_REMOVE,
			    "stat list mkdir move remove");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_message_is_its_version_its_type_and_its_payload),
		cmocka_unit_test(numbers_keep_their_meaning),
		cmocka_unit_test(bounds_stay),
		cmocka_unit_test(structures_keep_their_layout),
		cmocka_unit_test(operations_keep_their_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
