#include "runtime/confine/subordinate_ids.h"

#include <ctype.h>
#include <pwd.h>
#include <stdint.h>
#include <string.h>

#include "runtime/base/process.h"
#include "runtime/confine/id_range.h"

#define NEWUIDMAP "/usr/bin/newuidmap"
#define NEWGIDMAP "/usr/bin/newgidmap"

static bool read_number(const char *text, uint64_t *number)
{
	char *end;

	if (!text || !isdigit((unsigned char)*text))
		return false;
	*number = strtoull(text, &end, 10);
	return !*end && *number < UINT32_MAX;
}

uid_t subordinate_ids_search(FILE *table, const char *name, uid_t uid)
{
	AUTO_FREE char *line = NULL;
	uint64_t number, first, count;

	for (size_t size = 0; getline(&line, &size, table) > 0;) {
		char *rest = line;
		const char *owner = strsep(&rest, ":");

		if ((strcmp(owner, name) == 0 || (read_number(owner, &number) && number == uid)) &&
		    read_number(strsep(&rest, ":"), &first) &&
		    read_number(strsep(&rest, "\n"), &count) && first > 0 &&
		    count >= ID_RANGE_SIZE && first + ID_RANGE_SIZE <= UINT32_MAX)
			return first;
	}
	return 0;
}

static int find_range(const char *path, const char *name, uid_t uid, uid_t *first,
		      struct error *err)
{
	AUTO_FILE FILE *table = fopen(path, "re");

	*first = table ? subordinate_ids_search(table, name, uid) : 0;
	if (*first)
		return 0;
	error_set(err, ERROR_NOT_FOUND, "%s has no line that gives %s %d ids", path, name,
		  ID_RANGE_SIZE);
	return error_remedy(err,
			    "as root, give %s a free range with `usermod --add-subuids FIRST-LAST "
			    "--add-subgids FIRST-LAST`",
			    name);
}

int subordinate_ids_find(struct subordinate_ids *ids, struct error *err)
{
	const char *off = getenv(SUBORDINATE_IDS_OFF);
	const struct passwd *user = getpwuid(ids->uid);

	if (off && strcmp(off, "1") == 0) {
		error_set(err, ERROR_NOT_FOUND, SUBORDINATE_IDS_OFF " is set");
		return error_remedy(err, "unset it");
	}
	if (!user) {
		error_set(err, ERROR_NOT_FOUND, "uid %u has no account", ids->uid);
		return error_remedy(err, "run as a user that has one");
	}
	if (find_range("/etc/subuid", user->pw_name, ids->uid, &ids->first_uid, err) < 0 ||
	    find_range("/etc/subgid", user->pw_name, ids->uid, &ids->first_gid, err) < 0)
		return -1;
	if (access(NEWUIDMAP, X_OK) == 0 && access(NEWGIDMAP, X_OK) == 0)
		return 0;
	error_set(err, ERROR_NOT_FOUND, "newuidmap and newgidmap are not in /usr/bin");
	return error_remedy(err, "install the package uidmap (on Fedora, shadow-utils)");
}

static int run_mapper(const char *program, pid_t pid, unsigned own, unsigned first,
		      struct error *err)
{
	const unsigned numbers[] = { pid, 0, own, 1, 1, first, ID_RANGE_SIZE };
	char words[COUNT_OF(numbers)][16];
	const char *argv[COUNT_OF(numbers) + 2] = { program };

	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		snprintf(words[i], sizeof(words[i]), "%u", numbers[i]);
		argv[i + 1] = words[i];
	}

	AUTO_CLOSE int pidfd = process_spawn(argv, NULL, 0, err);
	if (pidfd < 0)
		return -1;
	if (process_reap(pidfd) == 0)
		return 0;
	error_set(err, ERROR_UNSUPPORTED, "%s refused to map the ids from %u", program, first);
	return error_remedy(err,
			    "it must be setuid, and the caller in its primary group and free of "
			    "no_new_privs; or set " SUBORDINATE_IDS_OFF "=1 to do without");
}

int subordinate_ids_map(const struct subordinate_ids *ids, pid_t pid, struct error *err)
{
	if (run_mapper(NEWUIDMAP, pid, ids->uid, ids->first_uid, err) < 0)
		return -1;
	return run_mapper(NEWGIDMAP, pid, ids->gid, ids->first_gid, err);
}
