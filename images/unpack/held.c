#include "images/unpack/held.h"

#include <fcntl.h>
#include <inttypes.h>
#include <search.h>

#include "images/unpack/metadata.h"
#include "images/unpack/walk.h"
#include "runtime/base/file.h"
#include "runtime/base/text.h"
#include "runtime/base/units.h"

#define NUMBER_SIZE 24
#define PRIVATE_MAX_SIZE (64 * KIB)
#define PLACING "placing"

static const char *name_for(char out[NUMBER_SIZE], int64_t number)
{
	snprintf(out, NUMBER_SIZE, "%" PRId64, number);
	return out;
}

int held_stat(const struct held *held, int64_t number, struct stat *info)
{
	char name[NUMBER_SIZE];

	return fstatat(held->fd, name_for(name, number), info, AT_SYMLINK_NOFOLLOW);
}

int held_open(struct held *held, const char *path, uint64_t room, struct error *err)
{
	*held = (struct held){ .fd = -1, .room = room };
	if (mkdirat(AT_FDCWD, path, 0700) == 0 || errno == EEXIST)
		held->fd = open(path, OPEN_DIRECTORY);
	if (held->fd < 0)
		return error_sys(err, "cannot make a directory for shared files");
	for (struct stat info; held_stat(held, held->count, &info) == 0; held->count++) {
		struct held_note *note = held_note(held, info.st_ino, err);

		if (!note)
			return -1;
		note->number = held->count;
	}
	return 0;
}

void held_close(struct held *held)
{
	close_fd(&held->fd);
	tdestroy(take_ptr(&held->notes), free);
}

/* cron, logrotate and mail servers distrust a file with several links. */
bool held_is_private(const char *path, const struct stat *info)
{
	return (uint64_t)info->st_size <= PRIVATE_MAX_SIZE &&
	       (text_starts_with(path, "etc/") || text_starts_with(path, "var/"));
}

int64_t held_link(struct held *held, int dir_fd, const char *name)
{
	char own[NUMBER_SIZE];

	return linkat(dir_fd, name, held->fd, name_for(own, held->count), 0) < 0 ? -1
										 : held->count++;
}

static int copy_file(const struct walk_entry *from, struct archive_entry *header, int dir_fd,
		     const char *name)
{
	AUTO_CLOSE int in = walk_open(from);
	AUTO_CLOSE int out = openat(dir_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	ssize_t n = in < 0 || out < 0 ? -1 : 1;

	while (n > 0)
		n = copy_file_range(in, NULL, out, NULL, GIB, 0);
	return n < 0 ? -1 : metadata_apply(out, header, "", &(struct warnings){ 0 });
}

static int copy(struct held *held, int dir_fd, const char *name, const char *own, struct error *err)
{
	struct walk_entry from = { .dir_fd = dir_fd, .name = name, .path = name };

	if (fstatat(dir_fd, name, &from.info, AT_SYMLINK_NOFOLLOW) < 0)
		return error_sys(err, "cannot examine it");
	if (!S_ISREG(from.info.st_mode) || (uint64_t)from.info.st_size > held->room)
		return error_set(err, ERROR_TOO_LARGE,
				 "there is no room to copy it, nor to link it");
	held->room -= from.info.st_size;

	AUTO_HEADER struct archive_entry *header = walk_describe(&from, err);
	if (!header)
		return -1;
	return copy_file(&from, header, held->fd, own) < 0 ? error_sys(err, "cannot copy it") : 0;
}

int64_t held_copy(struct held *held, int dir_fd, const char *name, struct error *err)
{
	char own[NUMBER_SIZE];

	return copy(held, dir_fd, name, name_for(own, held->count), err) < 0 ? -1 : held->count++;
}

int held_place(struct held *held, int64_t number, int dir_fd, const char *name, struct error *err)
{
	char own[NUMBER_SIZE];

	while (linkat(held->fd, name_for(own, number), held->fd, PLACING, 0) < 0) {
		/* An inode has only so many links, and other images may have used them up. */
		if (errno != EMLINK)
			return error_sys(err, "cannot link it");
		if (copy(held, held->fd, own, PLACING, err) < 0)
			return -1;
		if (renameat(held->fd, PLACING, held->fd, own) < 0)
			return error_sys(err, "cannot keep its copy");
	}
	return renameat(held->fd, PLACING, dir_fd, name) < 0 ? error_sys(err, "cannot link it") : 0;
}

static int compare_notes(const void *a, const void *b)
{
	const struct held_note *left = a, *right = b;

	return (left->inode > right->inode) - (left->inode < right->inode);
}

struct held_note *held_note(struct held *held, ino_t inode, struct error *err)
{
	AUTO_FREE struct held_note *fresh = malloc(sizeof(*fresh));
	struct held_note **node = NULL;

	if (fresh) {
		*fresh = (struct held_note){ .inode = inode, .number = HELD_NONE };
		node = tsearch(fresh, &held->notes, compare_notes);
	}
	if (!node) {
		error_set(err, ERROR_TOO_LARGE, "there are too many files to keep in memory");
		return NULL;
	}
	return *node == fresh ? take_ptr(&fresh) : *node;
}
