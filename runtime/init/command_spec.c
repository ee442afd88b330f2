#include "runtime/init/command_spec.h"

#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "runtime/base/file.h"

static void make_room(struct command_writer *writer, size_t more)
{
	size_t needed = writer->length + more;

	if (needed > COMMAND_SPEC_MAX_SIZE) {
		writer->errnum = E2BIG;
	} else if (needed > writer->capacity) {
		char *larger = realloc(writer->data, needed * 2);

		if (!larger) {
			writer->errnum = ENOMEM;
			return;
		}
		writer->data = larger;
		writer->capacity = needed * 2;
	}
}

void command_writer_add(struct command_writer *writer, enum command_tag tag, const char *format,
			...)
{
	va_list args;

	va_start(args, format);
	size_t size = vsnprintf(NULL, 0, format, args) + 1;
	va_end(args);

	make_room(writer, 1 + size);
	if (writer->errnum)
		return;
	writer->data[writer->length++] = tag;
	va_start(args, format);
	vsnprintf(writer->data + writer->length, size, format, args);
	va_end(args);
	writer->length += size;
}

int command_writer_finish(struct command_writer *writer, struct error *err)
{
	AUTO_FREE char *data = take_ptr(&writer->data);
	AUTO_CLOSE int fd = memfd_create("command", MFD_CLOEXEC);

	if (writer->errnum)
		errno = writer->errnum;
	if (writer->errnum || fd < 0 || file_write_all(fd, data, writer->length) < 0)
		return error_sys(err, "cannot pass the command to the session");
	return take_fd(&fd);
}

static int take_string(struct command_spec *spec, char *tagged, struct error *err)
{
	char *text = tagged + 1;

	switch (*tagged) {
	case COMMAND_ARGUMENT:
		spec->argv[spec->argc++] = text;
		return 0;
	case COMMAND_VARIABLE:
		spec->variables[spec->variable_count++] = text;
		return 0;
	case COMMAND_USER:
		spec->user = text;
		return 0;
	case COMMAND_DIRECTORY:
		spec->directory = text;
		return 0;
	case COMMAND_TERMINAL:
		spec->terminal = true;
		spec->terminal_size = strtoul(text, NULL, 10);
		return 0;
	case COMMAND_GUARDED:
		spec->guarded = true;
		return 0;
	case COMMAND_HOME:
		spec->expands_home = true;
		return 0;
	case COMMAND_LAST:
		spec->last = true;
		return 0;
	case COMMAND_BUILTIN:
		spec->builtin = true;
		return 0;
	default:
		error_set(err, ERROR_UNSUPPORTED, "this session was started by an earlier release");
		return error_remedy(err, "create a new session");
	}
}

/* Adds a file to `spec->text`. pread, since every monitor shares the offset of the variables. */
static int load(struct command_spec *spec, int fd, struct error *err)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return error_sys(err, "cannot read the command");

	char *larger = realloc(spec->text, spec->length + status.st_size + 1);
	if (!larger)
		return error_sys(err, "cannot hold the command");
	spec->text = larger;
	if (pread(fd, spec->text + spec->length, status.st_size, 0) != status.st_size)
		return error_sys(err, "cannot read the command");
	spec->length += status.st_size;
	if (spec->length && spec->text[spec->length - 1] != '\0')
		return error_set(err, ERROR_INTERNAL, "the command is cut short");
	return 0;
}

int command_spec_read(struct command_spec *spec, int session_fd, int command_fd, struct error *err)
{
	size_t count = 0;

	*spec = (struct command_spec){ 0 };
	if (load(spec, session_fd, err) < 0 || load(spec, command_fd, err) < 0)
		return -1;
	for (size_t at = 0; at < spec->length; at += strlen(spec->text + at) + 1)
		count++;
	spec->argv = calloc(count + 1, sizeof(char *));
	spec->variables = calloc(count + 1, sizeof(char *));
	if (!spec->argv || !spec->variables)
		return error_sys(err, "cannot hold the command");
	for (size_t at = 0; at < spec->length; at += strlen(spec->text + at) + 1)
		if (take_string(spec, spec->text + at, err) < 0)
			return -1;
	return spec->argc ? 0 : error_set(err, ERROR_INVALID, "the command names no program");
}

void command_spec_release(struct command_spec *spec)
{
	free(spec->text);
	free(spec->argv);
	free(spec->variables);
}
