#include "cli/terminal.h"

#include <signal.h>
#include <termios.h>
#include <unistd.h>

/* Global, because a signal handler needs them. */
static struct termios original;
static volatile sig_atomic_t is_raw;

struct winsize terminal_size(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		struct winsize size;

		if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
			return size;
	}
	return (struct winsize){ .ws_row = 24, .ws_col = 80 };
}

bool terminal_is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground >= 0 && foreground != getpgrp();
}

void terminal_restore(void)
{
	if (is_raw && !terminal_is_in_background())
		tcsetattr(STDIN_FILENO, TCSANOW, &original);
	is_raw = false;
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

void terminal_make_raw(void)
{
	if (is_raw || terminal_is_in_background() || tcgetattr(STDIN_FILENO, &original) < 0)
		return;

	struct termios raw = original;
	cfmakeraw(&raw);
	restore_on_fatal_signals();
	is_raw = true;
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}
