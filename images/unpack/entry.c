/*
 * An entry's parent is resolved within the tree, and its last component is only ever created,
 * never opened through a link. So a file over a link replaces the link, and not its target.
 */
#include "images/unpack/entry.h"

#include <fcntl.h>
#include <string.h>

#include "images/unpack/erase.h"
#include "images/unpack/metadata.h"
#include "images/unpack/whiteout.h"
#include "runtime/base/file.h"
#include "runtime/base/text.h"

#define EARLY_WRITE_SIZE (64 * 1024)

/* An entry, and where it goes. */
struct placement {
	struct entry_writer *writer;
	struct archive_entry *header;
	char path[PATH_MAX];
	const char *name; /* the last component */
	int dir_fd;       /* its parent, borrowed */
};

/* Tells the archive's faults from the host's. */
static int fail(const char *what, struct error *err)
{
	error_sys(err, "cannot %s", what);
	switch (err->errnum) {
	case ENOSPC:
	case EDQUOT:
		return error_remedy(err, "free some space on the state directory's disk; "
					 "`sessionctl image rm` removes images");
	case ENOENT:
	case ENOTDIR:
	case ELOOP:
	case ENAMETOOLONG:
	case EMLINK:
	case EFBIG:
	case EINVAL:
		err->code = ERROR_INVALID;
	}
	return -1;
}

/* After a failed creation: true if something was in the way, and is now gone. */
static bool made_way(const struct placement *entry)
{
	return errno == EEXIST && erase_at(entry->dir_fd, entry->name) == 0;
}

static int write_block(int fd, const struct tar_block *block)
{
	const char *data = block->data;

	/* Zeros stay holes: most archivers spell a sparse file out in full. */
	if (block->length == 0 || (data[0] == 0 && memcmp(data, data + 1, block->length - 1) == 0))
		return 0;
	for (size_t done = 0; done < block->length;) {
		ssize_t n = pwrite(fd, data + done, block->length - done, block->offset + done);

		if (n < 0)
			return -1;
		done += n;
	}
	return 1;
}

static int write_contents(const struct placement *entry, int fd, struct error *err)
{
	int64_t size = archive_entry_size(entry->header), end = 0;
	struct tar_block block;
	int more;

	while ((more = tar_next_block(entry->writer->tar, &block, err)) > 0) {
		int written = write_block(fd, &block);

		if (written < 0)
			return fail("write the file", err);
		if (written)
			end = block.offset + block.length;
	}
	/* The disk can work while we parse, which shortens the sync at the end. */
	if (end >= EARLY_WRITE_SIZE)
		sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	if (more == 0 && end < size && ftruncate(fd, size) < 0)
		return fail("set the file's size", err);
	return more;
}

static int apply_metadata(const struct placement *entry, int fd, struct error *err)
{
	if (metadata_apply(fd, entry->header, entry->path, &entry->writer->warnings) < 0)
		return fail("set the owner, mode and time", err);
	return 0;
}

static int write_file(const struct placement *entry, struct error *err)
{
	AUTO_CLOSE int fd = -1;

	do
		fd = openat(entry->dir_fd, entry->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			    archive_entry_perm(entry->header) & ACCESSPERMS);
	while (fd < 0 && made_way(entry));
	if (fd < 0)
		return fail("create the file", err);
	return write_contents(entry, fd, err) < 0 ? -1 : apply_metadata(entry, fd, err);
}

static int write_directory(const struct placement *entry, struct error *err)
{
	struct stat info = { 0 };

	while (mkdirat(entry->dir_fd, entry->name, 0700) < 0) {
		if (errno == EEXIST &&
		    fstatat(entry->dir_fd, entry->name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISDIR(info.st_mode))
			break;
		if (!made_way(entry))
			return fail("create the directory", err);
	}

	AUTO_CLOSE int fd = openat(entry->dir_fd, entry->name, OPEN_DIRECTORY);
	if (fd < 0)
		return fail("open the directory", err);
	if (S_ISDIR(info.st_mode))
		metadata_clear_attributes(fd);
	return apply_metadata(entry, fd, err);
}

static int write_link_or_fifo(const struct placement *entry, struct error *err)
{
	bool is_link = archive_entry_filetype(entry->header) == AE_IFLNK;
	const char *target = archive_entry_symlink(entry->header);

	if (is_link && (!target || !*target))
		return error_set(err, ERROR_INVALID, "the link has no target");
	while ((is_link ? symlinkat(target, entry->dir_fd, entry->name)
			: mknodat(entry->dir_fd, entry->name, S_IFIFO, 0)) < 0)
		if (!made_way(entry))
			return fail(is_link ? "create the link" : "create the FIFO", err);
	if (metadata_apply_at(entry->dir_fd, entry->name, entry->header, entry->path,
			      &entry->writer->warnings) < 0)
		return fail("set the owner and time", err);
	return 0;
}

/* Remembers the path, so that hard links to it are skipped too. */
static int skip(const struct placement *entry, struct error *err)
{
	return path_set_add(&entry->writer->skipped, entry->path, err) < 0 ? -1 : 0;
}

/* What it would have replaced still goes. */
static int skip_node(const struct placement *entry, struct error *err)
{
	if (erase_at(entry->dir_fd, entry->name) < 0)
		return fail("remove what was there", err);
	return skip(entry, err);
}

static int write_hard_link(const struct placement *entry, struct error *err)
{
	char target[PATH_MAX], parent[PATH_MAX];
	struct stat old, new;

	if (path_clean(target, archive_entry_hardlink(entry->header), err) < 0)
		return error_prefix(err, "the hard link's target");

	const char *name = path_split(target, parent);
	AUTO_CLOSE int from_fd = tree_open(&entry->writer->tree, parent);
	bool found = from_fd >= 0 && fstatat(from_fd, name, &old, AT_SYMLINK_NOFOLLOW) == 0;
	if (!found && (errno == EIO || error_is_shortage(errno)))
		return fail("find the hard link's target", err);
	if (!found || S_ISDIR(old.st_mode)) {
		if (path_set_has(&entry->writer->skipped, target))
			return skip_node(entry, err);
		return error_set(
			err, ERROR_INVALID,
			"it is a hard link to /%s, which is not a file earlier in the archive",
			target);
	}

	/* tar stores a file that it was given twice as a link to itself. */
	if (fstatat(entry->dir_fd, entry->name, &new, AT_SYMLINK_NOFOLLOW) == 0 &&
	    new.st_ino == old.st_ino)
		return 0;
	while (linkat(from_fd, name, entry->dir_fd, entry->name, 0) < 0)
		if (!made_way(entry))
			return fail("create the hard link", err);
	return 0;
}

static int write_root(const struct placement *entry, struct error *err)
{
	if (archive_entry_filetype(entry->header) != AE_IFDIR)
		return error_set(err, ERROR_INVALID, "the root has to be a directory");
	tree_leave(&entry->writer->tree);
	metadata_clear_attributes(entry->writer->tree.root_fd);
	return apply_metadata(entry, entry->writer->tree.root_fd, err);
}

static int write_whiteout(const struct placement *entry, const char *parent, struct error *err)
{
	struct entry_writer *writer = entry->writer;

	if (!writer->is_layer)
		warnings_add(&writer->warnings, WARNING_WHITEOUT, entry->path);
	if (writer->has_lower && !whiteout_in_path(parent) &&
	    whiteout_apply(&writer->tree, &writer->touched, parent, entry->name) < 0)
		return fail("apply the whiteout", err);

	/* Docker may write a layer's whiteouts as hard links to the first of them. */
	return skip(entry, err);
}

static int write_named(struct placement *entry, struct error *err)
{
	struct entry_writer *writer = entry->writer;
	char parent[PATH_MAX];

	entry->name = path_split(entry->path, parent);
	if (whiteout_in_path(entry->path))
		return write_whiteout(entry, parent, err);
	entry->dir_fd = tree_enter(&writer->tree, parent);
	if (entry->dir_fd < 0)
		return fail("make its parent directory", err);
	if (writer->has_lower &&
	    whiteout_spare(&writer->touched, writer->tree.current_path, entry->name, err) < 0)
		return -1;
	if (archive_entry_hardlink(entry->header))
		return write_hard_link(entry, err);

	switch (archive_entry_filetype(entry->header)) {
	case AE_IFREG:
		return write_file(entry, err);
	case AE_IFDIR:
		return write_directory(entry, err);
	case AE_IFLNK:
	case AE_IFIFO:
		return write_link_or_fifo(entry, err);
	case AE_IFCHR:
	case AE_IFBLK:
		/* Every session has a /dev of its own, so nobody misses the image's. */
		if (!text_starts_with(entry->path, "dev/"))
			warnings_add(&writer->warnings, WARNING_DEVICE, entry->path);
		return skip_node(entry, err);
	default:
		return error_set(err, ERROR_INVALID, "the entry is of an unknown type");
	}
}

int entry_write(struct entry_writer *writer, struct archive_entry *header, struct error *err)
{
	const char *name = archive_entry_pathname(header);
	struct placement entry = { .writer = writer, .header = header };

	if (!name)
		return error_set(err, ERROR_INVALID, "an entry of the archive has no name");
	if (path_clean(entry.path, name, err) < 0 ||
	    (*entry.path ? write_named(&entry, err) : write_root(&entry, err)) < 0)
		return error_prefix(err, "entry \"%.150s\"", name);
	return 0;
}

void entry_writer_release(struct entry_writer *writer)
{
	tree_leave(&writer->tree);
	path_set_clear(&writer->skipped);
	path_set_clear(&writer->touched);
}
