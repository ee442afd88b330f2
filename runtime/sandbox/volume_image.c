#include "runtime/sandbox/volume_image.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "runtime/base/file.h"
#include "runtime/base/process.h"
#include "runtime/base/units.h"
#include "runtime/confine/privilege.h"
#include "runtime/sandbox/loop_device.h"
#include "runtime/sandbox/mount.h"

#define IMAGE "image"
#define DRAFT "draft"

/* Spelt out, so that the format does not follow the host's mke2fs.conf. */
static const char features[] =
	"none,has_journal,extent,ext_attr,dir_index,dir_nlink,filetype,"
	"flex_bg,sparse_super,large_file,huge_file,extra_isize,metadata_csum";

/* A new file reads as zeros already, and a discard would give its reserved blocks back. */
static const char extended[] = "nodiscard,lazy_itable_init=1,lazy_journal_init=1,root_owner=0:0";

static const char *find_mke2fs(struct error *err)
{
	static const char *const paths[] = { "/usr/sbin/mke2fs", "/sbin/mke2fs",
					     "/usr/bin/mke2fs" };

	for (size_t i = 0; i < COUNT_OF(paths); i++)
		if (access(paths[i], X_OK) == 0)
			return paths[i];
	error_set(err, ERROR_UNSUPPORTED, "volumes need mke2fs, which is not in /usr/sbin");
	error_remedy(err, "install e2fsprogs");
	return NULL;
}

static int open_ext4(struct error *err)
{
	int fd = fsopen("ext4", FSOPEN_CLOEXEC);

	if (fd >= 0)
		return fd;
	error_sys(err, "volumes need the ext4 filesystem");
	err->code = ERROR_UNSUPPORTED;
	return error_remedy(err, "as root, run `modprobe ext4`");
}

int volume_image_check_host(struct error *err)
{
	if (privilege_need_real_root("volumes", err) < 0)
		return -1;

	AUTO_CLOSE int context = open_ext4(err);

	return context < 0 || !find_mke2fs(err) ? -1 : loop_device_check_host(err);
}

static int lock_folder(const char *folder, struct error *err)
{
	AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 || flock(fd, LOCK_EX) < 0)
		return error_sys(err, "cannot open its folder in the state directory");
	return take_fd(&fd);
}

/* Every mount of one device shares one filesystem. */
static int mount_file(int folder_fd, const char *name, struct error *err)
{
	CLEANUP(loop_device_close) struct loop_device device = { .fd = -1 };
	AUTO_CLOSE int context = open_ext4(err);
	int fd = -1;

	if (context < 0 || loop_device_open(&device, folder_fd, name, err) < 0)
		return -1;

	/* Zeroing the inode tables would punch holes in the reserved file. */
	if (fsconfig(context, FSCONFIG_SET_STRING, "source", device.path, 0) == 0 &&
	    fsconfig(context, FSCONFIG_SET_FLAG, "noinit_itable", NULL, 0) == 0 &&
	    fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
		fd = fsmount(context, FSMOUNT_CLOEXEC, MOUNT_PLAIN);
	if (fd >= 0)
		return fd;
	error_sys(err, "cannot mount its image");
	return error_remedy(err, "the operator can see why with dmesg, and mend it with e2fsck");
}

/* A sparse image would meet a full disk as I/O errors, and lose what it had accepted. */
static int reserve(int fd, uint64_t size, struct error *err)
{
	char text[UNITS_TEXT_SIZE];
	struct statvfs disk;

	if (fstatvfs(fd, &disk) == 0 && (uint64_t)disk.f_bavail * disk.f_frsize < size)
		errno = ENOSPC;
	else if (fallocate(fd, 0, 0, size) == 0)
		return 0;
	error_sys(err, "cannot reserve %s on the manager's disk", units_format_size(text, size));
	if (err->errnum != EOPNOTSUPP)
		return error_remedy(err, "ask for a smaller size, or remove other volumes");
	err->code = ERROR_UNSUPPORTED;
	return error_remedy(err, "put the state directory on ext4, XFS or btrfs, with --root");
}

static int format(int fd, struct error *err)
{
	const char *program = find_mke2fs(err);
	const char *argv[] = { program,  "-qF",    "-text4",          "-b4096", "-I256",
			       "-i8192", "-m0",    "-eremount-ro",    "-O",     features,
			       "-E",     extended, "/proc/self/fd/3", NULL };
	AUTO_CLOSE int pidfd = program ? process_spawn(argv, &fd, 1, err) : -1;

	if (pidfd < 0)
		return -1;

	int status = process_reap(pidfd);
	if (status == 0)
		return 0;
	error_set(err, ERROR_INTERNAL, "mke2fs failed with status %d", status);
	return error_remedy(err, "see the manager's log");
}

/* Empty, as `git clone` and initdb want their folder, and open to any user. */
static int furnish(int folder_fd, struct error *err)
{
	AUTO_CLOSE int root_fd = mount_file(folder_fd, DRAFT, err);

	if (root_fd < 0)
		return -1;
	if (unlinkat(root_fd, "lost+found", AT_REMOVEDIR) < 0 ||
	    fchmodat(root_fd, ".", 01777, 0) < 0)
		return error_sys(err, "cannot prepare its top folder");
	return 0;
}

static int sync_parent(int folder_fd)
{
	AUTO_CLOSE int fd = openat(folder_fd, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? -1 : fsync(fd);
}

static int make_image(int folder_fd, uint64_t size, struct error *err)
{
	AUTO_CLOSE int fd = openat(folder_fd, DRAFT, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_sys(err, "cannot make its image");

	if (reserve(fd, size, err) < 0 || format(fd, err) < 0 || furnish(folder_fd, err) < 0)
		return -1;

	/* Reserving again fills any hole that mke2fs punched. */
	if (fallocate(fd, 0, 0, size) < 0 || fsync(fd) < 0 ||
	    renameat(folder_fd, DRAFT, folder_fd, IMAGE) < 0 || fsync(folder_fd) < 0 ||
	    sync_parent(folder_fd) < 0)
		return error_sys(err, "cannot store its image");
	return 0;
}

/* Returns the folder, locked, with an image in it. */
static int provide(const char *folder, uint64_t size, struct error *err)
{
	AUTO_CLOSE int folder_fd = lock_folder(folder, err);

	if (folder_fd < 0)
		return -1;
	if (faccessat(folder_fd, IMAGE, F_OK, 0) == 0)
		return take_fd(&folder_fd);
	if (errno != ENOENT)
		return error_sys(err, "cannot open its image");

	unlinkat(folder_fd, DRAFT, 0);
	if (make_image(folder_fd, size, err) == 0)
		return take_fd(&folder_fd);
	unlinkat(folder_fd, DRAFT, 0);
	return -1;
}

int volume_image_make(const char *folder, uint64_t size, struct error *err)
{
	AUTO_CLOSE int folder_fd = provide(folder, size, err);

	return folder_fd < 0 ? -1 : 0;
}

int volume_image_mount(const char *folder, uint64_t size, struct error *err)
{
	AUTO_CLOSE int folder_fd = provide(folder, size, err);

	return folder_fd < 0 ? -1 : mount_file(folder_fd, IMAGE, err);
}

int volume_image_erase(const char *folder, struct error *err)
{
	AUTO_CLOSE int folder_fd = lock_folder(folder, err);

	if (folder_fd < 0)
		return err->errnum == ENOENT ? 0 : -1;

	AUTO_DIR DIR *files = file_list_at(folder_fd, ".");
	for (struct dirent *entry; files && (entry = file_next_entry(files));)
		unlinkat(folder_fd, entry->d_name, 0);
	if (rmdir(folder) < 0 && errno != ENOENT)
		return error_sys(err, "cannot erase %s", folder);
	return 0;
}
