#include "runtime/sandbox/protected_names.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/base/shut_folder.h"
#include "runtime/base/text.h"

#define SHALLOW 3 /* so many levels are searched whatever they hold */
#define MOST_DEEP_FOLDERS 100000
#define LINK_DEPTH 1

static const char *const names[] = {
	".bashrc",    ".bash_profile",    ".zshrc",         ".zprofile", ".profile",
	".gitconfig", ".gitmodules",      ".ripgreprc",     ".mcp.json", ".vscode",
	".idea",      ".claude/commands", ".claude/agents",
};

struct search {
	struct view_plan *plan;
	const struct host_view *view;
	struct error *err;
	size_t deep_folders;
};

/* `level` is 0 for the entries of the folder that a walk began in. */
struct found {
	const char *folder, *name, *path;
	unsigned char type;
	unsigned level;
};

typedef int visitor(struct search *search, const struct found *found);

static int join(char out[PATH_MAX], const char *folder, const char *name, struct error *err)
{
	if (snprintf(out, PATH_MAX, "%s/%s", folder[1] ? folder : "", name) < PATH_MAX)
		return 0;
	return error_set(err, ERROR_INVALID, "a path in %.300s is too long to protect", folder);
}

static int protect(const struct search *search, const char *folder, const char *name)
{
	char path[PATH_MAX];

	if (join(path, folder, name, search->err) < 0)
		return -1;
	return view_plan_add(search->plan, VIEW_PROTECT, path, search->err);
}

static int walk(struct search *search, const char *folder, unsigned level, visitor *visit)
{
	AUTO_DIR DIR *dir = NULL;
	char path[PATH_MAX];
	struct stat status;

	if (shut_folder_refuse(folder, search->err) < 0)
		return -1;
	dir = opendir(folder);
	if (!dir && file_is_unreachable(errno))
		return 0;
	if (!dir)
		return error_sys(search->err, "cannot search %s for protected names", folder);
	for (struct dirent *entry; (entry = file_next_entry(dir));) {
		struct found found = { folder, entry->d_name, path, entry->d_type, level };

		if (join(path, folder, entry->d_name, search->err) < 0)
			return -1;
		if (found.type == DT_UNKNOWN && lstat(path, &status) == 0)
			found.type = IFTODT(status.st_mode);
		if (visit(search, &found) < 0)
			return -1;
	}
	return errno ? error_sys(search->err, "cannot search %s for protected names", folder) : 0;
}

static int walk_in(struct search *search, const char *folder, const char *name, visitor *visit)
{
	char path[PATH_MAX];

	return join(path, folder, name, search->err) < 0 ? -1 : walk(search, path, 0, visit);
}

static int visit_link(struct search *search, const struct found *found)
{
	if (found->type == DT_DIR && found->level < LINK_DEPTH)
		return walk(search, found->path, found->level + 1, visit_link);
	return found->type == DT_LNK ? protect(search, found->folder, found->name) : 0;
}

/* A hook is often a link to a script in the project. */
static int protect_with_links(struct search *search, const char *folder, const char *name)
{
	return protect(search, folder, name) < 0 ? -1 : walk_in(search, folder, name, visit_link);
}

/* With a `commondir`, git would take its config and hooks from another folder. */
static int protect_git_folder(struct search *search, const char *git)
{
	if (protect_with_links(search, git, "hooks") < 0 || protect(search, git, "commondir") < 0)
		return -1;
	if (search->view->git_config)
		return 0;
	return protect(search, git, "config") < 0 ? -1 : protect(search, git, "config.worktree");
}

static int visit_worktree(struct search *search, const struct found *found)
{
	return found->type == DT_DIR ? protect_git_folder(search, found->path) : 0;
}

static bool has_config(const char *folder)
{
	AUTO_CLOSE int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat status;

	return fd >= 0 && fstatat(fd, "config", &status, 0) == 0 && !S_ISDIR(status.st_mode);
}

/* These are large, or may hold a branch named "config". */
static bool is_repository_data(const struct found *found)
{
	static const char *const data[] = { "objects", "lfs", "refs", "logs" };

	for (size_t i = 0; i < COUNT_OF(data); i++)
		if (strcmp(found->name, data[i]) == 0)
			return has_config(found->folder);
	return false;
}

/* A submodule's name may have slashes in it, and it may have submodules of its own. */
static int visit_module(struct search *search, const struct found *found)
{
	if (found->type != DT_DIR || found->level >= HOST_VIEW_MAX_DEPTH ||
	    is_repository_data(found))
		return 0;
	if (has_config(found->path) &&
	    (protect_git_folder(search, found->path) < 0 ||
	     walk_in(search, found->path, "worktrees", visit_worktree) < 0))
		return -1;
	return walk(search, found->path, found->level + 1, visit_module);
}

/* The folders that its worktrees and submodules are checked out in may lie out of our sight. */
static int protect_repository(struct search *search, const char *git)
{
	if (protect_git_folder(search, git) < 0 ||
	    walk_in(search, git, "worktrees", visit_worktree) < 0)
		return -1;
	return walk_in(search, git, "modules", visit_module);
}

/* Returns 1 if `name` is a file that holds `lead` and then a path, which `out` is given. */
static int read_pointer(const struct search *search, const char *folder, const char *name,
			const char *lead, char out[PATH_MAX])
{
	char text[PATH_MAX];
	struct stat status;

	if (join(out, folder, name, search->err) < 0)
		return -1;
	if (stat(out, &status) < 0 || !S_ISREG(status.st_mode))
		return 0;
	if (protect(search, folder, name) < 0)
		return -1;
	if (file_read_at(AT_FDCWD, out, text, sizeof(text)) < 0 || !text_starts_with(text, lead))
		return 0;
	text[strcspn(text, "\r\n")] = '\0';

	const char *target = text + strlen(lead);
	return join(out, *target == '/' ? "/" : folder, target, search->err) < 0 ? -1 : 1;
}

/* In a submodule or a linked worktree, .git is a file that names the repository. */
static int protect_git(struct search *search, const char *folder)
{
	char git[PATH_MAX], common[PATH_MAX];
	int named = read_pointer(search, folder, ".git", "gitdir: ", git);

	if (named < 0)
		return -1;
	if (!named && faccessat(AT_FDCWD, git, F_OK, AT_EACCESS | AT_SYMLINK_NOFOLLOW) < 0)
		return file_is_unreachable(errno)
			       ? 0
			       : error_sys(search->err, "cannot examine %s", git);
	if (protect_repository(search, git) < 0)
		return -1;
	named = read_pointer(search, git, "commondir", "", common);
	return named <= 0 ? named : protect_repository(search, common);
}

static int protect_entry(struct search *search, const char *folder, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		size_t length = strcspn(names[i], "/");

		if (strncmp(names[i], name, length) == 0 && !name[length] &&
		    protect_with_links(search, folder, names[i]) < 0)
			return -1;
	}
	return 0;
}

/* Packages ship such names, and must stay removable. */
static bool is_searched(const struct found *found)
{
	return found->type == DT_DIR && strcmp(found->name, "node_modules") != 0 &&
	       strcmp(found->path, "/proc") != 0 && strcmp(found->path, "/sys") != 0 &&
	       strcmp(found->path, "/dev") != 0;
}

static int visit_any(struct search *search, const struct found *found)
{
	if (strcmp(found->name, ".git") == 0)
		return protect_git(search, found->folder);
	if (protect_entry(search, found->folder, found->name) < 0)
		return -1;
	if (found->level >= search->view->search_depth || !is_searched(found))
		return 0;
	if (found->level >= SHALLOW && ++search->deep_folders > MOST_DEEP_FOLDERS) {
		error_set(search->err, ERROR_LIMIT,
			  "a writable path has over %d folders to search for protected names",
			  MOST_DEEP_FOLDERS);
		return error_remedy(search->err,
				    "make less writable, or set mandatoryDenySearchDepth to %d",
				    SHALLOW);
	}
	return walk(search, found->path, found->level + 1, visit_any);
}

/* The writable path may itself be ~/.claude, a .git, or a part of a repository. */
static int search_above(struct search *search, const char *top)
{
	char folder[PATH_MAX];

	text_copy(folder, sizeof(folder), top);
	for (char *slash; (slash = strrchr(folder, '/'));) {
		*slash = '\0';

		const char *parent = *folder ? folder : "/";
		if (protect_entry(search, parent, slash + 1) < 0 || protect_git(search, parent) < 0)
			return -1;
	}
	return 0;
}

int protected_names_add(struct view_plan *plan, const struct host_view *view, const char *top,
			struct error *err)
{
	struct search search = { plan, view, err, 0 };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (protect(&search, top, names[i]) < 0)
			return -1;
	return search_above(&search, top) < 0 ? -1 : walk(&search, top, 0, visit_any);
}
