#include "runtime/init/streams.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>

#include "runtime/base/file.h"

/* More than the kernel buffers for a terminal, which it cannot be asked for. */
#define TERMINAL_BACKLOG (256 * 1024)

int streams_open_pipes(struct streams *streams, struct error *err)
{
	streams->terminal = false;
	for (int stream = 0; stream < 3; stream++) {
		int ends[2];

		if (pipe2(ends, O_CLOEXEC) < 0)
			return error_sys(err, "cannot make a pipe");
		streams->theirs[stream] = ends[stream != STDIN_FILENO];
		streams->ours[stream] = ends[stream == STDIN_FILENO];

		/* Opening /dev/stdout checks the pipe's mode, whoever the command has become. */
		if (fchmod(ends[0], 0666) < 0 || file_set_nonblocking(streams->ours[stream]) < 0)
			return error_sys(err, "cannot set up a pipe");
	}
	return 0;
}

int streams_open_terminal(struct streams *streams, uint32_t size, uid_t owner, struct error *err)
{
	int master = open("/dev/pts/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	if (master < 0 || unlockpt(master) < 0)
		return error_sys(err, "cannot open a terminal");

	int slave = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
	int input = fcntl(master, F_DUPFD_CLOEXEC, 3);
	if (slave < 0 || input < 0 || fchown(slave, owner, -1) < 0)
		return error_sys(err, "cannot set up the terminal");

	*streams = (struct streams){ .ours = { input, master, -1 },
				     .theirs = { slave, -1, -1 },
				     .terminal = true };
	streams_resize(streams, size);
	return 0;
}

int streams_attach(const struct streams *streams, struct error *err)
{
	for (int stream = 0; stream < 3; stream++)
		if (dup2(streams->theirs[streams->terminal ? 0 : stream], stream) < 0)
			return error_sys(err, "cannot attach the standard streams");
	if (streams->terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
		return error_sys(err, "cannot attach the terminal");
	return 0;
}

void streams_close_theirs(struct streams *streams)
{
	for (int stream = 0; stream < 3; stream++)
		close_fd(&streams->theirs[stream]);
}

void streams_resize(const struct streams *streams, uint32_t size)
{
	struct winsize window = { .ws_row = size >> 16, .ws_col = size & 0xffff };

	if (streams->terminal)
		ioctl(streams->ours[STDOUT_FILENO], TIOCSWINSZ, &window);
}

void streams_end_input(struct streams *streams, bool mid_line)
{
	AUTO_CLOSE int input = take_fd(&streams->ours[STDIN_FILENO]);
	struct termios modes;

	if (!streams->terminal || tcgetattr(input, &modes) < 0)
		return;

	/* In the middle of a line the first press only sends the line. */
	for (int presses = mid_line ? 2 : 1; presses > 0; presses--)
		if (write(input, &modes.c_cc[VEOF], 1) < 0)
			break;
}

size_t streams_backlog(const struct streams *streams, int stream)
{
	int bytes = 0;

	if (streams->ours[stream] < 0)
		return 0;
	if (streams->terminal)
		return TERMINAL_BACKLOG;
	ioctl(streams->ours[stream], FIONREAD, &bytes);
	return bytes;
}
