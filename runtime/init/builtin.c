#include "runtime/init/builtin.h"

#include <stddef.h>
#include <string.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"
#include "runtime/init/builtin_protocol.h"
#include "runtime/init/command.h"
#include "runtime/init/home_path.h"

static const struct {
	const char *name;
	builtin_operation *perform;
} operations[] = {
	{ BUILTIN_READ, builtin_read },           { BUILTIN_WRITE, builtin_write },
	{ BUILTIN_READ_TREE, builtin_read_tree }, { BUILTIN_WRITE_TREE, builtin_write_tree },
	{ BUILTIN_STAT, builtin_stat },           { BUILTIN_LIST, builtin_list },
	{ BUILTIN_MKDIR, builtin_mkdir },         { BUILTIN_MOVE, builtin_move },
	{ BUILTIN_REMOVE, builtin_remove },
};

#define AT(member) offsetof(struct builtin_request, member)

static const struct {
	const char *prefix;
	size_t offset;
	bool is_number; /* in decimal */
} keys[] = {
	{ "path=", AT(path), false },      { "to=", AT(to), false },
	{ "after=", AT(after), false },    { "mode=", AT(mode), true },
	{ "mtime=", AT(mtime), true },     { "limit=", AT(limit), true },
	{ "follow=", AT(follow), true },   { "recursive=", AT(recursive), true },
	{ "replace=", AT(replace), true },
};

static int unknown(const char *word, struct error *err)
{
	return builtin_refuse(
		err, ENOSYS, "this session was started by an earlier release, which lacks \"%.*s\"",
		(int)strcspn(word, "="), word);
}

static int take_argument(struct builtin_request *request, const char *argument, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		void *member = (char *)request + keys[i].offset;

		if (!text_starts_with(argument, keys[i].prefix))
			continue;
		argument += strlen(keys[i].prefix);
		if (keys[i].is_number)
			*(int64_t *)member = strtoll(argument, NULL, 10);
		else
			*(const char **)member = argument;
		return 0;
	}
	return unknown(argument, err);
}

static int perform(char **argv, const char *home, struct error *err)
{
	struct builtin_request request = { "", "", "", -1, -1, -1, -1, -1, -1 };
	char path[PATH_MAX], to[PATH_MAX];

	for (char **argument = argv + 1; *argument; argument++)
		if (take_argument(&request, *argument, err) < 0)
			return -1;
	if (home_path_expand(&request.path, home, path, err) < 0 ||
	    home_path_expand(&request.to, home, to, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT_OF(operations); i++)
		if (strcmp(argv[0], operations[i].name) == 0)
			return operations[i].perform(&request, err);
	return unknown(argv[0], err);
}

void builtin_run(char **argv, const char *home)
{
	struct exec_failure failure;
	struct error err;

	if (perform(argv, home, &err) == 0)
		_exit(EXIT_SUCCESS);
	command_describe_failure(&failure, EXEC_STATUS_OUR_FAILURE, &err);
	_exit(file_write_all(STDERR_FILENO, &failure, sizeof(failure)) < 0 ? 2 : EXIT_FAILURE);
}

ssize_t builtin_receive(void *data, size_t size, struct error *err)
{
	ssize_t length = TEMP_FAILURE_RETRY(read(STDIN_FILENO, data, size));
	sigset_t pending;

	if (length < 0)
		return error_sys(err, "cannot read the upload");
	if (length == 0 &&
	    (sigpending(&pending) < 0 || !sigismember(&pending, BUILTIN_SIGNAL_WHOLE)))
		return builtin_refuse(err, ECANCELED, "the upload was cut short");
	return length;
}

int builtin_send(const void *data, size_t length, struct error *err)
{
	if (file_write_all(STDOUT_FILENO, data, length) < 0)
		return error_sys(err, "cannot send the reply");
	return 0;
}
