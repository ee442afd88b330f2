/* image export. */
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/client/download.h"
#include "cli/commands.h"
#include "cli/staging.h"

static int write_into(struct exchange *exchange, int dir_fd, const char *path, mode_t mode,
		      struct error *err)
{
	AUTO_CLOSE int fd =
		openat(dir_fd, path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, mode);

	if (fd < 0)
		return error_sys(err, "cannot write it");
	if (download_write(exchange, fd, err) < 0)
		return -1;
	return close(take_fd(&fd)) < 0 ? error_sys(err, "cannot write it") : 0;
}

/* An ordinary file appears whole or not at all, and no more open than the one it replaces. */
static int save(struct exchange *exchange, const char *path, struct error *err)
{
	AUTO_FREE char *copy = strdup(path);
	AUTO_CLOSE int dir_fd = copy ? open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	const char *slash = strrchr(path, '/');
	struct stat old = { .st_mode = S_IFREG | 0666 };

	if (dir_fd < 0 || (lstat(path, &old) < 0 && (errno != ENOENT || (slash && !slash[1]))))
		return error_sys(err, "cannot open its folder");
	if (!S_ISREG(old.st_mode))
		return write_into(exchange, AT_FDCWD, path, 0666, err);

	CLEANUP(staging_close) struct staging staging;
	if (staging_open(&staging, dir_fd, err) < 0 ||
	    write_into(exchange, staging.fd, STAGED, old.st_mode & 0666, err) < 0)
		return -1;
	return staging_commit(&staging, dir_fd, slash ? slash + 1 : path, err);
}

static int command_image_export(struct invocation *call, struct error *err)
{
	const char *path = call->output && strcmp(call->output, "-") != 0 ? call->output : NULL;
	struct url url;

	if (!path && isatty(STDOUT_FILENO)) {
		error_set(err, ERROR_INVALID,
			  "an image comes as a tar archive, not for a terminal");
		return error_remedy(err, "use -o FILE, or redirect the output");
	}

	AUTO_EXCHANGE struct exchange *exchange = download_begin(
		&call->client, url_init(&url, "/v1/images/*/export", call->operands[0]), err);
	if (!exchange)
		return -1;
	if ((path ? save(exchange, path, err) : download_write(exchange, STDOUT_FILENO, err)) < 0)
		return error_prefix(err, "cannot export to %s", path ? path : "standard output");
	return STATUS_OK;
}

const struct command commands_image_export[] = {
	{
		.name = "image export",
		.operands = { "IMAGE", 1, 1 },
		.option_sets = SET_EXPORT,
		.run = command_image_export,
		.summary = "Write an image as an OCI archive",
		.examples = "sessionctl image export tools -o tools.tar",
	},
	{ 0 },
};
