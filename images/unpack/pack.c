#include "images/unpack/pack.h"

#include <ctype.h>
#include <string.h>

#include "images/unpack/input.h"
#include "images/unpack/limits.h"
#include "images/unpack/walk.h"

/*
 * Every tool reads attributes in the usual form, but libarchive escapes odd bytes in their names,
 * and no reader undoes that. Its own form keeps them.
 */
#define USUAL_OPTIONS "hdrcharset=BINARY,xattrheader=SCHILY"
#define EXACT_OPTIONS "hdrcharset=BINARY,xattrheader=LIBARCHIVE"

struct packing {
	struct archive *archive, *outer;
	struct archive_entry_linkresolver *links;
	struct digest_state *hash;
	uint64_t size;
	bool met_odd_attribute;
};

int pack_failed(struct archive *archive, struct error *err)
{
	return error_set(err, ERROR_INTERNAL, "cannot write the archive: %s",
			 archive_error_string(archive) ?: "its reader has gone");
}

static struct archive *new_archive(const char *options, struct error *err)
{
	struct archive *archive = archive_write_new();

	if (archive && archive_write_set_format_pax(archive) == ARCHIVE_OK &&
	    archive_write_set_options(archive, options) == ARCHIVE_OK &&
	    archive_write_set_bytes_per_block(archive, INPUT_BLOCK_SIZE) == ARCHIVE_OK &&
	    archive_write_set_bytes_in_last_block(archive, 1) == ARCHIVE_OK)
		return archive;
	archive_write_free(archive);
	error_set(err, ERROR_INTERNAL, "cannot set up libarchive");
	return NULL;
}

struct archive *pack_new_archive(struct error *err)
{
	return new_archive(USUAL_OPTIONS, err);
}

static bool has_odd_attribute(struct archive_entry *header)
{
	const char *name;
	const void *value;
	size_t size;

	archive_entry_xattr_reset(header);
	while (archive_entry_xattr_next(header, &name, &value, &size) == ARCHIVE_OK)
		for (; *name; name++)
			if (!isgraph((unsigned char)*name) || strchr("%=", *name))
				return true;
	return false;
}

static la_ssize_t emit(struct archive *archive, void *context, const void *data, size_t length)
{
	struct packing *packing = context;

	digest_add(packing->hash, data, length);
	packing->size += length;
	if (packing->outer && archive_write_data(packing->outer, data, length) != (ssize_t)length)
		return -1;
	return length;
}

static int pack_contents(struct packing *packing, const struct walk_entry *entry, struct error *err)
{
	AUTO_CLOSE int fd = walk_open(entry);
	char block[INPUT_BLOCK_SIZE];
	ssize_t n;

	while ((n = read(fd, block, sizeof(block))) > 0)
		if (archive_write_data(packing->archive, block, n) != n)
			return pack_failed(packing->archive, err);
	return n < 0 ? error_sys(err, "cannot read it") : 0;
}

static int pack_entry(void *context, const struct walk_entry *entry, struct error *err)
{
	struct packing *packing = context;
	AUTO_HEADER struct archive_entry *header = walk_describe(entry, err);
	struct archive_entry *unused;

	if (!header)
		return -1;
	packing->met_odd_attribute |= has_odd_attribute(header);
	archive_entry_linkify(packing->links, &header, &unused);

	bool has_contents = S_ISREG(entry->info.st_mode) && !archive_entry_hardlink(header);

	/* Holes are written out, and a small image can have petabytes of them. */
	if (has_contents && packing->size + entry->info.st_size > 2 * UNPACK_DEFAULT_MAX_BYTES)
		return error_set(err, ERROR_TOO_LARGE,
				 "the export would be over the limit of %ju GiB",
				 (uintmax_t)(2 * UNPACK_DEFAULT_MAX_BYTES / GIB));
	if (archive_write_header(packing->archive, header) < ARCHIVE_WARN)
		return pack_failed(packing->archive, err);
	return has_contents ? pack_contents(packing, entry, err) : 0;
}

static int pack(struct packing *packing, int root_fd, struct error *err)
{
	if (!packing->links)
		return error_set(err, ERROR_UNAVAILABLE, "out of memory");
	archive_entry_linkresolver_set_strategy(packing->links, ARCHIVE_FORMAT_TAR);
	if (archive_write_open(packing->archive, packing, NULL, emit, NULL) != ARCHIVE_OK)
		return pack_failed(packing->archive, err);
	if (walk_tree(root_fd, pack_entry, packing, err) < 0)
		return -1;
	return archive_write_close(packing->archive) == ARCHIVE_OK
		       ? 0
		       : pack_failed(packing->archive, err);
}

static int pack_tree(int root_fd, struct archive *outer, struct packed *packed, struct error *err)
{
	const char *options = packed->has_odd_attributes ? EXACT_OPTIONS : USUAL_OPTIONS;
	AUTO_DIGEST struct digest_state *hash = digest_begin(err);
	struct packing packing = { .outer = outer, .hash = hash };

	if (!hash || !(packing.archive = new_archive(options, err)))
		return -1;
	packing.links = archive_entry_linkresolver_new();

	int result = pack(&packing, root_fd, err);
	archive_write_fail(packing.archive);
	archive_write_free(packing.archive);
	archive_entry_linkresolver_free(packing.links);
	packed->size = packing.size;
	packed->has_odd_attributes = packing.met_odd_attribute;
	return result < 0 ? -1 : digest_end(hash, packed->digest, err);
}

int pack_measure(int root_fd, struct packed *packed, struct error *err)
{
	*packed = (struct packed){ 0 };
	if (pack_tree(root_fd, NULL, packed, err) < 0)
		return -1;
	return packed->has_odd_attributes ? pack_tree(root_fd, NULL, packed, err) : 0;
}

int pack_write(int root_fd, const struct packed *measured, struct archive *outer, struct error *err)
{
	struct packed sent = *measured;

	if (pack_tree(root_fd, outer, &sent, err) < 0)
		return -1;
	if (strcmp(sent.digest, measured->digest) != 0)
		return error_set(err, ERROR_INTERNAL, "the image changed while it was read");
	return 0;
}
