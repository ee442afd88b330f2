#include "images/unpack/skeleton.h"

#include <fcntl.h>

#include "images/unpack/held.h"
#include "images/unpack/metadata.h"
#include "images/unpack/path.h"
#include "images/unpack/tree.h"
#include "images/unpack/walk.h"
#include "runtime/base/file.h"

struct skeleton {
	struct tree tree;
	struct held held;
	struct warnings unused;
};

static int make_stub(struct held *held, const struct walk_entry *from, struct held_note *note,
		     int dir_fd, struct error *err)
{
	if (note->number == HELD_NONE && !held_is_private(from->path, &from->info))
		note->number = held_link(held, from->dir_fd, from->name);
	if (note->number == HELD_NONE)
		note->number = held_copy(held, from->dir_fd, from->name, err);
	if (note->number == HELD_NONE)
		return -1;

	const struct timespec times[2] = { { note->number, 0 }, { note->number, 0 } };
	if (mknodat(dir_fd, from->name, S_IFSOCK, 0) < 0 ||
	    utimensat(dir_fd, from->name, times, AT_SYMLINK_NOFOLLOW) < 0)
		return error_sys(err, "cannot make its stub");
	return 0;
}

static int make_directory(struct skeleton *skeleton, const struct walk_entry *from,
			  struct archive_entry *header, int dir_fd)
{
	if (*from->path && mkdirat(dir_fd, from->name, 0700) < 0)
		return -1;

	AUTO_CLOSE int fd = openat(dir_fd, from->name, OPEN_DIRECTORY);
	return fd < 0 ? -1 : metadata_apply(fd, header, "", &skeleton->unused);
}

static int make_link_or_fifo(struct skeleton *skeleton, const struct walk_entry *from,
			     struct archive_entry *header, int dir_fd)
{
	const char *target = archive_entry_symlink(header);

	if ((target ? symlinkat(target, dir_fd, from->name)
		    : mknodat(dir_fd, from->name, S_IFIFO, 0)) < 0)
		return -1;
	return metadata_apply_at(dir_fd, from->name, header, "", &skeleton->unused);
}

static int make_likeness(struct skeleton *skeleton, const struct walk_entry *from, int dir_fd,
			 struct error *err)
{
	AUTO_HEADER struct archive_entry *header = walk_describe(from, err);

	if (!header)
		return -1;
	if ((S_ISDIR(from->info.st_mode) ? make_directory : make_link_or_fifo)(skeleton, from,
									       header, dir_fd) < 0)
		return error_sys(err, "cannot copy it");
	return 0;
}

static int copy_entry(void *context, const struct walk_entry *from, struct error *err)
{
	struct skeleton *skeleton = context;
	struct held *held = &skeleton->held;
	char parent[PATH_MAX];

	path_split(from->path, parent);

	int dir_fd =
		*from->path ? tree_enter_existing(&skeleton->tree, parent) : skeleton->tree.root_fd;
	if (dir_fd < 0)
		return error_sys(err, "cannot open its parent's copy");
	if (S_ISDIR(from->info.st_mode))
		return make_likeness(skeleton, from, dir_fd, err);

	/* Names that are one inode in the base stay so. */
	struct held_note *note = held_note(held, from->info.st_ino, err);
	if (!note)
		return -1;
	if (S_ISREG(from->info.st_mode))
		return make_stub(held, from, note, dir_fd, err);
	if (note->number != HELD_NONE)
		return held_place(held, note->number, dir_fd, from->name, err);
	if (make_likeness(skeleton, from, dir_fd, err) < 0)
		return -1;
	if (from->info.st_nlink > 1)
		note->number = held_link(held, dir_fd, from->name);
	return 0;
}

int skeleton_make(const struct unpack_request *request, struct error *err)
{
	umask(0);
	if (mkdirat(AT_FDCWD, request->tree, 0755) < 0)
		return error_sys(err, "cannot make the image's directory");

	AUTO_CLOSE int root_fd = open(request->tree, OPEN_DIRECTORY);
	AUTO_CLOSE int base_fd = root_fd < 0 ? -1 : open(request->others[0], OPEN_DIRECTORY);
	if (base_fd < 0)
		return error_sys(err, "cannot open the base image");

	struct skeleton skeleton = { .tree = { .root_fd = root_fd, .current_fd = -1 } };
	bool failed = held_open(&skeleton.held, request->held, request->limits.bytes, err) < 0 ||
		      walk_tree(base_fd, copy_entry, &skeleton, err) < 0;

	tree_leave(&skeleton.tree);
	held_close(&skeleton.held);
	return failed ? error_prefix(err, "cannot copy the base image") : 0;
}
