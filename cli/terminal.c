#include "cli/terminal.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

/* Global, because a signal handler needs them. */
static struct termios original;
static volatile sig_atomic_t changed_fd = -1;

struct winsize terminal_size(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		struct winsize size;

		if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
			return size;
	}
	return (struct winsize){ .ws_row = 24, .ws_col = 80 };
}

bool terminal_is_dumb(void)
{
	const char *type = getenv("TERM");

	return type && strcmp(type, "dumb") == 0;
}

bool terminal_is_in_background(int fd)
{
	pid_t foreground = tcgetpgrp(fd);

	return foreground >= 0 && foreground != getpgrp();
}

void terminal_restore(void)
{
	if (changed_fd >= 0 && !terminal_is_in_background(changed_fd))
		tcsetattr(changed_fd, TCSANOW, &original);
	changed_fd = -1;
}

static void restore_and_die(int number)
{
	terminal_restore();
	raise(number);
}

static bool ends_by_default(int number)
{
	switch (number) {
	case SIGCHLD:
	case SIGCONT:
	case SIGTSTP:
	case SIGTTIN:
	case SIGTTOU:
	case SIGURG:
	case SIGWINCH:
		return false;
	default:
		return true;
	}
}

static void restore_on_fatal_signals(void)
{
	const struct sigaction action = { .sa_handler = restore_and_die, .sa_flags = SA_RESETHAND };
	struct sigaction current;

	for (int number = 1; number < NSIG; number++)
		if (ends_by_default(number) && sigaction(number, NULL, &current) == 0 &&
		    current.sa_handler == SIG_DFL)
			sigaction(number, &action, NULL);
}

static bool change_modes(int fd, const struct termios *modes)
{
	restore_on_fatal_signals();
	changed_fd = fd;
	return tcsetattr(fd, TCSANOW, modes) == 0;
}

bool terminal_make_raw(int fd)
{
	if (changed_fd >= 0 || terminal_is_in_background(fd) || tcgetattr(fd, &original) < 0)
		return false;

	struct termios raw = original;
	cfmakeraw(&raw);
	return change_modes(fd, &raw);
}

bool terminal_hide_input(void)
{
	if (changed_fd >= 0 || tcgetattr(STDIN_FILENO, &original) < 0)
		return false;

	/* No Ctrl-Z, after which the shell would turn the echo on again. */
	struct termios hidden = original;
	hidden.c_lflag = (hidden.c_lflag | ICANON) & ~(ECHO | ECHONL);
	hidden.c_cc[VSUSP] = _POSIX_VDISABLE;
	return change_modes(STDIN_FILENO, &hidden);
}

json_t *terminal_describe(void)
{
	struct winsize size = terminal_size();

	return json_pack("{sisi}", "rows", size.ws_row, "columns", size.ws_col);
}
