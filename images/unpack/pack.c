#include "images/unpack/pack.h"

#include "images/unpack/input.h"
#include "images/unpack/limits.h"
#include "images/unpack/walk.h"

struct packing {
	struct archive *archive, *outer;
	struct archive_entry_linkresolver *links;
	struct digest_state *hash;
	uint64_t size;
};

int pack_failed(struct archive *archive, struct error *err)
{
	return error_set(err, ERROR_INTERNAL, "cannot write the archive: %s",
			 archive_error_string(archive) ?: "its reader has gone");
}

struct archive *pack_new_archive(struct error *err)
{
	struct archive *archive = archive_write_new();

	if (archive && archive_write_set_format_pax(archive) == ARCHIVE_OK &&
	    archive_write_set_options(archive, "hdrcharset=BINARY,xattrheader=SCHILY") ==
		    ARCHIVE_OK &&
	    archive_write_set_bytes_per_block(archive, INPUT_BLOCK_SIZE) == ARCHIVE_OK &&
	    archive_write_set_bytes_in_last_block(archive, 1) == ARCHIVE_OK)
		return archive;
	archive_write_free(archive);
	error_set(err, ERROR_INTERNAL, "cannot set up libarchive");
	return NULL;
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

int pack_tree(int root_fd, struct archive *outer, struct packed *packed, struct error *err)
{
	AUTO_DIGEST struct digest_state *hash = digest_begin(err);
	struct packing packing = { .outer = outer, .hash = hash };

	if (!hash || !(packing.archive = pack_new_archive(err)))
		return -1;
	packing.links = archive_entry_linkresolver_new();

	int result = pack(&packing, root_fd, err);
	archive_write_fail(packing.archive);
	archive_write_free(packing.archive);
	archive_entry_linkresolver_free(packing.links);
	packed->size = packing.size;
	return result < 0 ? -1 : digest_end(hash, packed->digest, err);
}
