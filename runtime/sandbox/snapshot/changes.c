/*
 * The root is read as the session sees it, and compared with the image. Reading the overlay's upper
 * layer would be quicker, but takes real root, and a second implementation of its whiteouts, opaque
 * folders and redirects. Here a renamed folder is simply one that went and one that came.
 *
 * Every step opens one name under a descriptor, through no link and into no mount.
 */
#include "runtime/sandbox/snapshot/changes.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"
#include "runtime/sandbox/scratch_tree.h"
#include "runtime/sandbox/snapshot/runtime_files.h"

/* Below the unpacker's limits, with room for the scratch's prefix. */
#define MOST_DEPTH 250
#define LONGEST_PATH 4000

/* What runtime/sandbox/rootfs.c mounts again, to keep it writable. */
static const char *const rebound_folders[] = { "run", "root", "home", NULL };

struct walk {
	struct layer *layer;
	int root_fd;
	const struct runtime_files *runtime; /* NULL in the scratch */
	char path[PATH_MAX + NAME_MAX];
	size_t prefix; /* of `path`, which is not the session's */
	int depth;
};

/* A folder of the session, and the image's at the same path or -1. */
struct pair {
	int fd, image_fd;
};

static bool is_among(const char *name, const char *const *names)
{
	while (*names && strcmp(*names, name) != 0)
		names++;
	return *names;
}

static bool is_storable(mode_t mode)
{
	return S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode) || S_ISFIFO(mode);
}

static bool same_time(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/*
 * Any change copies a file up, which gives it a new ctime, and its folders too. The inode tells a
 * file from its twin in a renamed folder; the overlay may use the number's high bits for itself.
 */
static bool is_unchanged(const struct stat *now, const struct stat *image)
{
	return same_time(now->st_ctim, image->st_ctim) && same_time(now->st_mtim, image->st_mtim) &&
	       now->st_mode == image->st_mode && now->st_uid == image->st_uid &&
	       now->st_gid == image->st_gid && now->st_size == image->st_size &&
	       (S_ISDIR(now->st_mode) || (uint32_t)now->st_ino == (uint32_t)image->st_ino);
}

static int name_path(const struct walk *walk, struct error *err)
{
	return error_prefix(err, "/%.200s", walk->path + walk->prefix);
}

static int cannot_read(const struct walk *walk, struct error *err)
{
	error_sys(err, "cannot read it");
	return name_path(walk, err);
}

static int add(struct walk *walk, int fd, const struct stat *status, struct error *err)
{
	return layer_add(walk->layer, walk->path, fd, status, err) < 0 ? name_path(walk, err) : 0;
}

static bool is_gone(int dir_fd, const char *name)
{
	AUTO_CLOSE int fd = scratch_tree_open_child(dir_fd, name, O_PATH);
	struct stat status;

	return fd < 0 ? errno == ENOENT : fstat(fd, &status) == 0 && !is_storable(status.st_mode);
}

static int add_whiteouts(struct walk *walk, struct pair folder, struct error *err)
{
	AUTO_DIR DIR *image = file_list_at(folder.image_fd, ".");
	const struct dirent *child;

	if (!image)
		return cannot_read(walk, err);
	while ((child = file_next_entry(image)))
		if (is_gone(folder.fd, child->d_name) &&
		    layer_add_whiteout(walk->layer, walk->path, child->d_name, err) < 0)
			return -1;
	return errno ? cannot_read(walk, err) : 0;
}

static int check_name(const struct walk *walk, const char *name, struct error *err)
{
	if (text_starts_with(name, LAYER_WHITEOUT))
		error_set(err, ERROR_INVALID, "an image cannot hold a name that starts with .wh.");
	else if (walk->depth >= MOST_DEPTH)
		error_set(err, ERROR_TOO_LARGE, "folders here are over %d deep", MOST_DEPTH);
	else if (strlen(walk->path) - walk->prefix > LONGEST_PATH)
		error_set(err, ERROR_TOO_LARGE, "a path here is over %d bytes", LONGEST_PATH);
	else
		return 0;
	error_remedy(err, "move or remove it first");
	return name_path(walk, err);
}

static int walk_entry(struct walk *walk, struct pair parent, const char *name, struct error *err);

static int walk_children(struct walk *walk, struct pair folder, struct error *err)
{
	AUTO_DIR DIR *list = file_list_at(folder.fd, ".");
	size_t length = strlen(walk->path);
	const struct dirent *child;
	struct stat status;

	if (!list || fstat(folder.fd, &status) < 0)
		return cannot_read(walk, err);
	if (folder.image_fd >= 0 && add_whiteouts(walk, folder, err) < 0)
		return -1;

	while ((child = file_next_entry(list))) {
		if (walk->runtime && runtime_files_include(walk->runtime, &status, child->d_name))
			continue;
		text_copy(walk->path + length, sizeof(walk->path) - length, child->d_name);
		if (check_name(walk, child->d_name, err) < 0 ||
		    walk_entry(walk, folder, child->d_name, err) < 0)
			return -1;
		walk->path[length] = '\0';
	}
	return errno ? cannot_read(walk, err) : 0;
}

static int walk_folder(struct walk *walk, struct pair folder, struct error *err)
{
	size_t length = strlen(walk->path);

	text_copy(walk->path + length, sizeof(walk->path) - length, "/");
	walk->depth++;

	int result = walk_children(walk, folder, err);
	walk->depth--;
	return result;
}

/* Only a session that is not frozen can put something else in its place between the two opens. */
static int open_to_read(int dir_fd, const char *name, struct stat *status)
{
	AUTO_CLOSE int fd = scratch_tree_open_child(dir_fd, name, O_RDONLY);
	mode_t type = status->st_mode & S_IFMT;

	if (fd < 0 || fstat(fd, status) < 0)
		return -1;
	errno = EBUSY;
	return (status->st_mode & S_IFMT) == type ? take_fd(&fd) : -1;
}

static int add_changed(struct walk *walk, int dir_fd, const char *name, int path_fd,
		       struct stat *status, off_t image_size, struct error *err)
{
	if (S_ISLNK(status->st_mode) || S_ISFIFO(status->st_mode))
		return add(walk, path_fd, status, err);

	AUTO_CLOSE int fd = S_ISDIR(status->st_mode) ? open_to_read(path_fd, ".", status)
						     : open_to_read(dir_fd, name, status);
	if (fd < 0)
		return cannot_read(walk, err);
	if (S_ISREG(status->st_mode) && walk->runtime)
		status->st_size -=
			runtime_files_appended(walk->runtime, fd, image_size, status->st_size);
	return add(walk, fd, status, err);
}

static int walk_entry(struct walk *walk, struct pair parent, const char *name, struct error *err)
{
	AUTO_CLOSE int fd = scratch_tree_open_child(parent.fd, name, O_PATH);
	struct stat status, image = { 0 };

	if (fd < 0 && errno == EXDEV && walk->depth == 0 && is_among(name, rebound_folders))
		fd = scratch_tree_open_folder(walk->root_fd, name, "/");
	if (fd < 0 && (errno == EXDEV || errno == ENOENT || errno == ENOTDIR))
		return 0;
	if (fd < 0 || fstat(fd, &status) < 0 ||
	    (parent.image_fd >= 0 &&
	     fstatat(parent.image_fd, name, &image, AT_SYMLINK_NOFOLLOW) < 0 && errno != ENOENT))
		return cannot_read(walk, err);
	if (is_storable(status.st_mode) && !is_unchanged(&status, &image) &&
	    add_changed(walk, parent.fd, name, fd, &status, image.st_size, err) < 0)
		return -1;
	if (!S_ISDIR(status.st_mode))
		return 0;

	AUTO_CLOSE int image_fd = -1;
	if (S_ISDIR(image.st_mode)) {
		image_fd = scratch_tree_open_child(parent.image_fd, name, O_PATH);
		if (image_fd < 0)
			return cannot_read(walk, err);
	}
	return walk_folder(walk, (struct pair){ fd, image_fd }, err);
}

int changes_add_root(struct layer *layer, int root_fd, int image_fd, struct error *err)
{
	struct runtime_files runtime;
	struct walk walk = { .layer = layer, .root_fd = root_fd, .runtime = &runtime };

	runtime_files_find(&runtime, root_fd);
	return walk_children(&walk, (struct pair){ root_fd, image_fd }, err);
}

static bool is_empty(int fd)
{
	AUTO_DIR DIR *list = file_list_at(fd, ".");

	return list && !file_next_entry(list) && !errno;
}

int changes_add_scratch(struct layer *layer, int root_fd, const char *path, struct error *err)
{
	struct walk walk = { .layer = layer, .root_fd = root_fd, .prefix = strlen(LAYER_SCRATCH) };
	struct stat status;

	snprintf(walk.path, sizeof(walk.path), LAYER_SCRATCH "%s", path);

	/* A session can move /var away, and put anything in its place. */
	AUTO_CLOSE int fd = scratch_tree_open_folder(root_fd, path, "dev");
	if (fd < 0 && (errno == EXDEV || errno == ENOENT || errno == ENOTDIR || errno == ELOOP))
		return 0;
	if (fd < 0 || fstat(fd, &status) < 0)
		return cannot_read(&walk, err);
	if (is_empty(fd))
		return 0;
	if (add(&walk, fd, &status, err) < 0)
		return -1;
	return walk_folder(&walk, (struct pair){ fd, -1 }, err);
}
