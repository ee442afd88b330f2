/*
 * Each path whose access differs from its parent's gets one mount, parents first. A hidden path is
 * covered by a read-only file or folder of mode 0, which a session with no capabilities can neither
 * read nor change. What is shown inside one is mounted on a skeleton that can only be passed
 * through. Nothing is ever made in a folder of the host's.
 */
#include "runtime/sandbox/view_mounts.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "runtime/base/file.h"
#include "runtime/base/path.h"
#include "runtime/base/text.h"
#include "runtime/confine/guard_list.h"
#include "runtime/sandbox/mount.h"

#define PASS_THROUGH 0111

/* The plan's paths had no links in them. One that has since appeared is refused. */
static int open_exact(int root_fd, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
				.resolve = RESOLVE_NO_SYMLINKS };

	return syscall(SYS_openat2, root_fd, root_fd == AT_FDCWD ? path : path + 1, &how,
		       sizeof(how));
}

static bool is_absent(int errnum)
{
	return errnum == ENOENT || errnum == ENOTDIR || errnum == EACCES;
}

static int clone_host(int fd, const char *path, enum view_access access)
{
	return mount_clone(fd, path, AT_RECURSIVE,
			   MOUNT_PLAIN | (access == ACCESS_WRITE ? 0 : MOUNT_ATTR_RDONLY));
}

int view_mounts_open_root(const struct view_plan *plan, struct error *err)
{
	int fd = clone_host(AT_FDCWD, "/", view_plan_access(plan, "/"));

	return fd < 0 ? error_sys(err, "cannot copy the host's mounts") : fd;
}

static enum view_access parent_access(const struct view_plan *plan, const char *path)
{
	char parent[PATH_MAX];

	text_copy(parent, sizeof(parent), path);

	char *slash = strrchr(parent, '/');
	slash[slash == parent] = '\0';
	return view_plan_access(plan, parent);
}

static bool is_hosts(enum view_access access)
{
	return access == ACCESS_READ || access == ACCESS_WRITE;
}

/*
 * A folder of our own at /PATH is own/PATH in the scratch. Makes that, with the folders above it,
 * which become passable if `to_pass`.
 */
static int make_own(char own[PATH_MAX], const char *path, mode_t mode, bool to_pass)
{
	struct stat status;

	if (snprintf(own, PATH_MAX, "own%s", path) >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}
	for (char *slash = own; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		if ((mkdir(own, 0) < 0 && errno != EEXIST) || stat(own, &status) < 0 ||
		    (to_pass && chmod(own, status.st_mode | PASS_THROUGH) < 0))
			return -1;
	}
	if ((S_ISDIR(mode) ? mkdir(own, mode & ALLPERMS) : mknod(own, S_IFREG, 0)) < 0 &&
	    errno != EEXIST)
		return -1;
	return 0;
}

static int open_source(const char *path, enum view_access access, int host_fd, mode_t type)
{
	char own[PATH_MAX];

	if (is_hosts(access))
		return clone_host(host_fd, "", access);
	if (make_own(own, path, access == ACCESS_PRIVATE ? S_IFDIR | 01777 : type, false) < 0)
		return -1;
	return mount_clone(AT_FDCWD, own, 0, access == ACCESS_PRIVATE ? MOUNT_PLAIN : MOUNT_INERT);
}

static int mount_path(const struct view_plan *plan, const char *path, int root_fd)
{
	enum view_access access = view_plan_access(plan, path), above = parent_access(plan, path);
	bool is_own = path_is_within(path, "/proc") || path_is_within(path, "/dev");
	char own[PATH_MAX];
	struct stat status;

	if (access == above || (is_own && is_hosts(access)))
		return 0;

	AUTO_CLOSE int host_fd = open_exact(is_own ? root_fd : AT_FDCWD, path);
	if (host_fd < 0 || fstat(host_fd, &status) < 0)
		return is_absent(errno) ? 0 : -1;
	if (!is_hosts(above) && make_own(own, path, status.st_mode & S_IFMT, true) < 0)
		return -1;

	AUTO_CLOSE int source_fd = open_source(path, access, host_fd, status.st_mode & S_IFMT);
	AUTO_CLOSE int target_fd = source_fd < 0 ? -1 : open_exact(root_fd, path);
	return target_fd < 0 ? -1 : mount_attach(source_fd, target_fd, "");
}

static void list_path(FILE *list, enum guard_tag tag, const char *path)
{
	fprintf(list, "%c%s%c", tag, path, '\0');
}

static int write_guard_list(const struct view_plan *plan, const struct host_view *view)
{
	AUTO_FILE FILE *list = fopen(&GUARD_LIST_PATH[1], "wxe");
	bool tmp_is_free = view_plan_access(plan, "/tmp") == ACCESS_PRIVATE;

	if (!list)
		return -1;
	for (size_t i = 0; i < plan->count; i++) {
		const struct view_rule *rule = &plan->rules[i];
		enum view_access access = view_plan_access(plan, rule->path);

		if (access == ACCESS_WRITE && path_is_within(rule->path, "/tmp"))
			tmp_is_free = false;
		if (rule->kind == VIEW_PRIVATE || access == ACCESS_WRITE)
			list_path(list, GUARD_WRITABLE, rule->path);
		else if (parent_access(plan, rule->path) == ACCESS_WRITE)
			list_path(list, GUARD_FORBIDDEN, rule->path);
	}
	list_path(list, GUARD_WRITABLE, "/dev");
	list_path(list, GUARD_WRITABLE, "/proc");
	list_path(list, GUARD_FREE, "/dev/shm");
	if (tmp_is_free)
		list_path(list, GUARD_FREE, "/tmp");
	if (view->unix_sockets)
		list_path(list, GUARD_UNIX_SOCKETS, "");
	return fflush(list) != 0 || ferror(list) ? -1 : 0;
}

int view_mounts_apply(const struct view_plan *plan, const struct host_view *view, int root_fd,
		      struct error *err)
{
	for (size_t i = 0; i < plan->count; i++) {
		const char *path = plan->rules[i].path;

		if (i > 0 && strcmp(path, plan->rules[i - 1].path) == 0)
			continue;
		if (mount_path(plan, path, root_fd) < 0)
			return error_sys(err, "cannot apply the settings for %s", path);
	}
	if (write_guard_list(plan, view) < 0)
		return error_sys(err, "cannot list the protected paths");
	return 0;
}

int view_mounts_cover_etc(int root_fd, const char *name, const char *start, const char *value)
{
	AUTO_CLOSE int etc_fd = file_open_in_root(root_fd, "etc", O_PATH | O_DIRECTORY, 0);
	struct stat status;

	if (etc_fd < 0 || fstatat(etc_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -1;

	/* A link is covered itself, since its target may be missing or hidden. */
	AUTO_CLOSE int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd < 0 || dprintf(fd, "%s%s\n", start, value) < 0)
		return -1;
	return mount_bind(AT_FDCWD, name, etc_fd, name, MOUNT_INERT);
}
