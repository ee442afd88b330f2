#include "runtime/api/launch_record.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"

#define FORMAT 1
#define FILE_NAME "options.json"
#define DRAFT_NAME FILE_NAME ".new"
#define MAX_BYTES 65536

/*
 * False for a pipe or a descriptor, which cannot be read again. The last component is left as it
 * is, since the paths in the file start from the folder of the link.
 */
static json_t *lasting_path(const char *path)
{
	AUTO_FREE char *copy = strdup(path);
	AUTO_FREE char *folder = copy ? realpath(dirname(copy), NULL) : NULL;
	const char *slash = strrchr(path, '/');
	struct stat status;
	json_t *whole = NULL;

	if (folder && !text_starts_with(folder, "/proc/") && strcmp(folder, "/dev") != 0 &&
	    stat(path, &status) == 0 && S_ISREG(status.st_mode))
		whole = json_sprintf("%s/%s", folder, slash ? slash + 1 : path);
	return whole ? whole : json_false();
}

json_t *launch_record_make(const struct launch_options *options, struct error *err)
{
	return json_built(
		json_pack("{si so* ss* ss*}", "version", FORMAT, "config",
			  options->config_file ? lasting_path(options->config_file) : NULL,
			  "listen", options->listen, "cgroup_parent", options->cgroup_parent),
		err);
}

static int replace(int dir_fd, const json_t *record)
{
	AUTO_CLOSE int fd = openat(dir_fd, DRAFT_NAME,
				   O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd >= 0 && json_dumpfd(record, fd, JSON_COMPACT) == 0 && fsync(fd) == 0 &&
	    renameat(dir_fd, DRAFT_NAME, dir_fd, FILE_NAME) == 0)
		return fsync(dir_fd);

	int cause = errno;
	unlinkat(dir_fd, DRAFT_NAME, 0);
	errno = cause;
	return -1;
}

static json_t *load(int dir_fd, const char *path, struct error *err)
{
	AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	size_t length;
	AUTO_FREE char *text = fd < 0 ? NULL : file_slurp(fd, MAX_BYTES, &length);

	if (text)
		return json_parse_object(text, length, err);
	error_sys(err, "cannot read it");
	return NULL;
}

int launch_record_store(const struct state_directory *state, const json_t *record,
			struct error *err)
{
	AUTO_JSON json_t *stored = load(state->fd, FILE_NAME, err);

	/* A restart writes nothing, so it works on a full disk. */
	if (json_equal(stored, record))
		return 0;
	if (json_object_size(record) > 1 ? replace(state->fd, record) < 0
					 : unlinkat(state->fd, FILE_NAME, 0) < 0 && errno != ENOENT)
		return error_sys(err, "cannot write %s/" FILE_NAME, state->path);
	return 0;
}

static int check(const json_t *record, struct error *err)
{
	if (json_whole(record, "version") != FORMAT)
		return error_set(err, ERROR_UNSUPPORTED, "it is from another release");
	if (json_is_false(json_object_get(record, "config")))
		return error_set(err, ERROR_UNSUPPORTED,
				 "the last manager's --config cannot be read again");
	return 0;
}

json_t *launch_record_recall(const char *root, struct launch_options *options, struct error *err)
{
	char path[PATH_MAX];

	/* Opening the state directory says what is wrong with one that cannot be searched. */
	if (snprintf(path, sizeof(path), "%s/" FILE_NAME, root) >= (int)sizeof(path) ||
	    file_is_absent(path))
		return json_null();

	AUTO_JSON json_t *record = load(AT_FDCWD, path, err);
	if (!record || check(record, err) < 0) {
		error_prefix(err, "%s", path);
		error_remedy(err, "start sessiond yourself, with the options that it should have");
		return NULL;
	}
	if (!options->config_file)
		options->config_file = json_text(record, "config", NULL);
	if (!options->listen)
		options->listen = json_text(record, "listen", NULL);
	if (!options->cgroup_parent)
		options->cgroup_parent = json_text(record, "cgroup_parent", NULL);
	return take_ptr(&record);
}
