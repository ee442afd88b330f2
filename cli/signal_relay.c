#include "cli/signal_relay.h"

#include <sys/signalfd.h>

#include "cli/terminal.h"

static const int forwarded[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };
static const int for_terminal[] = { SIGWINCH, SIGTSTP, SIGCONT };

int signal_relay_open(struct signal_relay *relay, bool signals, bool terminal, struct error *err)
{
	sigset_t wanted;

	sigemptyset(&wanted);
	for (size_t i = 0; signals && i < COUNT_OF(forwarded); i++)
		sigaddset(&wanted, forwarded[i]);
	for (size_t i = 0; terminal && i < COUNT_OF(for_terminal); i++)
		sigaddset(&wanted, for_terminal[i]);

	*relay = (struct signal_relay){
		.fd = signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC),
	};
	if (relay->fd < 0)
		return error_sys(err, "cannot watch for signals");
	sigprocmask(SIG_BLOCK, &wanted, &relay->original_mask);
	signal(SIGPIPE, SIG_IGN);

	/* We read ahead of the command, so a background job would stop for input never asked for.
	 */
	signal(SIGTTIN, SIG_IGN);
	return 0;
}

void signal_relay_close(struct signal_relay *relay)
{
	struct signalfd_siginfo late;

	/* The command is over, so its status stands, whatever was on its way to it. */
	while (read(relay->fd, &late, sizeof(late)) > 0)
		continue;
	close_fd(&relay->fd);
	sigprocmask(SIG_SETMASK, &relay->original_mask, NULL);
}

int signal_relay_resize(struct exec_stream *stream, struct error *err)
{
	struct winsize size = terminal_size();

	return exec_stream_send_number(stream, FRAME_RESIZE,
				       (uint32_t)size.ws_row << 16 | size.ws_col, err);
}

/*
 * nohup ignores HUP, and a script's `&` ignores INT and QUIT, to shield a job from the terminal.
 * An INT or QUIT sent with kill() is still meant for the command.
 */
static bool is_shielded(const struct signalfd_siginfo *info)
{
	struct sigaction action;

	return sigaction(info->ssi_signo, NULL, &action) == 0 && action.sa_handler == SIG_IGN &&
	       (info->ssi_signo == SIGHUP || info->ssi_code == SI_KERNEL);
}

static int relay_one(struct signal_relay *relay, const struct signalfd_siginfo *info,
		     struct exec_stream *stream, struct error *err)
{
	switch (info->ssi_signo) {
	case SIGTSTP:
		terminal_restore();
		raise(SIGSTOP);
		return 0;
	case SIGCONT:
	case SIGWINCH:
		return signal_relay_resize(stream, err);
	default:
		if (is_shielded(info))
			return 0;
		relay->endings += info->ssi_signo != SIGUSR1 && info->ssi_signo != SIGUSR2;
		return exec_stream_send_number(stream, FRAME_SIGNAL, info->ssi_signo, err);
	}
}

int signal_relay_forward(struct signal_relay *relay, struct exec_stream *stream, struct error *err)
{
	struct signalfd_siginfo info;

	while (read(relay->fd, &info, sizeof(info)) == sizeof(info))
		if (relay_one(relay, &info, stream, err) < 0)
			return -1;
	return 0;
}
