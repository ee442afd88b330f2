/* Sending one of the caller's folders as tar. */
#include "cli/full/parts.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "cli/full/tree_walk.h"
#include "runtime/base/file.h"

#define PIECE_SIZE ((size_t)128 * 1024)

struct packing {
	struct tree_stream *stream;
	struct error *err;
	bool stream_failed; /* and so `err` is set */
	struct archive *archive;
	struct archive_entry *entry;
	struct archive_entry_linkresolver *links;
	int folder_fd;
	dev_t device; /* the folder's */
};

static la_ssize_t on_write(struct archive *archive, void *context, const void *data, size_t length)
{
	struct packing *self = context;

	if (!self->stream_failed)
		self->stream_failed =
			self->stream->write(self->stream->context, data, length, self->err) < 0;
	return self->stream_failed ? -1 : (la_ssize_t)length;
}

static int archive_failed(const struct packing *self)
{
	const char *reason = archive_error_string(self->archive);

	if (self->stream_failed)
		return -1;
	return error_set(self->err, ERROR_INTERNAL, "cannot make the archive: %s",
			 reason ? reason : "out of memory");
}

/* A session that has the folder mounted may have put a link on the way since the walk passed. */
static int add_contents(struct packing *self, const char *path, const char *name, int64_t size)
{
	AUTO_CLOSE int fd = file_open_in_root(self->folder_fd, name,
					      O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0);
	char piece[PIECE_SIZE];

	for (ssize_t n; size > 0; size -= n) {
		n = fd < 0 ? -1
			   : read(fd, piece,
				  size < (int64_t)PIECE_SIZE ? (size_t)size : PIECE_SIZE);
		if (n < 0)
			return error_sys(self->err, "cannot read %s", path);
		if (n == 0)
			return error_set(self->err, ERROR_CONFLICT, "%s shrank while it was read",
					 path);
		if (archive_write_data(self->archive, piece, n) != n)
			return archive_failed(self);
	}
	return 0;
}

/* An image that was unpacked without root belongs to its unpacker, and means root. */
static unsigned owner_in_image(unsigned id, unsigned callers)
{
	return id == callers ? 0 : id;
}

static int describe(struct packing *self, const FTSENT *found, const char *name)
{
	const struct stat *status = found->fts_statp;
	bool as_image = self->stream->as_image;
	struct archive_entry *entry = archive_entry_clear(self->entry);
	char target[PATH_MAX] = "";

	archive_entry_copy_stat(entry, status);
	archive_entry_set_perm(entry, status->st_mode & (as_image ? 07777 : 01777));
	archive_entry_set_uid(entry, as_image ? owner_in_image(status->st_uid, geteuid()) : 0);
	archive_entry_set_gid(entry, as_image ? owner_in_image(status->st_gid, getegid()) : 0);
	archive_entry_copy_pathname(entry, name);
	if (found->fts_info != FTS_SL)
		return 0;
	if (readlink(found->fts_path, target, sizeof(target) - 1) < 0)
		return error_sys(self->err, "cannot read the link %s", found->fts_path);
	archive_entry_copy_symlink(entry, target);
	return 0;
}

static int add(void *context, const FTSENT *found, const char *name, struct error *err)
{
	struct packing *self = context;
	struct archive_entry *entry = self->entry, *unused;
	const struct stat *status = found->fts_statp;
	bool as_image = self->stream->as_image;

	if (found->fts_level == FTS_ROOTLEVEL)
		self->device = status->st_dev;
	if (as_image && S_ISDIR(status->st_mode) && status->st_dev != self->device)
		self->stream->left_out++;
	if (S_ISSOCK(status->st_mode) ||
	    (!as_image && (S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode)))) {
		self->stream->left_out++;
		return 0;
	}
	if (describe(self, found, name) < 0)
		return -1;

	/* A second name of a file becomes a link, with no size. */
	if (found->fts_info == FTS_F)
		archive_entry_linkify(self->links, &entry, &unused);
	if (archive_write_header(self->archive, entry) < ARCHIVE_WARN)
		return archive_failed(self);
	if (found->fts_info != FTS_F)
		return 0;
	return add_contents(self, found->fts_path, name, archive_entry_size(entry));
}

static int pack(struct packing *self, const char *folder)
{
	/* GNU's format keeps a name's bytes, whatever the locale. */
	if (archive_write_set_format_gnutar(self->archive) != ARCHIVE_OK ||
	    archive_write_set_bytes_per_block(self->archive, PIECE_SIZE) != ARCHIVE_OK ||
	    archive_write_set_bytes_in_last_block(self->archive, 1) != ARCHIVE_OK ||
	    archive_write_open(self->archive, self, NULL, on_write, NULL) != ARCHIVE_OK)
		return archive_failed(self);
	archive_entry_linkresolver_set_strategy(self->links, archive_format(self->archive));
	if (tree_walk(folder, self->stream->as_image, add, self, self->err) < 0)
		return -1;
	return archive_write_close(self->archive) == ARCHIVE_OK ? 0 : archive_failed(self);
}

int tree_pack(const char *folder, struct tree_stream *stream, struct error *err)
{
	AUTO_CLOSE int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder_fd < 0)
		return error_sys(err, "cannot read %s", folder);

	struct packing self = {
		.folder_fd = folder_fd,
		.stream = stream,
		.err = err,
		.archive = archive_write_new(),
		.entry = archive_entry_new(),
		.links = archive_entry_linkresolver_new(),
	};
	int outcome = self.archive && self.entry && self.links
			      ? pack(&self, folder)
			      : error_sys(err, "cannot make the archive");

	/* Freeing an open archive would pad its last file and end it, as if it were whole. */
	self.stream_failed = true;
	archive_write_free(self.archive);
	archive_entry_linkresolver_free(self.links);
	archive_entry_free(self.entry);
	return outcome;
}
