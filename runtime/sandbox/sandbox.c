/*
 * The set-up process goes through these stages, each giving up something that the next must lack:
 *
 *   1. leave the manager: its signals, descriptors, cgroups and limits
 *   2. as real root, make the user and network namespaces, build the mounts and pivot
 *   3. enter the user namespace, make the remaining namespaces in it, and fill the scratch
 *   4. drop capabilities, load the seccomp filter, and run the program
 *
 * The mount and pid namespaces belong to the host's user namespace, so no capability that a session
 * could ever hold applies to them.
 */
#include "runtime/sandbox/sandbox.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "runtime/base/message.h"
#include "runtime/base/process.h"
#include "runtime/confine/capabilities.h"
#include "runtime/confine/id_range.h"
#include "runtime/confine/syscall_filter.h"
#include "runtime/confine/user_namespace.h"
#include "runtime/sandbox/network_namespace.h"
#include "runtime/sandbox/process_limits.h"
#include "runtime/sandbox/procfs.h"
#include "runtime/sandbox/rootfs.h"
#include "runtime/sandbox/scratch_fill.h"

#define FIRST_FD 3

/* Both ends are the same program, so the version has nothing to tell apart. */
#define REPORT_VERSION 1

enum report {
	REPORT_NETWORK = 1, /* brings the network namespace */
	REPORT_FAILURE = 2, /* struct error */
};

/* What managing files and users needs, and listening on low ports. */
static const int kept_capabilities[] = {
	CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_FOWNER, CAP_FSETID,
	CAP_KILL,  CAP_SETGID,       CAP_SETUID, CAP_NET_BIND_SERVICE,
};

/* The set-up process's own copies, with its descriptors renumbered. */
struct setup {
	struct sandbox_kit kit;
	struct sandbox_options options;
	int report_fd;
};

static int leave_manager(struct setup *setup, struct error *err)
{
	int *private[] = { &setup->report_fd, &setup->kit.program_fd, &setup->options.image_fd,
			   &setup->options.image_scratch_fd };
	int fds[SANDBOX_MAX_FDS + COUNT_OF(private)];
	size_t count = setup->options.fd_count;
	size_t private_count = COUNT_OF(private) - (setup->options.image_scratch_fd < 0);

	process_reset_signals();
	memcpy(fds, setup->options.fds, sizeof(setup->options.fds));
	for (size_t i = 0; i < private_count; i++)
		fds[count + i] = *private[i];
	if (setsid() < 0 || process_arrange_fds(FIRST_FD, fds, count + private_count) < 0)
		return error_sys(err, "cannot close the manager's descriptors");
	for (size_t i = 0; i < private_count; i++)
		*private[i] = FIRST_FD + count + i;
	return cgroup_join(setup->options.cgroup, err);
}

/* A view of the host has one user, the manager's own. */
static struct id_map choose_ids(const struct sandbox_options *options)
{
	const struct host_view *view = &options->environment->host_view;

	if (view->on)
		return (struct id_map){ .uid = view->uid, .gid = view->gid, .count = 1 };
	return (struct id_map){ .host_id = options->first_id, .count = ID_RANGE_SIZE };
}

/* That user keeps its groups. */
static int enter_user_namespace(const struct sandbox_options *options, int fd, struct error *err)
{
	if (!options->environment->host_view.on)
		return user_namespace_enter(fd, err);
	if (setresgid(0, 0, 0) < 0 || setns(fd, CLONE_NEWUSER) < 0)
		return error_sys(err, "cannot enter the user namespace");
	return 0;
}

static int make_user_and_begin_network(const struct setup *setup, int proc_fd, struct error *err)
{
	struct id_map map = choose_ids(&setup->options);
	int userns_fd = user_namespace_create(proc_fd, &map, err);

	return userns_fd < 0 || network_namespace_begin(proc_fd, userns_fd, err) < 0 ? -1
										     : userns_fd;
}

static int enter_network(const struct setup *setup, struct error *err)
{
	struct message report = { .version = REPORT_VERSION,
				  .type = REPORT_NETWORK,
				  .fds = { network_namespace_await(err) },
				  .fd_count = 1 };

	if (report.fds[0] < 0)
		return -1;
	if (message_send(setup->report_fd, &report, 0) < 0 ||
	    setns(report.fds[0], CLONE_NEWNET) < 0)
		return error_sys(err, "cannot enter the network namespace");
	return 0;
}

static int make_other_namespaces(const char *hostname, struct error *err)
{
	if (unshare(CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP) < 0 ||
	    sethostname(hostname, strlen(hostname)) < 0 || setdomainname("", 0) < 0)
		return error_sys(err, "cannot make the ipc, uts and cgroup namespaces");
	return 0;
}

static int run_program(const struct setup *setup, bool writes_as_root, struct error *err)
{
	const struct sandbox_kit *kit = &setup->kit;
	const struct host_view *view = &setup->options.environment->host_view;
	int null_fd = open("/dev/null", O_RDWR);
	char name[] = "session-init";

	umask(view->on ? view->umask : 022);
	if (null_fd < 0 || dup2(null_fd, 0) < 0 || dup2(null_fd, 1) < 0 || dup2(null_fd, 2) < 0 ||
	    close_range(FIRST_FD + setup->options.fd_count, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
		return error_sys(err, "cannot close the manager's descriptors");
	if (capabilities_keep_only(kept_capabilities, view->on ? 0 : COUNT_OF(kept_capabilities),
				   err) < 0 ||
	    syscall_filter_load(writes_as_root ? &kit->filter_without_setuid : &kit->filter, err) <
		    0)
		return -1;
	fexecve(kit->program_fd, (char *[]){ name, NULL }, (char *[]){ NULL });
	return error_sys(err, "cannot run %s", name);
}

static int open_image_scratch(const struct sandbox_options *options, int userns_fd, int *fd,
			      struct error *err)
{
	if (options->image_scratch_fd < 0)
		return 0;
	*fd = scratch_fill_open(options->image_scratch_fd, userns_fd, err);
	return *fd < 0 ? -1 : 0;
}

/* Returns only on failure. Nothing is closed or freed: the process is about to exec or exit. */
static int set_up(struct setup *setup, struct error *err)
{
	bool writes_as_root = false;
	int fill_fd = -1;

	if (leave_manager(setup, err) < 0)
		return -1;

	int proc_fd = procfs_open(err);
	int userns_fd = proc_fd < 0 ? -1 : make_user_and_begin_network(setup, proc_fd, err);
	if (userns_fd < 0 || open_image_scratch(&setup->options, userns_fd, &fill_fd, err) < 0 ||
	    rootfs_enter(&setup->options, proc_fd, userns_fd, &writes_as_root, err) < 0 ||
	    enter_network(setup, err) < 0 || process_limits_reset(proc_fd, err) < 0 ||
	    enter_user_namespace(&setup->options, userns_fd, err) < 0 ||
	    make_other_namespaces(setup->options.hostname, err) < 0)
		return -1;
	if (fill_fd >= 0 && scratch_fill(fill_fd, setup->options.environment->scratch, err) < 0)
		return -1;
	return run_program(setup, writes_as_root, err);
}

static _Noreturn void run_setup(struct setup *setup)
{
	struct error err;
	struct message report = { .version = REPORT_VERSION,
				  .type = REPORT_FAILURE,
				  .payload = &err,
				  .length = sizeof(err) };

	set_up(setup, &err);
	_exit(message_send(setup->report_fd, &report, 0) < 0 ? 2 : 1);
}

int sandbox_start(const struct sandbox_kit *kit, const struct sandbox_options *options,
		  struct sandbox_process *out, struct error *err)
{
	struct clone_args args = { .flags = CLONE_NEWPID | CLONE_PIDFD,
				   .pidfd = (uintptr_t)&out->pidfd,
				   .exit_signal = SIGCHLD };
	AUTO_CLOSE int cgroup_fd = -1;
	int pair[2];

	if (cgroup_open_unified(options->cgroup, &cgroup_fd, err) < 0)
		return -1;
	if (cgroup_fd >= 0) {
		args.flags |= CLONE_INTO_CGROUP;
		args.cgroup = cgroup_fd;
	}
	if (message_pair(pair) < 0)
		return error_sys(err, "cannot start the session's first process");

	AUTO_CLOSE int ours = pair[0], theirs = pair[1];
	out->pid = syscall(SYS_clone3, &args, sizeof(args));
	if (out->pid == 0)
		run_setup(&(struct setup){ *kit, *options, theirs });
	if (out->pid < 0) {
		out->pidfd = -1;
		error_fork(err, "the session's first process");
		if (err->errnum == ENOSPC)
			err->code = ERROR_UNAVAILABLE;
		return *err->remedy ? -1 : error_remedy(err, "run `sessionctl doctor`");
	}
	out->report_fd = take_fd(&ours);
	return 0;
}

int sandbox_read_report(int report_fd, int *netns_fd, struct error *err)
{
	struct message report = { .payload = err, .length = sizeof(*err), .fd_count = 1 };
	int received = message_receive(report_fd, &report, 0);

	if (received <= 0)
		return received < 0 ? error_sys(err, "cannot hear from the session's set-up") : 0;
	if (report.type == REPORT_NETWORK && report.fd_count == 1) {
		*netns_fd = report.fds[0];
		return 1;
	}
	message_close_fds(&report);
	error_distrust(err);
	return -1;
}
