#include "runtime/sandbox/snapshot/layer.h"

#include <archive.h>
#include <archive_entry.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/base/units.h"
#include "runtime/sandbox/scratch_tree.h"

#define BLOCK_SIZE (64 * KIB)

/* By default an attribute is written twice, and the second name is read back with its escapes. */
#define OPTIONS "hdrcharset=BINARY,xattrheader=LIBARCHIVE"

/* Holes cost a session nothing, and us a little time. */
#define MOST_BYTES (1024 * GIB)

static int cannot_write(const struct layer *layer, struct error *err)
{
	return error_set(err, ERROR_INTERNAL, "cannot write the layer: %s",
			 archive_error_string(layer->archive) ?: "no cause given");
}

int layer_begin(struct layer *layer, int fd, struct error *err)
{
	*layer = (struct layer){ .archive = archive_write_new(),
				 .entry = archive_entry_new(),
				 .links = archive_entry_linkresolver_new() };
	if (!layer->archive || !layer->entry || !layer->links)
		return error_sys(err, "cannot start the layer");
	archive_entry_linkresolver_set_strategy(layer->links, ARCHIVE_FORMAT_TAR_PAX_INTERCHANGE);
	if (archive_write_set_format_pax(layer->archive) != ARCHIVE_OK ||
	    archive_write_set_options(layer->archive, OPTIONS) != ARCHIVE_OK ||
	    archive_write_set_bytes_per_block(layer->archive, BLOCK_SIZE) != ARCHIVE_OK ||
	    archive_write_set_bytes_in_last_block(layer->archive, 1) != ARCHIVE_OK ||
	    archive_write_open_fd(layer->archive, fd) != ARCHIVE_OK)
		return cannot_write(layer, err);
	return 0;
}

static int write_header(const struct layer *layer, struct error *err)
{
	if (archive_write_header(layer->archive, layer->entry) < ARCHIVE_WARN)
		return cannot_write(layer, err);
	return 0;
}

/* For a hole `fd` is -1: libarchive wants its bytes too, and drops them. */
static int write_range(const struct layer *layer, int fd, struct extent range, struct error *err)
{
	static char block[MIB];

	while (range.start < range.end) {
		ssize_t length = MIN(range.end - range.start, (off_t)sizeof(block));

		if (fd >= 0)
			length = pread(fd, block, length, range.start);
		if (length < 0)
			return error_sys(err, "cannot read it");
		if (length == 0)
			return error_set(err, ERROR_CONFLICT, "it shrank while it was being read");
		if (archive_write_data(layer->archive, block, length) != length)
			return cannot_write(layer, err);
		range.start += length;
	}
	return 0;
}

static int map_holes(struct archive_entry *entry, int fd, off_t size)
{
	struct extent extent = { 0 };
	int more;

	while ((more = scratch_tree_next_extent(fd, size, &extent)) > 0)
		archive_entry_sparse_add_entry(entry, extent.start, extent.end - extent.start);

	/* An empty map would mean that it has no holes. */
	if (extent.end < size)
		archive_entry_sparse_add_entry(entry, size, 0);
	return more;
}

static int write_file(struct layer *layer, int fd, off_t size, struct error *err)
{
	const char *path = archive_entry_pathname(layer->entry);
	la_int64_t start, length;
	off_t done = 0;

	if ((uint64_t)size > MOST_BYTES - layer->bytes) {
		error_set(err, ERROR_TOO_LARGE, "with it the files are over 1 TiB, holes included");
		return error_remedy(err, "remove it first");
	}
	layer->bytes += size;
	if (map_holes(layer->entry, fd, size) < 0)
		return error_sys(err, "cannot find its holes");
	if (archive_entry_sparse_count(layer->entry) > 0)
		archive_entry_xattr_add_entry(layer->entry, LAYER_PATH_ATTRIBUTE, path,
					      strlen(path));
	if (write_header(layer, err) < 0)
		return -1;
	if (archive_entry_sparse_reset(layer->entry) == 0)
		return write_range(layer, fd, (struct extent){ 0, size }, err);
	while (archive_entry_sparse_next(layer->entry, &start, &length) == ARCHIVE_OK) {
		if (write_range(layer, -1, (struct extent){ done, start }, err) < 0 ||
		    write_range(layer, fd, (struct extent){ start, start + length }, err) < 0)
			return -1;
		done = start + length;
	}
	return 0;
}

static int add_attribute(void *entry, const char *name, const void *value, size_t size)
{
	archive_entry_xattr_add_entry(entry, name, value, size);
	return 0;
}

static int describe(struct archive_entry *entry, int fd, const struct stat *status)
{
	char target[PATH_MAX] = "";

	archive_entry_copy_stat(entry, status);
	archive_entry_unset_atime(entry);
	archive_entry_unset_ctime(entry);
	if (S_ISREG(status->st_mode) || S_ISDIR(status->st_mode))
		return scratch_tree_visit_attributes(fd, add_attribute, entry);
	if (!S_ISLNK(status->st_mode))
		return 0;
	if (readlinkat(fd, "", target, sizeof(target) - 1) < 0)
		return -1;
	archive_entry_copy_symlink(entry, target);
	return 0;
}

int layer_add(struct layer *layer, const char *path, int fd, const struct stat *status,
	      struct error *err)
{
	struct archive_entry *entry = archive_entry_clear(layer->entry), *spare;

	archive_entry_copy_pathname(entry, path);
	if (describe(entry, fd, status) < 0)
		return error_sys(err, "cannot examine it");
	archive_entry_linkify(layer->links, &entry, &spare);

	/* They say nothing once the links are found, and would make equal layers differ. */
	archive_entry_set_dev(entry, 0);
	archive_entry_set_ino(entry, 0);
	if (S_ISREG(status->st_mode) && !archive_entry_hardlink(entry))
		return write_file(layer, fd, status->st_size, err);
	return write_header(layer, err);
}

int layer_add_whiteout(struct layer *layer, const char *folder, const char *name, struct error *err)
{
	char path[PATH_MAX + NAME_MAX + sizeof(LAYER_WHITEOUT)];

	if (strlen(LAYER_WHITEOUT) + strlen(name) > NAME_MAX) {
		error_set(err, ERROR_TOO_LARGE,
			  "/%.200s%.100s...: a layer cannot delete a name of over %zu bytes",
			  folder, name, NAME_MAX - strlen(LAYER_WHITEOUT));
		return error_remedy(err, "leave an empty file of that name");
	}
	snprintf(path, sizeof(path), "%s" LAYER_WHITEOUT "%s", folder, name);
	archive_entry_copy_pathname(archive_entry_clear(layer->entry), path);
	archive_entry_set_mode(layer->entry, S_IFREG);
	archive_entry_set_size(layer->entry, 0);
	return write_header(layer, err);
}

int layer_end(struct layer *layer, struct error *err)
{
	return archive_write_close(layer->archive) == ARCHIVE_OK ? 0 : cannot_write(layer, err);
}
