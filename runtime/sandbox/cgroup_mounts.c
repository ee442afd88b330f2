#include "runtime/sandbox/cgroup_mounts.h"

#include <linux/magic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/statfs.h>

#include "runtime/base/text.h"

static bool list_has(char *list, const char *item)
{
	for (const char *next; (next = strsep(&list, ",\n"));)
		if (strcmp(next, item) == 0)
			return true;
	return false;
}

/* Each line is "NUMBER:CONTROLLERS:PATH"; v2's has no controllers. */
static bool find_own(const char *controller, char out[PATH_MAX])
{
	AUTO_FILE FILE *file = fopen("/proc/self/cgroup", "re");
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0) {
		char *rest = line;

		strsep(&rest, ":");

		char *controllers = strsep(&rest, ":");
		if (rest && (controller ? list_has(controllers, controller) : !*controllers))
			return text_copy(out, PATH_MAX, strsep(&rest, "\n"));
	}
	return false;
}

/* mountinfo writes a space as \040. */
static char *unescape(char *text)
{
	char *out = text;

	for (const char *in = text; *in; out++) {
		if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3) {
			*out = (in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0');
			in += 4;
		} else {
			*out = *in++;
		}
	}
	*out = '\0';
	return text;
}

/* The line is "ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE OPTIONS". */
static bool locate_in_mount(char *line, const char *controller, const char *cgroup,
			    char out[PATH_MAX])
{
	char *tail = strstr(line, " - ");
	struct statfs filesystem;

	if (!tail || !text_starts_with(tail, controller ? " - cgroup " : " - cgroup2 ") ||
	    (controller && !list_has(strrchr(tail, ' ') + 1, controller)))
		return false;
	for (int skipped = 0; skipped < 3; skipped++)
		strsep(&line, " ");

	const char *root = unescape(strsep(&line, " "));
	const char *point = unescape(strsep(&line, " "));
	size_t root_length = strcmp(root, "/") == 0 ? 0 : strlen(root);
	if (strncmp(cgroup, root, root_length) != 0 || !strchr("/", cgroup[root_length]))
		return false;

	const char *below = strcmp(cgroup + root_length, "/") == 0 ? "" : cgroup + root_length;
	return snprintf(out, PATH_MAX, "%s%s", point, below) < PATH_MAX &&
	       statfs(out, &filesystem) == 0 &&
	       filesystem.f_type == (controller ? CGROUP_SUPER_MAGIC : CGROUP2_SUPER_MAGIC);
}

int cgroup_mounts_find(const char *controller, const char *wanted, char out[PATH_MAX],
		       struct error *err)
{
	const char *hierarchy = controller ? controller : "v2";
	AUTO_FILE FILE *mounts = fopen("/proc/self/mountinfo", "re");
	AUTO_FREE char *line = NULL;
	char own[PATH_MAX];
	size_t size = 0;

	if (!find_own(controller, own))
		return error_set(err, ERROR_NOT_FOUND, "this host has no cgroup hierarchy for it");

	const char *cgroup = wanted ? wanted : own;
	while (mounts && getline(&line, &size, mounts) > 0)
		if (locate_in_mount(line, controller, cgroup, out))
			return 0;
	return error_set(err, ERROR_UNSUPPORTED, "the %s cgroup %s is not mounted here", hierarchy,
			 cgroup);
}
