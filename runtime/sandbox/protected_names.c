#include "runtime/sandbox/protected_names.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"

static const char *const names[] = {
	".bashrc",    ".bash_profile",    ".zshrc",         ".zprofile", ".profile",
	".gitconfig", ".gitmodules",      ".ripgreprc",     ".mcp.json", ".vscode",
	".idea",      ".claude/commands", ".claude/agents",
};

struct search {
	struct view_plan *plan;
	const struct host_view *view;
	struct error *err;
};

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

/* With a `commondir`, git would take its config and hooks from another folder. */
static int protect_repository(const struct search *search, const char *git)
{
	if (protect(search, git, "hooks") < 0 || protect(search, git, "commondir") < 0)
		return -1;
	if (search->view->git_config)
		return 0;
	return protect(search, git, "config") < 0 ? -1 : protect(search, git, "config.worktree");
}

/* In a submodule or a linked worktree, .git is a file that names the repository. */
static int protect_git(const struct search *search, const char *folder, const char *git)
{
	static const char lead[] = "gitdir: ";
	char text[PATH_MAX], named[PATH_MAX];
	struct stat status;

	if (stat(git, &status) < 0 || !S_ISREG(status.st_mode))
		return protect_repository(search, git);
	if (protect(search, folder, ".git") < 0)
		return -1;
	if (file_read_at(AT_FDCWD, git, text, sizeof(text)) < 0 || !text_starts_with(text, lead))
		return 0;
	text[strcspn(text, "\r\n")] = '\0';

	const char *target = text + strlen(lead);
	if (join(named, *target == '/' ? "/" : folder, target, search->err) < 0)
		return -1;
	return protect_repository(search, named);
}

static int protect_entry(const struct search *search, const char *folder, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		size_t length = strcspn(names[i], "/");

		if (strncmp(names[i], name, length) == 0 && !name[length] &&
		    protect(search, folder, names[i]) < 0)
			return -1;
	}
	return 0;
}

/* Packages ship such names, and must stay removable. */
static bool is_searched(const char *path, const struct dirent *entry)
{
	return (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
	       strcmp(entry->d_name, "node_modules") != 0 && strcmp(path, "/proc") != 0 &&
	       strcmp(path, "/sys") != 0 && strcmp(path, "/dev") != 0;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than HOST_VIEW_MAX_DEPTH
static int search_folder(const struct search *search, const char *folder, uint64_t depth)
{
	AUTO_DIR DIR *dir = file_list_at(AT_FDCWD, folder);
	char path[PATH_MAX];

	/* The command cannot enter these either. */
	if (!dir && (errno == EACCES || errno == ENOENT || errno == ENOTDIR || errno == ELOOP))
		return 0;
	if (!dir)
		return error_sys(search->err, "cannot search %s for protected names", folder);
	for (struct dirent *entry; (entry = file_next_entry(dir));) {
		if (join(path, folder, entry->d_name, search->err) < 0)
			return -1;
		if (strcmp(entry->d_name, ".git") == 0) {
			if (protect_git(search, folder, path) < 0)
				return -1;
		} else if (protect_entry(search, folder, entry->d_name) < 0 ||
			   (depth && is_searched(path, entry) &&
			    search_folder(search, path, depth - 1) < 0)) {
			return -1;
		}
	}
	return 0;
}

int protected_names_add(struct view_plan *plan, const struct host_view *view, const char *top,
			struct error *err)
{
	const struct search search = { plan, view, err };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (protect(&search, top, names[i]) < 0)
			return -1;
	return search_folder(&search, top, view->search_depth);
}
