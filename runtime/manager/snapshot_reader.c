#include "runtime/manager/snapshot_reader.h"

#include <fcntl.h>

#include "runtime/manager/helper_process.h"
#include "runtime/manager/init_link.h"
#include "runtime/sandbox/snapshot/protocol.h"

int snapshot_reader_start(struct snapshot_reader *reader, const struct session *session,
			  const char *tree, bool for_build, struct error *err)
{
	AUTO_CLOSE int layer_fd = helper_process_pipe(SNAPSHOT_PROGRAM, &reader->layer_fd, err);
	AUTO_CLOSE int report_fd =
		layer_fd < 0 ? -1 : helper_process_pipe(SNAPSHOT_PROGRAM, &reader->report_fd, err);
	AUTO_CLOSE int init_fd =
		report_fd < 0 ? -1 : init_link_open_proc(session, ".", O_PATH, err);
	AUTO_CLOSE int image_fd =
		init_fd < 0 ? -1 : image_store_open_tree(session->manager->images, tree, err);

	if (image_fd < 0)
		return -1;
	reader->pidfd = helper_process_start(
		SNAPSHOT_PROGRAM, for_build ? SNAPSHOT_KIND_BUILD : SNAPSHOT_KIND_WHOLE,
		(int[]){ layer_fd, report_fd, init_fd, image_fd }, 4, err);
	return reader->pidfd < 0 ? -1 : 0;
}

int snapshot_reader_conclude(struct snapshot_reader *reader, struct error *err)
{
	int status = helper_process_end(&reader->pidfd);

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
	helper_process_end(&reader->pidfd);
	close_fd(&reader->layer_fd);
	close_fd(&reader->report_fd);
}
