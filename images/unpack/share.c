/*
 * Within one tree, two names are one inode only if the layers made them so. So each inode of the
 * new tree is decided once, at its first name, and no inode of another image stands for two of
 * them.
 */
#include "images/unpack/share.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "images/unpack/held.h"
#include "images/unpack/path.h"
#include "images/unpack/walk.h"
#include "runtime/base/file.h"
#include "runtime/base/units.h"

#define COMPARE_SIZE (64 * 1024)

struct sharing {
	struct held held;
	int other_fds[UNPACK_MAX_OTHERS];
	size_t other_count;
	struct unpack_report *report;
};

static uint64_t stored_size(const struct stat *info)
{
	return MIN(info->st_size, info->st_blocks * 512);
}

static bool look_alike(const struct stat *a, const struct stat *b)
{
	return a->st_mode == b->st_mode && a->st_size == b->st_size && a->st_uid == b->st_uid &&
	       a->st_gid == b->st_gid && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
	       a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static bool has_no_attributes(const struct walk_entry *entry)
{
	struct error unused;
	AUTO_HEADER struct archive_entry *header = walk_describe(entry, &unused);

	return header && archive_entry_xattr_count(header) == 0;
}

static bool have_same_bytes(const struct walk_entry *a, const struct walk_entry *b)
{
	AUTO_CLOSE int a_fd = walk_open(a);
	AUTO_CLOSE int b_fd = walk_open(b);
	char left[COMPARE_SIZE], right[COMPARE_SIZE];
	ssize_t n;

	do {
		n = read(a_fd, left, sizeof(left));
		if (n < 0 || read(b_fd, right, sizeof(right)) != n || memcmp(left, right, n) != 0)
			return false;
	} while (n > 0);
	return true;
}

/* Holds the file that `other_fd` has at the same path, if it is the same and not yet used. */
static int64_t hold_twin(struct held *held, int other_fd, const struct walk_entry *entry)
{
	struct walk_entry twin = *entry;
	char parent[PATH_MAX];
	struct error unused;

	path_split(entry->path, parent);

	AUTO_CLOSE int dir_fd =
		file_open_in_root(other_fd, *parent ? parent : ".", O_PATH | O_DIRECTORY, 0);
	twin.dir_fd = dir_fd;
	if (dir_fd < 0 || fstatat(dir_fd, twin.name, &twin.info, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !look_alike(&entry->info, &twin.info))
		return HELD_NONE;

	struct held_note *note = held_note(held, twin.info.st_ino, &unused);
	if (!note || note->number != HELD_NONE || !has_no_attributes(entry) ||
	    !has_no_attributes(&twin) || !have_same_bytes(entry, &twin))
		return HELD_NONE;
	return note->number = held_link(held, dir_fd, twin.name);
}

/* A file that is mostly holes could take for ever to compare, and would save little. */
static bool is_worth_sharing(const struct walk_entry *entry)
{
	uint64_t stored = stored_size(&entry->info);

	return stored > 0 && (uint64_t)entry->info.st_size / 16 <= stored &&
	       !held_is_private(entry->path, &entry->info);
}

static int share_entry(void *context, const struct walk_entry *entry, struct error *err)
{
	struct sharing *sharing = context;
	struct held *held = &sharing->held;
	bool is_stub = S_ISSOCK(entry->info.st_mode);
	struct stat info = entry->info;

	sharing->report->entries += *entry->path != '\0';
	if (!is_stub && !S_ISREG(info.st_mode))
		return 0;
	if (is_stub && held_stat(held, entry->info.st_mtim.tv_sec, &info) < 0)
		return error_sys(err, "cannot find the file for its stub");

	struct held_note *note = held_note(held, info.st_ino, err);
	if (!note)
		return -1;
	if (!note->seen) {
		note->seen = true;
		sharing->report->bytes += stored_size(&info);
		if (!is_stub && is_worth_sharing(entry))
			for (size_t i = 0; i < sharing->other_count && note->number == HELD_NONE;
			     i++)
				note->number = hold_twin(held, sharing->other_fds[i], entry);
	}

	int64_t number = is_stub ? entry->info.st_mtim.tv_sec : note->number;
	return number == HELD_NONE ? 0 : held_place(held, number, entry->dir_fd, entry->name, err);
}

int share_files(const struct unpack_request *request, struct unpack_report *report,
		struct error *err)
{
	struct sharing sharing = { .report = report };
	AUTO_CLOSE int root_fd = open(request->tree, OPEN_DIRECTORY);

	if (root_fd < 0)
		return error_sys(err, "cannot open the image's directory");

	/* One that has been removed meanwhile only means that less is shared. */
	for (size_t i = 0; i < UNPACK_MAX_OTHERS && *request->others[i]; i++) {
		int fd = open(request->others[i], OPEN_DIRECTORY);

		if (fd >= 0)
			sharing.other_fds[sharing.other_count++] = fd;
	}

	bool failed = held_open(&sharing.held, request->held, request->limits.bytes, err) < 0 ||
		      walk_tree(root_fd, share_entry, &sharing, err) < 0;

	held_close(&sharing.held);
	while (sharing.other_count > 0)
		close(sharing.other_fds[--sharing.other_count]);
	return failed ? -1 : 0;
}
