/* Turning the signals that sessionctl gets into frames for the command. */
#pragma once

#include <signal.h>

#include "cli/client/exec_stream.h"

struct signal_relay {
	int fd;           /* readable when there is a signal to relay */
	unsigned endings; /* how often HUP, INT, QUIT or TERM has been passed on */
	sigset_t original_mask;
};

/* Also ignores SIGPIPE and SIGTTIN, for good. Relays `signals`, a `terminal`'s resizes, or both. */
MUST_CHECK int signal_relay_open(struct signal_relay *relay, bool signals, bool terminal,
				 struct error *err);
void signal_relay_close(struct signal_relay *relay);

MUST_CHECK int signal_relay_forward(struct signal_relay *relay, struct exec_stream *stream,
				    struct error *err);

/* Tells the command's terminal the size of ours. */
MUST_CHECK int signal_relay_resize(struct exec_stream *stream, struct error *err);
