#include "runtime/sandbox/system_paths.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/sandbox/mount.h"
#include "runtime/sandbox/mount_point.h"
#include "runtime/sandbox/view_mounts.h"

/* The session's name follows. */
static const char hosts[] = "127.0.0.1 localhost\n::1 localhost ip6-localhost\n127.0.1.1 ";

enum backing {
	BACKING_NONE,    /* only has to be there */
	BACKING_SCRATCH, /* starts empty */
	BACKING_OVERLAY, /* starts as the image has it, and stays writable */
};

static const struct {
	const char *name;
	mode_t mode;
	enum backing backing;
} folders[] = {
	{ "proc", 0555, BACKING_NONE },        { "dev", 0755, BACKING_NONE },
	{ "scratch", 01777, BACKING_SCRATCH }, { "tmp", 01777, BACKING_SCRATCH },
	{ "run", 0755, BACKING_OVERLAY },      { "root", 0700, BACKING_OVERLAY },
	{ "home", 0755, BACKING_OVERLAY },
};

/* A link that leads to a folder of the image is kept, with what that folder holds. */
static int open_system_folder(int root_fd, const char *name)
{
	int fd = file_open_in_root(root_fd, name, O_PATH | O_DIRECTORY, 0);

	if (fd >= 0 || mount_point_force_folder(root_fd, name, 0755) < 0)
		return fd;
	return file_open_in_root(root_fd, name, O_PATH | O_DIRECTORY, 0);
}

static int replace_file(int dir_fd, const char *name, const char *start, const char *value)
{
	if (unlinkat(dir_fd, name, 0) < 0 && errno != ENOENT)
		return -1;

	AUTO_CLOSE int fd = openat(dir_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	return fd < 0 || dprintf(fd, "%s%s\n", start, value) < 0 ? -1 : 0;
}

int system_paths_write_etc(const struct sandbox_options *options, int root_fd, struct error *err)
{
	AUTO_CLOSE int etc_fd = open_system_folder(root_fd, "etc");

	if (etc_fd < 0 ||
	    replace_file(etc_fd, "resolv.conf", "nameserver ", options->resolver) < 0 ||
	    replace_file(etc_fd, "hosts", hosts, options->hostname) < 0 ||
	    replace_file(etc_fd, "hostname", "", options->hostname) < 0)
		return error_sys(err, "cannot write resolv.conf, hosts and hostname in /etc");
	return 0;
}

int system_paths_cover_etc(const struct sandbox_options *options, int root_fd, struct error *err)
{
	if (view_mounts_cover_etc(root_fd, "resolv.conf", "nameserver ", options->resolver) < 0 ||
	    view_mounts_cover_etc(root_fd, "hosts", hosts, options->hostname) < 0)
		return error_sys(err, "cannot cover resolv.conf and hosts in /etc");
	return 0;
}

static int bind_scratch(const char *source, int dir_fd, const char *name)
{
	if (mkdir(source, 01777) < 0)
		return -1;
	return mount_bind(AT_FDCWD, source, dir_fd, name, MOUNT_PLAIN);
}

static int provide_folder(int root_fd, bool read_only, size_t i)
{
	const char *name = folders[i].name;

	if (mount_point_force_folder(root_fd, name, folders[i].mode) < 0)
		return -1;
	if (folders[i].backing == BACKING_SCRATCH)
		return bind_scratch(name, root_fd, name);

	/* Read-only is a property of a mount, so a second mount of the folder escapes it. */
	if (folders[i].backing == BACKING_OVERLAY && read_only)
		return mount_bind(root_fd, name, root_fd, name, MOUNT_PLAIN);
	return 0;
}

int system_paths_provide_folders(int root_fd, bool read_only, struct error *err)
{
	AUTO_CLOSE int var_fd = open_system_folder(root_fd, "var");

	if (var_fd < 0 || mount_point_force_folder(var_fd, "tmp", 01777) < 0 ||
	    bind_scratch("var-tmp", var_fd, "tmp") < 0)
		return error_sys(err, "cannot provide /var/tmp");
	for (size_t i = 0; i < COUNT_OF(folders); i++)
		if (provide_folder(root_fd, read_only, i) < 0)
			return error_sys(err, "cannot provide /%s", folders[i].name);
	return 0;
}
