#include "runtime/sandbox/view_plan.h"

#include <fcntl.h>
#include <limits.h>

#include "runtime/base/file.h"
#include "runtime/base/path.h"
#include "runtime/base/shut_folder.h"
#include "runtime/base/text.h"
#include "runtime/sandbox/protected_names.h"

#define MAX_RULES 16384
#define MAX_LINKS 40

static int append(struct view_plan *plan, enum view_kind kind, const char *path, struct error *err)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->rules[i].kind == kind && strcmp(plan->rules[i].path, path) == 0)
			return 0;
	if (plan->count == MAX_RULES) {
		error_set(err, ERROR_LIMIT, "over %d paths are to be hidden or protected",
			  MAX_RULES);
		return error_remedy(err, "make less writable, or lower mandatoryDenySearchDepth");
	}
	if (!plan->rules)
		plan->rules = calloc(MAX_RULES, sizeof(*plan->rules));
	if (!plan->rules || !(plan->rules[plan->count].path = strdup(path)))
		return error_sys(err, "cannot hold the paths");
	plan->rules[plan->count++].kind = kind;
	return 0;
}

static bool any_covers(const struct view_plan *plan, enum view_kind kind, const char *path)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->rules[i].kind == kind && path_is_within(path, plan->rules[i].path))
			return true;
	return false;
}

enum view_access view_plan_access(const struct view_plan *plan, const char *path)
{
	enum view_kind nearest = VIEW_SHOW;
	size_t longest = 0;
	unsigned kinds = 0;

	for (size_t i = 0; i < plan->count; i++) {
		const struct view_rule *rule = &plan->rules[i];
		size_t length = strlen(rule->path);

		if (!path_is_within(path, rule->path))
			continue;
		kinds |= 1U << rule->kind;
		if (rule->kind != VIEW_PROTECT &&
		    (length > longest || (length == longest && rule->kind > nearest))) {
			longest = length;
			nearest = rule->kind;
		}
	}
	if (kinds & 1U << VIEW_SEAL || nearest == VIEW_HIDE)
		return ACCESS_HIDDEN;
	if (nearest == VIEW_PRIVATE)
		return ACCESS_PRIVATE;
	return kinds & 1U << VIEW_WRITE && !(kinds & 1U << VIEW_PROTECT) ? ACCESS_WRITE
									 : ACCESS_READ;
}

static bool grants(enum view_kind kind)
{
	return kind == VIEW_WRITE || kind == VIEW_SHOW;
}

/* An earlier run may have planted a link, so that this one would be granted its target. */
static int meet_link(struct view_plan *plan, enum view_kind kind, const char *link,
		     struct error *err)
{
	if (!grants(kind))
		return append(plan, VIEW_PROTECT, link, err);
	if (!any_covers(plan, VIEW_WRITE, link))
		return 0;
	error_set(err, ERROR_FORBIDDEN, "%s is a link that a wrapped command could have made",
		  link);
	return error_remedy(err, "check where it leads, and allow that path instead");
}

static int too_long(const char *path, struct error *err)
{
	return error_set(err, ERROR_INVALID, "%.300s is too long, or leads through too many links",
			 path);
}

static int refuse_shut_parent(char *path, size_t slash, struct error *err)
{
	path[slash] = '\0';

	int result = shut_folder_refuse(path, err);
	path[slash] = '/';
	return result;
}

/* As realpath(), but what is missing is kept as written. The root is "". */
static int resolve(struct view_plan *plan, enum view_kind kind, const char *path,
		   char real[PATH_MAX], struct error *err)
{
	char pending[PATH_MAX], target[PATH_MAX];
	char *rest = pending;
	int links = 0;

	*real = '\0';
	if (!text_copy(pending, sizeof(pending), path))
		return too_long(path, err);
	for (const char *name; (name = strsep(&rest, "/"));) {
		size_t end = strlen(real);

		if (strcmp(name, "..") == 0 && end)
			*strrchr(real, '/') = '\0';
		if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
			continue;
		if ((size_t)snprintf(real + end, PATH_MAX - end, "/%s", name) >= PATH_MAX - end)
			return too_long(path, err);

		/* The session has its own /proc and /dev. */
		bool own = path_is_within(real, "/proc") || path_is_within(real, "/dev");
		ssize_t length = own ? -1 : readlink(real, target, sizeof(target) - 1);
		if (length < 0 && !own && errno == EACCES && refuse_shut_parent(real, end, err) < 0)
			return -1;
		if (length < 0)
			continue;
		if (meet_link(plan, kind, real, err) < 0)
			return -1;
		if (++links > MAX_LINKS || snprintf(target + length, PATH_MAX - length, "/%s",
						    rest ?: "") >= PATH_MAX - length)
			return too_long(path, err);
		real[*target == '/' ? 0 : end] = '\0';
		rest = memcpy(pending, target, sizeof(pending));
	}
	return 0;
}

/* The root cannot be covered, and its links, such as /bin, show only what their targets do. */
static int hide_all(struct view_plan *plan, struct error *err)
{
	AUTO_DIR DIR *dir = file_list_at(AT_FDCWD, "/");
	char path[NAME_MAX + 2];

	if (!dir)
		return error_sys(err, "cannot list /");
	for (struct dirent *entry; (entry = file_next_entry(dir));) {
		snprintf(path, sizeof(path), "/%s", entry->d_name);
		if (entry->d_type != DT_LNK && strcmp(path, "/proc") != 0 &&
		    strcmp(path, "/dev") != 0 && strcmp(path, "/tmp") != 0 &&
		    append(plan, VIEW_HIDE, path, err) < 0)
			return -1;
	}
	return errno ? error_sys(err, "cannot list /") : 0;
}

int view_plan_add(struct view_plan *plan, enum view_kind kind, const char *path, struct error *err)
{
	char real[PATH_MAX];

	if (resolve(plan, kind, path, real, err) < 0)
		return -1;
	if (!*real)
		return kind == VIEW_HIDE ? hide_all(plan, err) : append(plan, kind, "/", err);
	if (grants(kind) && (path_is_within(real, "/proc") || path_is_within(real, "/dev") ||
			     access(real, F_OK) < 0))
		return 0;
	return append(plan, kind, real, err);
}

static int add_all(struct view_plan *plan, enum view_kind kind, const json_t *paths,
		   struct error *err)
{
	json_t *path;
	size_t i;

	json_array_foreach(paths, i, path)
		if (view_plan_add(plan, kind, json_string_value(path), err) < 0)
			return -1;
	return 0;
}

/* A link may lie in a writable path that was listed after it. */
static int recheck_links(struct view_plan *plan, const json_t *paths, struct error *err)
{
	char real[PATH_MAX];
	json_t *path;
	size_t i;

	json_array_foreach(paths, i, path)
		if (resolve(plan, VIEW_WRITE, json_string_value(path), real, err) < 0)
			return -1;
	return 0;
}

static int keep_in_sight(struct view_plan *plan, const char *path, struct error *err)
{
	if (view_plan_access(plan, path) == ACCESS_PRIVATE && strcmp(path, "/tmp") != 0)
		return view_plan_add(plan, VIEW_SHOW, path, err);
	return 0;
}

static int protect_names(struct view_plan *plan, const struct host_view *view, struct error *err)
{
	bool cwd_is_top = false;

	for (size_t i = 0, count = plan->count; i < count; i++) {
		const char *top = plan->rules[i].path;

		if (plan->rules[i].kind != VIEW_WRITE)
			continue;
		cwd_is_top |= strcmp(top, view->cwd) == 0;
		if (protected_names_add(plan, view, top, err) < 0)
			return -1;
	}
	if (cwd_is_top || view_plan_access(plan, view->cwd) != ACCESS_WRITE)
		return 0;
	return protected_names_add(plan, view, view->cwd, err);
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct view_rule *)a)->path, ((const struct view_rule *)b)->path);
}

int view_plan_make(struct view_plan *plan, const struct host_view *view, const char *state_path,
		   struct error *err)
{
	if (append(plan, VIEW_PRIVATE, "/tmp", err) < 0 ||
	    append(plan, VIEW_PROTECT, "/sys", err) < 0 ||
	    view_plan_add(plan, VIEW_SEAL, state_path, err) < 0 ||
	    add_all(plan, VIEW_WRITE, view->write, err) < 0 ||
	    recheck_links(plan, view->write, err) < 0 ||
	    add_all(plan, VIEW_SHOW, view->show, err) < 0 ||
	    add_all(plan, VIEW_HIDE, view->hide, err) < 0 ||
	    add_all(plan, VIEW_PROTECT, view->protect, err) < 0 ||
	    keep_in_sight(plan, view->home, err) < 0 || keep_in_sight(plan, view->cwd, err) < 0 ||
	    protect_names(plan, view, err) < 0)
		return -1;
	qsort(plan->rules, plan->count, sizeof(*plan->rules), by_path);
	return 0;
}

void view_plan_clear(struct view_plan *plan)
{
	while (plan->count)
		free(plan->rules[--plan->count].path);
	free(take_ptr(&plan->rules));
}
