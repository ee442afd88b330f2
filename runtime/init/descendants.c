/*
 * Each sweep of /proc kills the descendants that it sees. The dead are reaped only once a sweep
 * finds nobody alive: until then they hold their places under the session's pids limit, so a fork
 * bomb cannot grow back. ECHILD is the proof that none was missed.
 */
#include "runtime/init/descendants.h"

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>

#include "runtime/base/file.h"

#define MAX_PID (4 * 1024 * 1024)

/* A bit for each pid. Only the pages that are used take memory. */
static unsigned char doomed[MAX_PID / 8];

static bool is_doomed(long pid)
{
	return pid > 0 && pid < MAX_PID && doomed[pid / 8] & 1 << pid % 8;
}

static void set_doomed(long pid, bool value)
{
	doomed[pid / 8] = (doomed[pid / 8] & ~(1 << pid % 8)) | value << pid % 8;
}

/* The line is "PID (NAME) STATE PARENT ...", and NAME may hold anything. */
static bool read_process(int proc_fd, long pid, char *state, long *parent)
{
	char path[32], line[128];

	snprintf(path, sizeof(path), "%ld/stat", pid);
	if (file_read_at(proc_fd, path, line, sizeof(line)) < 0)
		return false;

	const char *name_end = strrchr(line, ')');
	if (!name_end || strlen(name_end) < 5)
		return false;
	*state = name_end[2];
	*parent = strtol(name_end + 4, NULL, 10);
	return true;
}

/* Returns whether any descendant was still alive. */
static bool sweep(void)
{
	AUTO_DIR DIR *proc = file_list_at(AT_FDCWD, "/proc");
	pid_t self = getpid();
	bool alive = false;

	for (struct dirent *entry; proc && (entry = readdir(proc));) {
		long parent, pid = strtol(entry->d_name, NULL, 10);
		char state;

		if (pid <= 0 || pid >= MAX_PID || !read_process(dirfd(proc), pid, &state, &parent))
			continue;

		/* A parent with a higher pid dies later, and hands this one to the next sweep. */
		set_doomed(pid, parent == self || (parent < pid && is_doomed(parent)));
		if (is_doomed(pid)) {
			kill(pid, SIGKILL);
			alive |= state != 'Z';
		}
	}
	return alive;
}

int descendants_kill(pid_t leader)
{
	int leader_status = SIGKILL;

	for (kill(-leader, SIGKILL);; usleep(1000)) {
		int status;
		pid_t pid;

		if (sweep())
			continue;
		while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0)
			if (pid == leader)
				leader_status = status;
		if (pid < 0)
			return leader_status;
	}
}
