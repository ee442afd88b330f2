/*
 * cp out of a session. Where it lands follows from the operands alone: the session says only
 * whether the source is a folder. It is staged until it is whole, so a failure changes nothing.
 */
#include "cli/copy.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/client/download.h"
#include "cli/libraries.h"
#include "cli/staging.h"
#include "cli/times.h"
#include "runtime/base/file.h"
#include "runtime/base/text.h"

#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

struct destination {
	int dir_fd;
	const char *name; /* with no slash; "." for the folder itself */
	char text[PATH_MAX];
};

static void destination_close(struct destination *destination)
{
	close_fd(&destination->dir_fd);
}

static int find_destination(const struct copy *copy, bool is_tree, struct destination *found,
			    struct error *err)
{
	const char *path = copy->to.path;
	char parent[PATH_MAX];
	const char *name = NULL;

	found->dir_fd = open(path, FOLDER_FLAGS);
	if (found->dir_fd >= 0) {
		name = location_name(copy->from.path, found->text);
	} else if ((errno == ENOENT || errno == ENOTDIR) &&
		   (is_tree || !location_needs_folder(path))) {
		name = location_name(path, found->text);
		text_copy(parent, sizeof(parent), path);
		found->dir_fd = name ? open(dirname(parent), FOLDER_FLAGS) : -1;
	}
	found->name = name ? name : ".";
	return found->dir_fd < 0 ? error_sys(err, "cannot open the destination's folder") : 0;
}

static struct exchange *request(const struct copy *copy, bool is_tree, struct error *err)
{
	struct url url;

	session_files_url(&url, copy->call, &copy->from, is_tree ? "/tree" : "");
	return download_begin(&copy->call->client, &url, err);
}

static int stream_to(const struct copy *copy, bool is_tree, int fd, struct error *err)
{
	if (is_tree && isatty(fd)) {
		error_set(err, ERROR_INVALID,
			  "a folder comes as a tar archive, not for a terminal");
		return error_remedy(err, "redirect the output");
	}

	AUTO_EXCHANGE struct exchange *exchange = request(copy, is_tree, err);
	return exchange ? download_write(exchange, fd, err) : -1;
}

/* Like cp, it keeps a replaced file's mode and owner: a private file stays private. */
static int stage_file(const struct copy *copy, const json_t *entry, int staging_fd,
		      const struct stat *old, struct error *err)
{
	mode_t mode = S_ISREG(old->st_mode)
			      ? old->st_mode & 0707
			      : strtoul(json_text(entry, "mode", "644"), NULL, 8) & 0777;
	int64_t mtime_ms = times_parse(json_text(entry, "mtime", ""));
	struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { .tv_sec = mtime_ms / 1000 } };
	AUTO_CLOSE int fd =
		openat(staging_fd, STAGED, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (fd < 0)
		return error_sys(err, "cannot write it");
	if (stream_to(copy, false, fd, err) < 0)
		return -1;
	if (S_ISREG(old->st_mode)) {
		bool same_owner = fchown(fd, old->st_uid, old->st_gid) == 0;

		fchmod(fd, old->st_mode & (same_owner ? 0777 : 0707));
	}
	if (mtime_ms > 0)
		futimens(fd, times);
	return close(take_fd(&fd)) < 0 ? error_sys(err, "cannot write it") : 0;
}

static ssize_t read_piece(void *exchange, const void **data, struct error *err)
{
	return download_read(exchange, data, err);
}

static int stage_tree(struct copy *copy, int staging_fd, struct error *err)
{
	AUTO_EXCHANGE struct exchange *exchange = request(copy, true, err);
	struct tree_stream stream = { .read = read_piece, .context = exchange };

	if (!exchange || copy->call->libraries->unpack_tree(staging_fd, STAGED, &stream, err) < 0)
		return -1;
	copy->left_out = stream.left_out;
	return 0;
}

static int save(struct copy *copy, const json_t *entry, struct error *err)
{
	CLEANUP(destination_close) struct destination to = { .dir_fd = -1 };
	bool is_tree = session_files_is_folder(entry);
	struct stat old = { 0 };

	if (find_destination(copy, is_tree, &to, err) < 0)
		return -1;
	if (fstatat(to.dir_fd, to.name, &old, AT_SYMLINK_NOFOLLOW) < 0 &&
	    !file_is_unreachable(errno))
		return error_sys(err, "cannot examine %s", to.name);

	/* A folder that exists may be a mount, or the only one there that we can write in. */
	AUTO_CLOSE int inside =
		is_tree ? openat(to.dir_fd, to.name, FOLDER_FLAGS | O_NOFOLLOW) : -1;
	CLEANUP(staging_close) struct staging staging;

	if (staging_open(&staging, inside >= 0 ? inside : to.dir_fd, err) < 0 ||
	    (is_tree ? stage_tree(copy, staging.fd, err)
		     : stage_file(copy, entry, staging.fd, &old, err)) < 0)
		return -1;
	return staging_commit(&staging, to.dir_fd, to.name, err);
}

/*
 * Whether `path` is to be written into, not replaced. A link is followed only where the system
 * keeps them, as with /dev/stdout: any other may have come from a session.
 */
static bool is_stream(const char *path)
{
	char copy[PATH_MAX];
	struct stat status;

	if (lstat(path, &status) < 0)
		return false;
	if (!S_ISLNK(status.st_mode))
		return !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
	text_copy(copy, sizeof(copy), path);

	const char *folder = dirname(copy);
	return !strcmp(folder, "/dev") || !strcmp(folder, "/dev/fd") ||
	       !strcmp(folder, "/proc/self/fd");
}

int copy_out(struct copy *copy, struct error *err)
{
	AUTO_JSON json_t *entry = session_files_examine(copy->call, &copy->from, err);

	if (!json_is_object(entry))
		return -1;
	if (strcmp(copy->to.path, "-") == 0)
		return stream_to(copy, session_files_is_folder(entry), STDOUT_FILENO, err);
	if (session_files_is_folder(entry) || !is_stream(copy->to.path))
		return save(copy, entry, err);

	AUTO_CLOSE int fd = open(copy->to.path, O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC);
	return fd < 0 ? error_sys(err, "cannot write it") : stream_to(copy, false, fd, err);
}
