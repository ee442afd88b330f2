#include "runtime/init/account.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"
#include "runtime/confine/id_range.h"

#define MAX_TABLE_SIZE (16 * 1024 * 1024)
#define NO_ID ((uid_t)-1)

/* The session may have put a FIFO, a device or an endless file there. */
static FILE *open_table(const char *path)
{
	struct stat status;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0 || fstat(fd, &status) < 0)
		return NULL;
	errno = EINVAL;
	if (!S_ISREG(status.st_mode) || status.st_size > MAX_TABLE_SIZE)
		return NULL;
	return fdopen(take_fd(&fd), "r");
}

/*
 * Right after a search that reached the end. A table that is missing or odd counts as empty, but
 * not one that the host failed to read: the command would run with other groups than it should.
 */
static int check_table(FILE *table, const char *path, struct error *err)
{
	if (table ? ferror(table) : errno == EIO || error_is_shortage(errno))
		return error_sys(err, "cannot read the session's %s", path);
	return 0;
}

/* Gives NO_ID for a name. */
static int read_id(const char *kind, const char *text, uid_t *id, struct error *err)
{
	*id = NO_ID;
	if (!*text || text[strspn(text, "0123456789")])
		return 0;

	unsigned long long number = strtoull(text, NULL, 10);
	if (number >= ID_RANGE_SIZE) {
		error_set(err, ERROR_INVALID, "%s %s is out of range", kind, text);
		return error_remedy(err, "use a number from 0 to %d", ID_RANGE_SIZE - 1);
	}
	*id = number;
	return 0;
}

static int no_such(const char *kind, const char *name, const char *table, struct error *err)
{
	error_set(err, ERROR_INVALID, "no %s \"%s\" in the session's %s", kind, name, table);
	return error_remedy(err, "name a %s that the image has, or give a number", kind);
}

static int find_user(const char *path, const char *user, struct account *out, struct error *err)
{
	if (read_id("user", user, &out->uid, err) < 0)
		return -1;

	AUTO_FILE FILE *table = open_table(path);
	for (struct passwd *entry; table && (entry = fgetpwent(table));) {
		if (out->uid == NO_ID ? strcmp(entry->pw_name, user) != 0
				      : entry->pw_uid != out->uid)
			continue;
		out->uid = entry->pw_uid;
		out->gid = entry->pw_gid;
		text_copy(out->name, sizeof(out->name), entry->pw_name);
		text_copy(out->home, sizeof(out->home), entry->pw_dir ? entry->pw_dir : "");
		return 0;
	}
	if (check_table(table, path, err) < 0)
		return -1;
	if (strcmp(user, "root") == 0)
		out->uid = 0;
	out->gid = out->uid;
	return out->uid == NO_ID ? no_such("user", user, path, err) : 0;
}

static int find_group(const char *path, const char *group, struct account *out, struct error *err)
{
	if (read_id("group", group, &out->gid, err) < 0)
		return -1;

	AUTO_FILE FILE *table = open_table(path);
	for (struct group *entry; out->gid == NO_ID && table && (entry = fgetgrent(table));)
		if (strcmp(entry->gr_name, group) == 0)
			out->gid = entry->gr_gid;
	if (out->gid != NO_ID)
		return 0;
	return check_table(table, path, err) < 0 ? -1 : no_such("group", group, path, err);
}

static int find_memberships(const char *path, struct account *out, struct error *err)
{
	AUTO_FILE FILE *table = open_table(path);

	for (struct group *entry; table && (entry = fgetgrent(table));)
		for (char **member = entry->gr_mem; member && *member; member++)
			if (strcmp(*member, out->name) == 0 && entry->gr_gid < ID_RANGE_SIZE &&
			    out->group_count < ACCOUNT_MAX_GROUPS)
				out->groups[out->group_count++] = entry->gr_gid;
	return check_table(table, path, err);
}

int account_find(const struct account_tables *tables, const char *text, struct account *out,
		 struct error *err)
{
	AUTO_FREE char *user = strdup(text ? text : "0");
	char *group = user;

	if (!user)
		return error_sys(err, "cannot look up the user");
	*out = (struct account){ 0 };
	strsep(&group, ":");
	if (find_user(tables->users, user, out, err) < 0 ||
	    (group && find_group(tables->groups, group, out, err) < 0))
		return -1;
	if (!group && *out->name && find_memberships(tables->groups, out, err) < 0)
		return -1;
	if (out->uid < ID_RANGE_SIZE && out->gid < ID_RANGE_SIZE)
		return 0;
	error_set(err, ERROR_INVALID, "user %s has the ids %u:%u, which are out of range", user,
		  out->uid, out->gid);
	return error_remedy(err, "give numbers from 0 to %d", ID_RANGE_SIZE - 1);
}

static bool claim_home(const struct account *account)
{
	struct statvfs filesystem;
	struct stat status;

	if (account->home[0] != '/')
		return false;
	if (text_starts_with(account->home, "/home/") && mkdir(account->home, 0755) == 0)
		return lchown(account->home, account->uid, account->gid) == 0;
	return stat(account->home, &status) == 0 && S_ISDIR(status.st_mode) &&
	       status.st_uid == account->uid && statvfs(account->home, &filesystem) == 0 &&
	       !(filesystem.f_flag & ST_RDONLY);
}

void account_provide_home(struct account *account)
{
	if (claim_home(account))
		return;
	if (account->uid == 0)
		text_copy(account->home, sizeof(account->home), "/root");
	else
		snprintf(account->home, sizeof(account->home), "/home/%u", account->uid);

	/* With scratch full nothing can be made, and `rm` must still run. */
	if (!claim_home(account))
		text_copy(account->home, sizeof(account->home), "/tmp");
}

/* The sysctl that would do this costs milliseconds a session once there are thousands. */
static int keep_only_low_ports(void)
{
	const uint32_t bit = CAP_TO_MASK(CAP_NET_BIND_SERVICE);
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2] = { { .permitted = bit, .inheritable = bit } };

	if (syscall(SYS_capset, &header, sets) < 0)
		return -1;
	return prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_NET_BIND_SERVICE, 0, 0);
}

/* So it is under a rootless manager without subordinate ids, where groups cannot be set at all. */
static bool root_is_alone(void)
{
	char text[16];

	return file_read_at(AT_FDCWD, "/proc/self/setgroups", text, sizeof(text)) > 0 &&
	       text_starts_with(text, "deny");
}

static int stay_root(const struct account *account, struct error *err)
{
	if (account->uid == 0 && account->gid == 0)
		return 0;
	error_set(err, ERROR_UNSUPPORTED,
		  "cannot become user %u and group %u: the manager has no subordinate ids, so its "
		  "sessions have only root",
		  account->uid, account->gid);
	return error_remedy(err, "use --user 0, or see `sessionctl doctor`");
}

int account_become(const struct account *account, struct error *err)
{
	int grouped = setgroups(account->group_count, account->groups);

	if (grouped < 0 && errno == EPERM && root_is_alone())
		return stay_root(account, err);
	if (grouped < 0 || setgid(account->gid) < 0 || prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) < 0 ||
	    setuid(account->uid) < 0 || (account->uid != 0 && keep_only_low_ports() < 0))
		return error_sys(err, "cannot become user %u and group %u", account->uid,
				 account->gid);
	return 0;
}
