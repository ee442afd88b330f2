/*
 * Unpacking a tar archive that a session made, and which is therefore hostile.
 *
 * libarchive only parses. Each path is walked here a folder at a time, with no ".." and through no
 * link, and each entry is made with a call that fails if its name exists. So no entry can reach
 * outside the tree, or act through an earlier one. Of an entry's metadata, only its time and its
 * nine permission bits, less the umask, are used.
 */
#include "cli/full/parts.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

struct unpacking {
	struct tree_stream *stream;
	struct error *err;
	bool stream_failed; /* and so `err` is set */
	struct archive *archive;
	int dir_fd;
	const char *root;
};

/* Where a path leads: a name with no slash, in an open folder. */
struct place {
	int dir_fd;
	const char *name;
	char path[PATH_MAX];
};

static void place_close(struct place *place)
{
	close_fd(&place->dir_fd);
}

static la_ssize_t on_read(struct archive *archive, void *context, const void **data)
{
	struct unpacking *self = context;

	if (self->stream_failed)
		return -1;

	ssize_t n = self->stream->read(self->stream->context, data, self->err);
	self->stream_failed = n < 0;
	return n;
}

static int archive_failed(const struct unpacking *self)
{
	const char *reason = archive_error_string(self->archive);

	if (self->stream_failed)
		return -1;
	return error_set(self->err, ERROR_INVALID, "the session's archive is broken: %s",
			 reason ? reason : "it is not tar");
}

static int refuse(const struct unpacking *self, const char *path, const char *why)
{
	error_set(self->err, ERROR_INVALID, "refused the session's \"%.200s\": %s", path, why);
	return -1;
}

static int find_place(const struct unpacking *self, const char *path, struct place *place)
{
	char *rest = place->path;
	int depth = 0;

	if (!path || path[0] == '/' || strlen(path) >= sizeof(place->path))
		return refuse(self, path ? path : "",
			      "the name is absolute, too long or unreadable");
	memcpy(place->path, path, strlen(path) + 1);
	place->name = self->root;
	place->dir_fd = openat(self->dir_fd, ".", FOLDER_FLAGS);
	for (char *word; (word = strsep(&rest, "/"));) {
		if (!*word || strcmp(word, ".") == 0)
			continue;
		if (strcmp(word, "..") == 0 || ++depth > TREE_MAX_DEPTH + 1)
			return refuse(self, path, "the name holds \"..\", or is too deep");

		AUTO_CLOSE int parent = take_fd(&place->dir_fd);
		place->dir_fd = openat(parent, place->name, FOLDER_FLAGS);
		place->name = word;
		if (place->dir_fd < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP))
			return refuse(self, path, "it is not in a folder of the archive");
		if (place->dir_fd < 0)
			return error_sys(self->err, "cannot reach %s", path);
	}
	return 0;
}

static int not_made(const struct unpacking *self, struct archive_entry *entry)
{
	return error_sys(self->err, "cannot write %s", archive_entry_pathname(entry));
}

static int make_file(struct unpacking *self, struct archive_entry *entry, const struct place *place)
{
	AUTO_CLOSE int fd =
		openat(place->dir_fd, place->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		       archive_entry_perm(entry) & 0777);

	if (fd < 0)
		return not_made(self, entry);
	if (archive_read_data_into_fd(self->archive, fd) != ARCHIVE_OK) {
		errno = archive_errno(self->archive);
		return errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO
			       ? not_made(self, entry)
			       : archive_failed(self);
	}

	/* A sparse file may end in a hole. */
	if (ftruncate(fd, archive_entry_size(entry)) < 0 || close(take_fd(&fd)) < 0)
		return not_made(self, entry);
	return 0;
}

static int make_hard_link(struct unpacking *self, struct archive_entry *entry,
			  const struct place *place)
{
	CLEANUP(place_close) struct place target = { .dir_fd = -1 };

	if (find_place(self, archive_entry_hardlink(entry), &target) < 0)
		return -1;
	if (linkat(target.dir_fd, target.name, place->dir_fd, place->name, 0) == 0)
		return 0;
	if (errno != ENOENT || self->stream->left_out == 0)
		return not_made(self, entry);

	/* Another name of what was left out. */
	self->stream->left_out++;
	return 0;
}

static int make(struct unpacking *self, struct archive_entry *entry, const struct place *place)
{
	mode_t type = archive_entry_filetype(entry);
	const char *target = archive_entry_symlink(entry);
	int outcome = 0;

	if (place->name == self->root && (type != AE_IFDIR || archive_entry_hardlink(entry)))
		return refuse(self, ".", "it is not a folder");
	if (archive_entry_hardlink(entry))
		return make_hard_link(self, entry, place);
	if (type == AE_IFREG)
		return make_file(self, entry, place);

	/* A folder stays open to its owner, who has to fill it, move it, and perhaps remove it. */
	if (type == AE_IFDIR)
		outcome = mkdirat(place->dir_fd, place->name,
				  (archive_entry_perm(entry) & 0777) | S_IRWXU);
	else if (type == AE_IFLNK)
		outcome = symlinkat(target ? target : "", place->dir_fd, place->name);
	else
		self->stream->left_out++;
	return outcome < 0 ? not_made(self, entry) : 0;
}

static void set_time(int dir_fd, const char *name, struct timespec time)
{
	utimensat(dir_fd, name, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, time },
		  AT_SYMLINK_NOFOLLOW);
}

static int unpack_entry(struct unpacking *self, struct archive_entry *entry)
{
	CLEANUP(place_close) struct place place = { .dir_fd = -1 };
	struct stat parent;

	if (find_place(self, archive_entry_pathname(entry), &place) < 0)
		return -1;
	if (fstat(place.dir_fd, &parent) < 0)
		return not_made(self, entry);
	if (make(self, entry, &place) < 0)
		return -1;
	set_time(place.dir_fd, place.name,
		 (struct timespec){ .tv_sec = archive_entry_mtime(entry) });
	set_time(place.dir_fd, ".", parent.st_mtim);
	return 0;
}

static int unpack(struct unpacking *self)
{
	struct archive_entry *entry;
	const void *padding;
	int result;

	if (archive_read_support_format_tar(self->archive) != ARCHIVE_OK ||
	    archive_read_open(self->archive, self, NULL, on_read, NULL) != ARCHIVE_OK)
		return archive_failed(self);

	/* A warning is about a name that the locale cannot show, whose bytes are kept. */
	while ((result = archive_read_next_header(self->archive, &entry)) == ARCHIVE_OK ||
	       result == ARCHIVE_WARN)
		if (unpack_entry(self, entry) < 0)
			return -1;
	if (result != ARCHIVE_EOF)
		return archive_failed(self);

	/* Only the stream's own end shows that none of it was lost. */
	while (on_read(self->archive, self, &padding) > 0)
		continue;
	if (self->stream_failed)
		return -1;
	if (faccessat(self->dir_fd, self->root, F_OK, 0) < 0)
		return refuse(self, ".", "the archive is empty");
	return 0;
}

int tree_unpack(int dir_fd, const char *name, struct tree_stream *stream, struct error *err)
{
	struct unpacking self = {
		.stream = stream,
		.err = err,
		.archive = archive_read_new(),
		.dir_fd = dir_fd,
		.root = name,
	};

	if (!self.archive)
		return error_sys(err, "cannot read the archive");

	int outcome = unpack(&self);
	archive_read_free(self.archive);
	return outcome;
}
