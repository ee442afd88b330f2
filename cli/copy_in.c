/* cp into a session. The manager sees to it that an upload takes effect whole or not at all. */
#include "cli/copy.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/client/upload.h"
#include "cli/libraries.h"

static int put(const struct copy *copy, const struct url *url, int fd, struct error *err)
{
	AUTO_JSON json_t *entry = upload_send(&copy->call->client, url,
					      &(struct upload){ .method = "PUT", .fd = fd }, err);

	return entry ? 0 : -1;
}

/* `status` is NULL for a stream, whose mode and time mean nothing. */
static int put_file(const struct copy *copy, const struct location *to, int fd,
		    const struct stat *status, struct error *err)
{
	char mode[8], mtime[24];
	struct url url;

	if (location_needs_folder(to->path)) {
		error_set(err, ERROR_NOT_FOUND, "there is no such folder");
		return error_remedy(err, "name the file too, and its folders are made");
	}
	session_files_url(&url, copy->call, to, "");
	if (status) {
		snprintf(mode, sizeof(mode), "%o", status->st_mode & 0777);
		snprintf(mtime, sizeof(mtime), "%lld", (long long)status->st_mtime);
		url_add_query(&url, "mode", mode);
		url_add_query(&url, "mtime", status->st_mtime >= 0 ? mtime : NULL);
	}
	return put(copy, &url, fd, err);
}

static int write_piece(void *exchange, const void *data, size_t length, struct error *err)
{
	return upload_write(exchange, data, length, err);
}

static int put_tree(struct copy *copy, const struct location *to, struct error *err)
{
	const struct invocation *call = copy->call;
	struct url url;
	AUTO_EXCHANGE struct exchange *exchange =
		upload_begin(&call->client, "PUT", session_files_url(&url, call, to, "/tree"), err);
	struct tree_stream stream = { .write = write_piece, .context = exchange };

	if (!exchange || call->libraries->pack_tree(copy->from.path, &stream, err) < 0)
		return -1;
	copy->left_out = stream.left_out;

	AUTO_JSON json_t *entry = upload_finish(exchange, err);
	return entry ? 0 : -1;
}

/* Input has no name to take in a folder, so there it is an archive to unpack. */
static int put_input(const struct copy *copy, struct error *err)
{
	AUTO_JSON json_t *entry = session_files_examine(copy->call, &copy->to, err);
	struct url url;

	if (!entry)
		return -1;
	if (!session_files_is_folder(entry) && !location_needs_folder(copy->to.path))
		return put_file(copy, &copy->to, STDIN_FILENO, NULL, err);
	if (put(copy, session_files_url(&url, copy->call, &copy->to, "/tree"), STDIN_FILENO, err) ==
	    0)
		return 0;
	if (err->code == ERROR_INVALID && !err->remedy[0])
		error_remedy(err, "a folder takes a tar archive; to write one file, name it");
	return -1;
}

int copy_in(struct copy *copy, struct error *err)
{
	struct location to = copy->to;
	char scratch[PATH_MAX], path[PATH_MAX];
	struct stat status;

	if (strcmp(copy->from.path, "-") == 0)
		return put_input(copy, err);

	AUTO_CLOSE int fd = open(copy->from.path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status) < 0)
		return error_sys(err, "cannot read it");

	const char *name = location_name(copy->from.path, scratch);
	if (name && session_files_descend(copy->call, &to, name, path, err) < 0)
		return -1;
	if (S_ISDIR(status.st_mode))
		return put_tree(copy, &to, err);
	return put_file(copy, &to, fd, S_ISREG(status.st_mode) ? &status : NULL, err);
}
