#include "cli/browser.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>

#include "cli/client/variable.h"
#include "runtime/base/cleanup.h"

#define SUFFIX ".html"

static char page[PATH_MAX];

bool browser_is_available(void)
{
	return variable_get("BROWSER") || variable_get("DISPLAY") ||
	       variable_get("WAYLAND_DISPLAY");
}

void browser_forget(void)
{
	if (*page)
		unlink(page);
	*page = '\0';
}

static void on_signal(int number)
{
	browser_forget();
	signal(number, SIG_DFL);
	raise(number);
}

static int write_page(const char *url, uid_t owner, struct error *err)
{
	static const int endings[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM };
	const char *folder = variable_get("TMPDIR") ?: "/tmp";

	snprintf(page, sizeof(page), "%s/sessionctl-XXXXXX" SUFFIX, folder);

	AUTO_CLOSE int fd = mkostemps(page, strlen(SUFFIX), O_CLOEXEC);
	if (fd < 0) {
		*page = '\0';
		return error_sys(err, "cannot make a file in %s", folder);
	}
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (signal(endings[i], on_signal) == SIG_IGN)
			signal(endings[i], SIG_IGN);
	if (dprintf(fd,
		    "<!doctype html><title>sessiond</title>"
		    "<meta http-equiv=\"refresh\" content=\"0;url=%s\">\n",
		    url) < 0 ||
	    fchown(fd, owner, -1) < 0)
		return error_sys(err, "cannot write %s", page);
	return 0;
}

/* In a session of its own, so that Ctrl-C here does not close the user's windows. */
static int start(const char *const argv[], struct error *err)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

	int failure = posix_spawnp(&pid, argv[0], &actions, &attributes, (char **)argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	errno = failure;
	return failure ? error_sys(err, "cannot run %s", argv[0]) : 0;
}

int browser_open(const char *url, struct error *err)
{
	const char *program = variable_get("BROWSER") ?: "xdg-open";
	const char *user = variable_get("SUDO_USER"), *uid = variable_get("SUDO_UID");

	if (geteuid() != 0 || !user || !uid)
		return write_page(url, geteuid(), err) < 0
			       ? -1
			       : start((const char *[]){ program, page, NULL }, err);
	if (write_page(url, strtoul(uid, NULL, 10), err) < 0)
		return -1;
	return start((const char *[]){ "runuser", "-u", user, "--", program, page, NULL }, err);
}
