#include "runtime/init/draft.h"

#include <fcntl.h>
#include <string.h>
#include <sys/random.h>

#include "runtime/base/file.h"
#include "runtime/init/builtin.h"
#include "runtime/init/reach.h"
#include "runtime/init/tree_erase.h"

int draft_begin(struct draft *draft, struct error *err)
{
	const struct destination *destination = &draft->destination;
	unsigned long long tag;

	if (getrandom(&tag, sizeof(tag), 0) != sizeof(tag))
		return error_sys(err, "cannot choose a name");
	snprintf(draft->name, sizeof(draft->name), ".sessiond-%016llx", tag);
	if (mkdirat(destination->folder_fd, draft->name, 0700) == 0)
		draft->fd = openat(destination->folder_fd, draft->name,
				   O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return draft->fd < 0 ? error_sys(err, "cannot write %s", destination->path) : 0;
}

void draft_discard(struct draft *draft)
{
	struct error ignored;

	close_fd(&draft->fd);
	if (*draft->name)
		tree_erase(draft->destination.folder_fd, draft->name, ERASE_OWN, &ignored);
	destination_close(&draft->destination);
}

/* Moving a folder rewrites its "..", so for that moment its owner must be able to write it. */
static int move_out(int from_fd, const char *name, int to_fd, const char *to, unsigned flags)
{
	struct stat status;

	if (fstatat(from_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	if (!S_ISDIR(status.st_mode) || status.st_mode & S_IWUSR)
		return renameat2(from_fd, name, to_fd, to, flags);
	if (fchmodat(from_fd, name, S_IRWXU, 0) < 0)
		return -1;

	AUTO_CLOSE int fd = openat(from_fd, name, OPEN_DIRECTORY);
	if (fd < 0 || renameat2(from_fd, name, to_fd, to, flags) < 0)
		return -1;
	return fchmod(fd, status.st_mode & ALLPERMS);
}

int draft_commit(const struct draft *draft, unsigned flags, struct error *err)
{
	const struct destination *destination = &draft->destination;

	if (destination_make_parents(destination, err) == 0) {
		if (move_out(draft->fd, DRAFT_TOP, AT_FDCWD, destination->path, flags) == 0)
			return 0;
		error_sys(err, "cannot write %s", destination->path);
	}
	destination_unmake_parents(destination);
	return -1;
}

struct merge {
	bool rehearsal;
	char shown[PATH_MAX];
};

/* Returns 1 if both are folders, and 0 if the new one can simply take the name. */
static int compare(const struct merge *merge, int from_fd, int to_fd, const char *name,
		   struct error *err)
{
	struct stat new, old;

	if (fstatat(to_fd, name, &old, AT_SYMLINK_NOFOLLOW) < 0 && errno == ENOENT)
		return 0;
	if (reach_check_unmounted(to_fd, name, merge->shown, err) < 0) {
		if (err->errnum == EBUSY)
			error_remedy(err, "send its part of the tree to that path");
		return -1;
	}
	if (fstatat(to_fd, name, &old, AT_SYMLINK_NOFOLLOW) < 0 ||
	    fstatat(from_fd, name, &new, AT_SYMLINK_NOFOLLOW) < 0)
		return error_sys(err, "cannot examine %s", merge->shown);
	if (S_ISDIR(new.st_mode) != S_ISDIR(old.st_mode))
		return builtin_refuse(err, EEXIST, "%s is a folder in the %s, but not in the %s",
				      merge->shown, S_ISDIR(old.st_mode) ? "session" : "archive",
				      S_ISDIR(old.st_mode) ? "archive" : "session");
	return S_ISDIR(new.st_mode);
}

/* Whether rename will let us put something at `name`. In a sticky folder only an owner may. */
static int check_allowed(int to_fd, const char *name)
{
	struct stat folder, old;
	uid_t user = geteuid();

	if (faccessat(to_fd, ".", W_OK | X_OK, 0) < 0 || fstat(to_fd, &folder) < 0)
		return -1;
	if (user == 0 || !(folder.st_mode & S_ISVTX) || folder.st_uid == user ||
	    fstatat(to_fd, name, &old, AT_SYMLINK_NOFOLLOW) < 0 || old.st_uid == user)
		return 0;
	errno = EPERM;
	return -1;
}

static int merge_folder(struct merge *merge, int from_parent, const char *from_name, int to_fd,
			struct error *err);

static int merge_entry(struct merge *merge, int from_fd, int to_fd, const char *name,
		       struct error *err)
{
	int both_folders = compare(merge, from_fd, to_fd, name, err);
	struct stat status;

	if (both_folders < 0)
		return -1;
	if (both_folders) {
		AUTO_CLOSE int fd = reach_open(to_fd, name, merge->shown,
					       O_PATH | O_DIRECTORY | O_NOFOLLOW, &status, err);

		return fd < 0 ? -1 : merge_folder(merge, from_fd, name, fd, err);
	}
	if ((merge->rehearsal ? check_allowed(to_fd, name)
			      : move_out(from_fd, name, to_fd, name, 0)) < 0)
		return error_sys(err, "cannot write %s", merge->shown);
	return 0;
}

/* The draft's folder is only emptied, so its mode no longer matters. */
static int merge_folder(struct merge *merge, int from_parent, const char *from_name, int to_fd,
			struct error *err)
{
	size_t length = strlen(merge->shown);
	AUTO_DIR DIR *from = fchmodat(from_parent, from_name, S_IRWXU, 0) < 0
				     ? NULL
				     : file_list_at(from_parent, from_name);

	if (!from)
		return error_sys(err, "cannot write %s", merge->shown);
	for (struct dirent *entry; (entry = file_next_entry(from));) {
		snprintf(merge->shown + length, sizeof(merge->shown) - length, "%s%s",
			 merge->shown[length - 1] == '/' ? "" : "/", entry->d_name);
		if (merge_entry(merge, dirfd(from), to_fd, entry->d_name, err) < 0)
			return -1;
	}
	merge->shown[length] = '\0';
	return errno ? error_sys(err, "cannot write %s", merge->shown) : 0;
}

int draft_merge(const struct draft *draft, struct error *err)
{
	struct merge merge = { .rehearsal = true };

	memcpy(merge.shown, draft->destination.path, sizeof(merge.shown));
	if (merge_folder(&merge, draft->fd, DRAFT_TOP, draft->destination.folder_fd, err) < 0)
		return -1;
	merge.rehearsal = false;
	return merge_folder(&merge, draft->fd, DRAFT_TOP, draft->destination.folder_fd, err);
}
