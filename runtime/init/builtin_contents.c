/* Reading and writing one file's bytes. */
#include "runtime/init/builtin.h"

#include <fcntl.h>
#include <string.h>

#include "runtime/base/file.h"
#include "runtime/init/draft.h"
#include "runtime/init/protocol.h"
#include "runtime/init/reach.h"
#include "runtime/init/tree_build.h"

static int send_piece(void *context, const void *data, size_t length, struct error *err)
{
	return builtin_send(data, length, err);
}

int builtin_read(const struct builtin_request *request, struct error *err)
{
	struct stat status;
	AUTO_CLOSE int fd =
		reach_open_regular(AT_FDCWD, request->path, request->path, 0, &status, err);

	return fd < 0 ? -1 : reach_pour(fd, status.st_size, request->path, send_piece, NULL, err);
}

/* Leaves in `model` the mode and owner that the new file is to have. */
static int examine_old(const char *path, struct stat *model, struct error *err)
{
	if (lstat(path, model) < 0) {
		*model = (struct stat){ .st_mode = 0644, .st_uid = -1, .st_gid = -1 };
		return errno == ENOENT ? 0 : error_sys(err, "cannot write %s", path);
	}
	if (reach_check_regular(model, path, err) < 0)
		return -1;
	if (access(path, W_OK) < 0)
		return error_sys(err, "cannot write %s", path);

	/* As a write in place would. */
	model->st_mode &= ~(S_ISUID | S_ISGID);
	return reach_check_unmounted(AT_FDCWD, path, path, err);
}

/* A file with no name leaves nothing even if we are killed, but not every filesystem has them. */
static int open_new(struct draft *draft, struct error *err)
{
	int fd = openat(draft->destination.folder_fd, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);

	if (fd < 0 && errno == EOPNOTSUPP) {
		if (draft_begin(draft, err) < 0)
			return -1;
		fd = openat(draft->fd, DRAFT_TOP, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	}
	return fd < 0 ? error_sys(err, "cannot write %s", draft->destination.path) : fd;
}

static int receive_into(int fd, const char *path, struct error *err)
{
	static char data[EXEC_CHUNK_SIZE];
	ssize_t length;

	while ((length = builtin_receive(data, sizeof(data), err)) > 0)
		if (file_write_all(fd, data, length) < 0)
			return error_sys(err, "cannot write %s", path);
	return length;
}

static int give_name(struct draft *draft, int fd, struct error *err)
{
	char link[32];

	if (draft->fd >= 0)
		return 0;
	if (draft_begin(draft, err) < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (linkat(AT_FDCWD, link, draft->fd, DRAFT_TOP, AT_SYMLINK_FOLLOW) < 0)
		return error_sys(err, "cannot write %s", draft->destination.path);
	return 0;
}

static int set_metadata(const struct draft *draft, const struct builtin_request *request,
			const struct stat *model, struct error *err)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { .tv_sec = request->mtime } };
	mode_t mode = request->mode < 0 ? model->st_mode : (mode_t)request->mode;

	if ((geteuid() == 0 &&
	     fchownat(draft->fd, DRAFT_TOP, model->st_uid, model->st_gid, 0) < 0) ||
	    tree_build_set_mode(draft->fd, DRAFT_TOP, mode) < 0 ||
	    (request->mtime >= 0 && utimensat(draft->fd, DRAFT_TOP, times, 0) < 0))
		return error_sys(err, "cannot write %s", draft->destination.path);
	return 0;
}

int builtin_write(const struct builtin_request *request, struct error *err)
{
	AUTO_DRAFT struct draft draft = DRAFT_EMPTY;
	const char *path = draft.destination.path, *name = basename(request->path);
	struct stat model;

	if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
		return builtin_refuse(err, EISDIR, "%s names a folder, not a file", request->path);
	if (destination_open(&draft.destination, request->path, DESTINATION_FILE, err) < 0 ||
	    examine_old(path, &model, err) < 0)
		return -1;

	AUTO_CLOSE int fd = open_new(&draft, err);
	if (fd < 0 || receive_into(fd, path, err) < 0 || give_name(&draft, fd, err) < 0 ||
	    set_metadata(&draft, request, &model, err) < 0 || draft_commit(&draft, 0, err) < 0)
		return -1;
	return builtin_describe(path, false, err);
}
