/* Making, moving and removing names. */
#include "runtime/init/builtin.h"

#include <fcntl.h>
#include <string.h>

#include "runtime/base/file.h"
#include "runtime/init/draft.h"
#include "runtime/init/reach.h"
#include "runtime/init/tree_build.h"
#include "runtime/init/tree_erase.h"
#include "runtime/init/tree_walk.h"

#define AUTO_DESTINATION CLEANUP(destination_close)

static int make_folder(const struct destination *destination, int64_t mode, struct error *err)
{
	if (destination_make_parents(destination, err) < 0)
		return -1;

	/* Another caller may just have made it. */
	if (mkdir(destination->path, mode < 0 ? 0755 : mode & ACCESSPERMS) < 0)
		return errno == EEXIST ? 0 : error_sys(err, "cannot make %s", destination->path);
	if (mode >= 0 && tree_build_set_mode(AT_FDCWD, destination->path, mode) < 0)
		return error_sys(err, "cannot set the mode of %s", destination->path);
	return 0;
}

int builtin_mkdir(const struct builtin_request *request, struct error *err)
{
	AUTO_DESTINATION struct destination destination = { .folder_fd = -1 };

	if (destination_open(&destination, request->path, DESTINATION_FOLDER, err) < 0)
		return -1;
	if (destination_stands(&destination) || make_folder(&destination, request->mode, err) == 0)
		return builtin_describe(request->path, true, err);
	destination_unmake_parents(&destination);
	return -1;
}

/* Everything that would stop its removal at the last step, after what it holds had gone. */
static int open_removable(struct destination *source, const char *path, struct error *err)
{
	if (destination_open(source, path, DESTINATION_NAME, err) < 0 ||
	    reach_check_unmounted(AT_FDCWD, source->path, path, err) < 0)
		return -1;

	const char *name = basename(source->path);
	if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
		return builtin_refuse(err, EINVAL, "the path %s ends in \"%s\", not in a name",
				      path, name);
	if (faccessat(source->folder_fd, ".", W_OK, 0) < 0)
		return error_sys(err, "cannot remove %s", path);
	return 0;
}

int builtin_remove(const struct builtin_request *request, struct error *err)
{
	AUTO_DESTINATION struct destination source = { .folder_fd = -1 };

	if (open_removable(&source, request->path, err) < 0 ||
	    builtin_describe(source.path, false, err) < 0)
		return -1;
	return tree_erase(AT_FDCWD, source.path, request->recursive > 0 ? ERASE_TREE : ERASE_ONE,
			  err);
}

struct copy {
	struct tree_builder builder;
	struct archive_entry *entry;
	int from_fd;
};

static int write_piece(void *context, const void *data, size_t length, struct error *err)
{
	if (file_write_all(*(int *)context, data, length) < 0)
		return error_sys(err, "cannot write it");
	return 0;
}

static int copy_contents(void *context, int fd, struct error *err)
{
	const struct copy *copy = context;

	return reach_pour(copy->from_fd, archive_entry_size(copy->entry), "it", write_piece, &fd,
			  err);
}

static int copy_entry(void *context, struct archive_entry *entry, int fd, struct error *err)
{
	struct copy *copy = context;

	copy->entry = entry;
	copy->from_fd = fd;
	if (tree_build_add(&copy->builder, entry, err) == 0)
		return 0;

	/* To the walk, ENOENT would mean that the source had vanished, and may be left out. */
	if (err->errnum == ENOENT)
		err->errnum = ESTALE;
	return -1;
}

/* The source goes only once all of it is in its new place. */
static int move_by_copying(const char *path, struct draft *draft, unsigned flags, struct error *err)
{
	struct copy copy = { .builder = { .keeps_owners = geteuid() == 0,
					  .fill = copy_contents,
					  .context = &copy } };
	const struct tree_visitor visitor = { copy_entry, &copy, .refuses_mounts = true };

	if (draft_begin(draft, err) < 0)
		return -1;
	copy.builder.draft_fd = draft->fd;
	if (tree_walk(path, &visitor, err) < 0)
		return error_prefix(err, "cannot move %s", path);
	if (draft_commit(draft, flags, err) < 0)
		return -1;
	if (tree_erase(AT_FDCWD, path, ERASE_TREE, err) < 0)
		return error_prefix(err, "%s was copied, but remains", path);
	return 0;
}

static int move(const char *path, struct draft *draft, unsigned flags, struct error *err)
{
	const struct destination *to = &draft->destination;
	struct stat status;

	if (flags && lstat(to->path, &status) == 0) {
		error_set(err, ERROR_CONFLICT, "%s exists", to->path);
		err->errnum = EEXIST;
		return error_remedy(err, "give the whole new path, or set replace=true");
	}
	if (destination_make_parents(to, err) < 0)
		return -1;
	if (renameat2(AT_FDCWD, path, AT_FDCWD, to->path, flags) == 0)
		return 0;
	if (errno == EXDEV)
		return move_by_copying(path, draft, flags, err);
	return error_sys(err, "cannot move %s to %s", path, to->path);
}

int builtin_move(const struct builtin_request *request, struct error *err)
{
	AUTO_DESTINATION struct destination source = { .folder_fd = -1 };
	AUTO_DRAFT struct draft draft = DRAFT_EMPTY;

	if (open_removable(&source, request->path, err) < 0 ||
	    destination_open(&draft.destination, request->to, DESTINATION_NAME, err) < 0)
		return -1;
	if (move(source.path, &draft, request->replace > 0 ? 0 : RENAME_NOREPLACE, err) == 0)
		return builtin_describe(draft.destination.path, false, err);
	destination_unmake_parents(&draft.destination);
	return -1;
}
