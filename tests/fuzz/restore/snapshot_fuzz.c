/*
 * The input is steps, each a letter of act() and "NAME" or "NAME|ARGUMENT". All of them make a
 * session's tree, and those before a step "=" its image. The layer that session-snapshot writes,
 * unpacked on the image, has to give the session's tree; and so has the tree taken as a scratch.
 */
#include <archive.h>
#include <archive_entry.h>
#include <sys/fsuid.h>
#include <sys/param.h>
#include <sys/xattr.h>

#include "images/unpack/extraction.h"
#include "runtime/base/units.h"
#include "runtime/sandbox/scratch_tree.h"
#include "runtime/sandbox/snapshot/changes.h"
#include "tests/fuzz/images/unpacking.h"
#include "tests/fuzz/steps.h"

#define MOST_STEPS 40
#define MOST_FOLDERS 300

/* No session's file has it. Made in one tick of the clock, two folders might look unchanged. */
#define IMAGE_GROUP 65535

#define REQUIRE_INSIDE(condition)                                                                  \
	((condition) ? (void)0 : (__asan_on_error(), broken(#condition, __LINE__)))

struct builder {
	bool is_image;
	int top_fd, folder_fd;
	int file_fd; /* the last that was written */
	int folders;
};

static int replace(int *fd, int new_fd)
{
	if (new_fd < 0)
		return -1;
	close_fd(fd);
	return *fd = new_fd;
}

static int descend(struct builder *builder, const char *name, int levels)
{
	do {
		mkdirat(builder->folder_fd, name, 0755);
		replace(&builder->folder_fd, openat(builder->folder_fd, name, OPEN_DIRECTORY));
	} while (--levels > 0 && ++builder->folders < MOST_FOLDERS);
	return 0;
}

static int open_file(struct builder *builder, const char *name)
{
	return replace(&builder->file_fd,
		       openat(builder->folder_fd, name, O_RDWR | O_CREAT | O_NOFOLLOW, 0644));
}

/* `text` is "NAME:VALUE". An image keeps none that overlayfs might obey. */
static int set_attribute(int dir_fd, const char *name, const char *text)
{
	AUTO_CLOSE int fd = scratch_tree_open_child(dir_fd, name, O_RDONLY);
	int length = strcspn(text, ":");
	char key[XATTR_NAME_MAX + 1];

	snprintf(key, sizeof(key), "user.%.*s", length, text);
	text += length + (text[length] == ':');
	return strstr(key, ".overlay.") ? -1 : fsetxattr(fd, key, text, strlen(text), 0);
}

static int act(struct builder *builder, char letter, const char *name, const char *argument)
{
	int fd = builder->folder_fd;
	char *rest;
	long long number = strtoll(argument, &rest, 0);
	uint16_t small = number;
	struct timespec time = { number, strtoul(rest, NULL, 0) % 1000000000 };
	struct stat status;

	switch (letter) {
	case 'd':
		return descend(builder, name, small);
	case 'f':
		return pwrite(open_file(builder, name), rest, strlen(rest), small * 1000L);
	case 'z':
		return ftruncate(open_file(builder, name), small * 512L);
	case 'l':
		return linkat(builder->file_fd, "", fd, name, AT_EMPTY_PATH);
	case 's':
		return symlinkat(argument, fd, name);
	case 'p':
		return mknodat(fd, name, S_IFIFO | 0644, 0);
	case 'w': /* as a device, it is overlayfs's whiteout */
		return builder->is_image ? -1 : mknodat(fd, name, small ? S_IFSOCK : S_IFCHR, 0);
	case 'x':
		return erase_at(fd, name);
	case 'a':
		return set_attribute(fd, name, argument);
	case 'm':
		if (fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || S_ISLNK(status.st_mode))
			return -1;
		return fchmodat(fd, name, small & ALLPERMS, 0);
	case 'o':
		return fchownat(fd, name, small, builder->is_image ? IMAGE_GROUP : small / 2,
				AT_SYMLINK_NOFOLLOW);
	case 't':
		return utimensat(fd, name, (struct timespec[]){ time, time }, AT_SYMLINK_NOFOLLOW);
	default:
		return -1;
	}
}

static void take(struct builder *builder, char *text)
{
	if (*text == '/' || *text == '=') {
		replace(&builder->folder_fd, dup(builder->top_fd));
		return;
	}

	char *argument = text + !!*text;
	const char *name = strsep(&argument, "|");
	if (*name && !strchr(name, '/') && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
	    !(builder->is_image && text_starts_with(name, LAYER_WHITEOUT)))
		act(builder, *text, name, argument ?: "");
}

static int build(const char *tree, bool is_image, const char *data, size_t size)
{
	struct builder builder = { .is_image = is_image, .file_fd = -1 };
	struct step step = { .next = data };

	setfsgid(is_image ? IMAGE_GROUP : 0);
	REQUIRE_INSIDE(mkdir(tree, 0755) == 0);
	builder.top_fd = open(tree, OPEN_DIRECTORY);
	builder.folder_fd = dup(builder.top_fd);
	for (int i = 0; i < MOST_STEPS && step_next(&step, data + size); i++) {
		AUTO_FREE char *text = strndup(step.data, step.end - step.data);

		if (is_image && *text == '=')
			break;
		take(&builder, text);
	}
	setfsgid(0);
	close_fd(&builder.folder_fd);
	close_fd(&builder.file_fd);
	return builder.top_fd;
}

static int require_attribute(void *other_fd, const char *name, const void *value, size_t size)
{
	static char other[XATTR_SIZE_MAX];

	REQUIRE_INSIDE(fgetxattr(*(int *)other_fd, name, other, sizeof(other)) == (ssize_t)size &&
		       memcmp(value, other, size) == 0);
	return 0;
}

/* The other has all of this one's attributes, and its bytes outside holes. */
static void require_held(int fd, int other_fd, const struct stat *status)
{
	static char ours[BLOCK], theirs[BLOCK];
	struct extent extent = { 0 };

	REQUIRE_INSIDE(scratch_tree_visit_attributes(fd, require_attribute, &other_fd) == 0);
	while (S_ISREG(status->st_mode) &&
	       scratch_tree_next_extent(fd, status->st_size, &extent) > 0)
		for (off_t at = extent.start; at < extent.end; at += BLOCK) {
			ssize_t length = pread(fd, ours, BLOCK, at);

			REQUIRE_INSIDE(length > 0 && pread(other_fd, theirs, BLOCK, at) == length &&
				       memcmp(ours, theirs, length) == 0);
		}
}

static void require_same_tree(int fd, int copy_fd);

/* Returns whether it is of a kind that is stored. */
static bool require_same_entry(int dir_fd, int copy_dir_fd, const char *name)
{
	static char target[PATH_MAX], copied[PATH_MAX];
	struct stat status, copy;

	REQUIRE_INSIDE(fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0);
	if (S_ISSOCK(status.st_mode) || S_ISCHR(status.st_mode))
		return false;
	REQUIRE_INSIDE(fstatat(copy_dir_fd, name, &copy, AT_SYMLINK_NOFOLLOW) == 0);
	REQUIRE_INSIDE(copy.st_mode == status.st_mode && copy.st_nlink == status.st_nlink);
	REQUIRE_INSIDE(copy.st_uid == status.st_uid && copy.st_gid == status.st_gid);
	REQUIRE_INSIDE(memcmp(&copy.st_mtim, &status.st_mtim, sizeof(copy.st_mtim)) == 0);
	REQUIRE_INSIDE(S_ISDIR(status.st_mode) || copy.st_size == status.st_size);
	if (S_ISLNK(status.st_mode)) {
		REQUIRE_INSIDE(readlinkat(dir_fd, name, target, PATH_MAX) == status.st_size &&
			       readlinkat(copy_dir_fd, name, copied, PATH_MAX) == status.st_size &&
			       memcmp(target, copied, status.st_size) == 0);
		return true;
	}

	AUTO_CLOSE int fd = scratch_tree_open_child(dir_fd, name, O_RDONLY);
	AUTO_CLOSE int copy_fd = scratch_tree_open_child(copy_dir_fd, name, O_RDONLY);
	require_held(fd, copy_fd, &status);
	require_held(copy_fd, fd, &status);
	if (S_ISDIR(status.st_mode))
		require_same_tree(fd, copy_fd);
	return true;
}

static size_t count_entries(int fd)
{
	AUTO_DIR DIR *list = file_list_at(fd, ".");
	size_t count = 0;

	while (list && file_next_entry(list))
		count++;
	return count;
}

static void require_same_tree(int fd, int copy_fd)
{
	AUTO_DIR DIR *list = file_list_at(fd, ".");
	size_t stored = 0;

	REQUIRE_INSIDE(list);
	for (const struct dirent *entry; (entry = file_next_entry(list));)
		stored += require_same_entry(fd, copy_fd, entry->d_name);
	REQUIRE_INSIDE(count_entries(copy_fd) == stored);
}

/* With no image, the session's tree is a scratch folder. The program would end after this. */
static int write_layer(int fd, int session_fd, int image_fd, struct error *err)
{
	struct layer layer;
	bool failed = layer_begin(&layer, fd, err) < 0 ||
		      (image_fd < 0 ? changes_add_scratch(&layer, jail_fd, "session", err)
				    : changes_add_root(&layer, session_fd, image_fd, err)) < 0 ||
		      layer_end(&layer, err) < 0;

	archive_write_free(layer.archive);
	archive_entry_free(layer.entry);
	archive_entry_linkresolver_free(layer.links);
	close_range(MAX(fd, MAX(session_fd, image_fd)) + 1, ~0U, 0);
	return failed ? -1 : 0;
}

static int restore(int session_fd, int image_fd, struct error *err)
{
	static const struct unpack_limits limits = { .bytes = GIB, .entries = 1000 };
	AUTO_CLOSE int fd = memfd_create("layer", 0);
	struct extraction extraction;
	struct unpack_report report;

	if (write_layer(fd, session_fd, image_fd, err) < 0)
		return -1;
	REQUIRE_INSIDE(lseek(fd, 0, SEEK_SET) == 0 &&
		       extraction_begin(&extraction, "image", "scratch", &limits, err) == 0);

	int unpacked = extraction_add(&extraction, fd, EXTRACT_SNAPSHOT, NULL, err);
	if (unpacked < 0)
		fprintf(stderr, "%s\n", err->message);
	REQUIRE_INSIDE(unpacked == 0);
	extraction_end(&extraction, &report);
	return 0;
}

static int check(const char *data, size_t size, struct error *err)
{
	AUTO_CLOSE int image_fd = build("image", true, data, size);
	AUTO_CLOSE int session_fd = build("session", false, data, size);

	/* A scratch folder is known by being on the filesystem of /dev. */
	REQUIRE_INSIDE(mkdir("dev", 0755) == 0);
	if (restore(session_fd, image_fd, err) < 0 || restore(session_fd, -1, err) < 0)
		return -1;

	/* The runtime's own files in these are left out. */
	if (!memmem(data, size, "etc", 3) && !memmem(data, size, "run", 3))
		require_same_tree(session_fd, image_fd);

	AUTO_CLOSE int scratch_fd = open("scratch/session", OPEN_DIRECTORY);
	require_same_tree(session_fd, scratch_fd);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error err;

	private_root_enter();
	int result = check((const char *)data, size, &err);
	erase_and_leave((const char *[]){ "image", "session", "scratch", "dev", NULL });

	if (result < 0) {
		require_refusal(&err);
		REQUIRE(err.code == ERROR_TOO_LARGE || memmem(data, size, LAYER_WHITEOUT, 4));
	}
	return 0;
}
