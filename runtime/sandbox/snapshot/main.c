/* session-snapshot: reads one session's files, with none of the host's privileges. */
#include <string.h>

#include "runtime/base/file.h"
#include "runtime/sandbox/scratch_tree.h"
#include "runtime/sandbox/snapshot/changes.h"
#include "runtime/sandbox/snapshot/jail.h"
#include "runtime/sandbox/snapshot/protocol.h"

static int run(bool whole, struct error *err)
{
	struct jail_view view;
	struct layer layer;

	if (jail_enter_session(SNAPSHOT_FD_PROCESS, SNAPSHOT_FD_IMAGE, &view, err) < 0 ||
	    layer_begin(&layer, SNAPSHOT_FD_OUTPUT, err) < 0 ||
	    changes_add_root(&layer, view.root_fd, view.image_fd, err) < 0)
		return -1;
	for (size_t i = 0; scratch_tree_folders[i] && (whole || i == 0); i++)
		if (changes_add_scratch(&layer, view.root_fd, scratch_tree_folders[i], err) < 0)
			return -1;
	return layer_end(&layer, err);
}

int main(int argc, char **argv)
{
	static struct error err;
	const char *kind = argc == 2 ? argv[1] : "";
	bool whole = strcmp(kind, SNAPSHOT_KIND_WHOLE) == 0;

	if (!whole && strcmp(kind, SNAPSHOT_KIND_BUILD) != 0) {
		fputs(SNAPSHOT_PROGRAM " is started by a sessiond of the same version; "
				       "use `sessionctl snapshot`\n",
		      stderr);
		return 2;
	}

	/* Exit handlers expect a process that is not confined. */
	if (run(whole, &err) == 0)
		_exit(EXIT_SUCCESS);
	_exit(file_write_all(SNAPSHOT_FD_REPORT, &err, sizeof(err)) < 0 ? 2 : EXIT_FAILURE);
}
