/*
 * Setuid and setgid bits are kept, so that the image stays what its package manager expects. They
 * give nothing: sessions run with no_new_privs on nosuid mounts, and no other user of the host can
 * enter the store. File capabilities would be as idle, but writing them takes CAP_SETFCAP, so they
 * go the way of all attributes outside "user.".
 */
#include "images/unpack/metadata.h"

#include <archive.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "runtime/base/text.h"
#include "runtime/confine/id_range.h"
#include "runtime/confine/privilege.h"

#define NOBODY 65534

struct metadata {
	uid_t uid;
	gid_t gid;
	struct timespec times[2];
};

static bool fits(int64_t id)
{
	return id >= 0 && id < ID_RANGE_SIZE;
}

static struct metadata read_metadata(struct archive_entry *header, const char *path,
				     struct warnings *warnings)
{
	int64_t uid = archive_entry_uid(header), gid = archive_entry_gid(header);
	struct timespec mtime = { archive_entry_mtime(header), archive_entry_mtime_nsec(header) };

	if (privilege_held()->single_id)
		uid = gid = 0;
	if (!fits(uid) || !fits(gid))
		warnings_add(warnings, WARNING_OWNER, path);
	if (archive_entry_acl_types(header))
		warnings_add(warnings, WARNING_ACL, path);
	return (struct metadata){
		.uid = fits(uid) ? uid : NOBODY,
		.gid = fits(gid) ? gid : NOBODY,
		.times = { mtime, mtime },
	};
}

/* The tree is a lower layer, and overlayfs takes orders from its own attributes there. */
static bool may_keep(const char *name)
{
	return text_starts_with(name, "user.") && !strstr(name, ".overlay.");
}

/* Returns how many were dropped, as is one that the filesystem has no room or support for. */
static int copy_attributes(int fd, struct archive_entry *header)
{
	const char *name;
	const void *value;
	size_t size;
	int dropped = 0;

	archive_entry_xattr_reset(header);
	while (archive_entry_xattr_next(header, &name, &value, &size) == ARCHIVE_OK) {
		if (may_keep(name) && fsetxattr(fd, name, value, size, 0) == 0)
			continue;
		if (may_keep(name) && (errno == EIO || errno == ENOMEM))
			return -1;
		dropped++;
	}
	return dropped;
}

/* Most files are made with both right, and each change is a write to the filesystem's journal. */
static int set_owner_and_mode(int fd, const struct metadata *metadata, mode_t mode)
{
	struct stat info;

	if (fstat(fd, &info) < 0)
		return -1;
	if (info.st_uid == metadata->uid && info.st_gid == metadata->gid)
		return (info.st_mode & ALLPERMS) == mode ? 0 : fchmod(fd, mode);

	/* The mode follows the owner, since chown clears the setuid bit. */
	return fchown(fd, metadata->uid, metadata->gid) < 0 ? -1 : fchmod(fd, mode);
}

int metadata_apply(int fd, struct archive_entry *header, const char *path,
		   struct warnings *warnings)
{
	struct metadata metadata = read_metadata(header, path, warnings);
	int dropped = copy_attributes(fd, header);

	if (dropped > 0)
		warnings_add(warnings, WARNING_ATTRIBUTE, path);
	if (dropped < 0 ||
	    set_owner_and_mode(fd, &metadata, archive_entry_perm(header) & ALLPERMS) < 0)
		return -1;
	return futimens(fd, metadata.times);
}

int metadata_apply_at(int dir_fd, const char *name, struct archive_entry *header, const char *path,
		      struct warnings *warnings)
{
	if (archive_entry_filetype(header) == AE_IFIFO) {
		AUTO_CLOSE int fd =
			openat(dir_fd, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);

		return fd < 0 ? -1 : metadata_apply(fd, header, path, warnings);
	}

	struct metadata metadata = read_metadata(header, path, warnings);
	if (archive_entry_xattr_count(header))
		warnings_add(warnings, WARNING_ATTRIBUTE, path);
	if (fchownat(dir_fd, name, metadata.uid, metadata.gid, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	return utimensat(dir_fd, name, metadata.times, AT_SYMLINK_NOFOLLOW);
}

void metadata_clear_attributes(int fd)
{
	char names[XATTR_LIST_MAX];
	ssize_t length = flistxattr(fd, names, sizeof(names));

	for (ssize_t at = 0; at < length; at += strlen(names + at) + 1)
		if (may_keep(names + at))
			fremovexattr(fd, names + at);
}

int metadata_read_attributes(int fd, struct archive_entry *header)
{
	char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
	ssize_t length = flistxattr(fd, names, sizeof(names));

	if (length < 0 && errno != ENOTSUP)
		return -1;
	for (ssize_t at = 0; at < length; at += strlen(names + at) + 1) {
		if (!may_keep(names + at))
			continue;

		ssize_t size = fgetxattr(fd, names + at, value, sizeof(value));
		if (size < 0)
			return -1;
		archive_entry_xattr_add_entry(header, names + at, value, size);
	}
	return archive_entry_xattr_count(header);
}
