#include "cli/bundle_folder.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/print.h"
#include "runtime/base/file.h"
#include "runtime/base/text.h"
#include "runtime/policy/bundle.h"

static int read_config(const char *folder, struct bundle *bundle, struct error *err)
{
	AUTO_CLOSE int dir_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSE int fd = dir_fd < 0 ? -1
				       : file_open_in_root(dir_fd, "config.json",
							   O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
	struct stat status;
	size_t length;

	if (fd < 0 || fstat(fd, &status) < 0)
		return error_sys(err, "cannot open config.json");
	if (!S_ISREG(status.st_mode))
		return error_set(err, ERROR_INVALID, "config.json is not a file");

	AUTO_FREE char *text = file_slurp(fd, BUNDLE_MAX_BYTES, &length);
	if (!text)
		return error_sys(err, "cannot read config.json");
	return bundle_parse(text, length, bundle, err);
}

/* Otherwise a bundle from elsewhere could have any of the caller's folders uploaded as its root. */
static char *find_root(const char *folder, const char *written, struct error *err)
{
	AUTO_FREE char *top = realpath(folder, NULL);
	AUTO_FREE char *joined = NULL;
	AUTO_FREE char *root = NULL;

	if (top && asprintf(&joined, "%s/%s/.", written[0] == '/' ? "" : top, written) >= 0)
		root = realpath(joined, NULL);
	if (!root) {
		error_sys(err, "root.path: cannot find the folder %s", written);
		return NULL;
	}
	if (text_starts_with(root, top) && (root[strlen(top)] == '/' || !root[strlen(top)]))
		return take_ptr(&root);
	error_set(err, ERROR_INVALID, "root.path: %s leads out of the bundle", written);
	error_remedy(err, "if you mean that folder, give it to --image");
	return NULL;
}

static int merge(struct invocation *call, const struct bundle *bundle, struct error *err)
{
	if (json_object_get(call->exec, "argv_base64"))
		json_object_del(bundle->exec, "argv");
	if (json_object_update_recursive(bundle->session, call->session) < 0 ||
	    json_object_update(call->session, bundle->session) < 0 ||
	    json_object_update_missing(call->exec, bundle->exec) < 0)
		return error_sys(err, "cannot hold its settings");
	call->terminal |= json_object_get(call->exec, "terminal") != NULL;
	return 0;
}

char *bundle_folder_apply(struct invocation *call, struct error *err)
{
	CLEANUP(bundle_clear) struct bundle bundle = { 0 };
	AUTO_FREE char *root = NULL;

	if (read_config(call->bundle, &bundle, err) == 0 && bundle.root)
		root = find_root(call->bundle, bundle.root, err);
	if (!root || merge(call, &bundle, err) < 0) {
		error_prefix(err, "bundle %s", call->bundle);
		return NULL;
	}
	if (!call->quiet)
		print_warnings(bundle.warnings);
	if (!call->quiet && !call->command->runs_program && json_object_size(bundle.exec) > 0)
		print_note(
			"warning: process.args, cwd, user and terminal are honoured by run alone");
	return take_ptr(&root);
}
