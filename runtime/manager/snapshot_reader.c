#include "runtime/manager/snapshot_reader.h"

#include <fcntl.h>
#include <limits.h>

#include "runtime/base/file.h"
#include "runtime/base/process.h"
#include "runtime/manager/init_link.h"
#include "runtime/sandbox/snapshot/protocol.h"

#define PIPE_SIZE (1024 * 1024)

/* Returns the writer's end. */
static int make_pipe(int *ours, struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_sys(err, "cannot make a pipe for " SNAPSHOT_PROGRAM);
	*ours = ends[0];

	AUTO_CLOSE int theirs = ends[1];
	if (file_set_nonblocking(*ours) < 0)
		return error_sys(err, "cannot make a pipe for " SNAPSHOT_PROGRAM);
	return take_fd(&theirs);
}

int snapshot_reader_start(struct snapshot_reader *reader, const struct session *session,
			  const char *tree, bool for_build, struct error *err)
{
	char program[PATH_MAX];
	const char *argv[] = { program, for_build ? SNAPSHOT_KIND_BUILD : SNAPSHOT_KIND_WHOLE,
			       NULL };
	AUTO_CLOSE int layer_fd = make_pipe(&reader->layer_fd, err);
	AUTO_CLOSE int report_fd = layer_fd < 0 ? -1 : make_pipe(&reader->report_fd, err);
	AUTO_CLOSE int init_fd =
		report_fd < 0 ? -1 : init_link_open_proc(session, ".", O_PATH, err);
	AUTO_CLOSE int image_fd =
		init_fd < 0 ? -1 : image_store_open_tree(session->manager->images, tree, err);

	if (image_fd < 0 ||
	    process_sibling_path(SNAPSHOT_PROGRAM, program, sizeof(program), err) < 0)
		return -1;
	fcntl(layer_fd, F_SETPIPE_SZ, PIPE_SIZE); /* only for speed */
	reader->pidfd =
		process_spawn(argv, (int[]){ layer_fd, report_fd, init_fd, image_fd }, 4, err);
	return reader->pidfd < 0 ? -1 : 0;
}

int snapshot_reader_conclude(struct snapshot_reader *reader, struct error *err)
{
	AUTO_CLOSE int pidfd = take_fd(&reader->pidfd);
	int status = process_reap(pidfd);

	if (status == 0)
		return 0;
	if (read(reader->report_fd, err, sizeof(*err)) == sizeof(*err)) {
		error_distrust(err);
		return -1;
	}
	error_set(err, ERROR_INTERNAL, SNAPSHOT_PROGRAM " ended with status %d", status);
	return error_remedy(err, "try again; if it repeats, see sessiond.log and the kernel's log");
}

void snapshot_reader_stop(struct snapshot_reader *reader)
{
	if (reader->pidfd >= 0) {
		process_kill(reader->pidfd);
		process_reap(reader->pidfd);
	}
	close_fd(&reader->pidfd);
	close_fd(&reader->layer_fd);
	close_fd(&reader->report_fd);
}
