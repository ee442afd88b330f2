/*
 * What the manager and a session's init say to each other, as messages of runtime/base/message.h.
 * A manager takes up the inits of earlier releases, so numbers and layouts here never change:
 * add new ones and raise the version.
 *
 * The control socket belongs to init. Each command has a socket of its own, served by its monitor.
 * The manager ends a command, and all that it started, by shutting down its side of that socket.
 */
#pragma once

#include <stdint.h>

#define INIT_PROTOCOL_VERSION 2

/* The descriptors that init starts with. */
enum {
	INIT_FD_CONTROL = 3,
	INIT_FD_LISTENER,  /* bound; the next manager connects here */
	INIT_FD_VARIABLES, /* the session's variables, as a command_spec.h file */
	INIT_FD_ID_CLAIM,  /* held so that the user ids stay ours while no manager runs */
};

#define INIT_EXEC_ID_SIZE 16
#define INIT_MAX_EXECS 512

enum init_message {
	/* From the manager. */
	INIT_KEEP = 1, /* from now on, outlive the control socket */
	INIT_QUIT = 2,

	/*
	 * Payload: the exec's id. Descriptors: the monitor's socket and the command_spec.h file.
	 * A background command also brings the manager's socket, which init holds until
	 * INIT_RELEASE, so that the command's output and exit status wait for the next manager.
	 */
	INIT_EXEC = 3,
	INIT_RELEASE = 4,  /* payload: the exec's id */
	INIT_KILL_ALL = 5, /* every process but init */

	/* From init, on each new control socket: every held socket, then INIT_READY. */
	INIT_HELD = 64, /* payload: the exec's id. Descriptor: the manager's socket */
	INIT_READY = 65,
};

#define EXEC_CHUNK_SIZE 65536

/* The most input that the manager sends ahead of EXEC_CONSUMED. */
#define EXEC_INPUT_WINDOW (256 * 1024)

enum exec_message {
	/* From the manager. A number is a uint32_t. */
	EXEC_INPUT = 1,
	EXEC_INPUT_END = 2,
	EXEC_SIGNAL = 3,       /* its number */
	EXEC_RESIZE = 4,       /* rows << 16 | columns */
	EXEC_CLOSE_OUTPUT = 5, /* 1 or 2 */

	/* From the monitor. */
	EXEC_STARTED = 64,
	EXEC_FAILED = 65, /* struct exec_failure, in place of EXEC_STARTED; the last message */
	EXEC_STDOUT = 66,
	EXEC_STDERR = 67,
	EXEC_CONSUMED = 68, /* bytes of input */
	EXEC_EXITED = 69,   /* struct exec_exit; the last message */
};

enum {
	EXEC_STATUS_TIMED_OUT = 124,
	EXEC_STATUS_OUR_FAILURE = 125,
	EXEC_STATUS_NOT_EXECUTABLE = 126,
	EXEC_STATUS_NOT_FOUND = 127,
};

struct exec_failure {
	int32_t status; /* one of the last three above */
	int32_t errnum;
	char message[512];
	char remedy[256];
};

struct exec_exit {
	uint8_t code;   /* when `signal` is 0 */
	uint8_t signal; /* that ended it */
	uint8_t killed; /* the manager asked for its end */
	uint8_t scratch_full;
};
