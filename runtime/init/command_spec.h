/*
 * A command, as the manager hands it to init: a memory file of terminated strings, each starting
 * with a tag. A file, because arguments may be larger than a message.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "runtime/base/error.h"

#define COMMAND_SPEC_MAX_SIZE (16 * 1024 * 1024)
#define COMMAND_DEFAULT_DIRECTORY "/scratch"

enum command_tag {
	COMMAND_ARGUMENT = 'a',
	COMMAND_VARIABLE = 'e',  /* NAME=VALUE; a later one replaces an earlier */
	COMMAND_GUARDED = 'g',   /* it sees the host's files: see guard.h */
	COMMAND_HOME = 'h',      /* a leading ~ in its folder or an operation's paths is HOME */
	COMMAND_LAST = 'l',      /* it can start no other */
	COMMAND_USER = 'u',      /* USER[:GROUP] */
	COMMAND_DIRECTORY = 'w', /* an absolute path */
	COMMAND_TERMINAL = 't',  /* rows << 16 | columns, in decimal */
	COMMAND_BUILTIN = 'b',   /* empty; the arguments are those of builtin_protocol.h */
};

/* Starts zeroed. */
struct command_writer {
	char *data;
	size_t length;
	size_t capacity;
	int errnum;
};

/* A failure is kept for command_writer_finish(). */
void command_writer_add(struct command_writer *writer, enum command_tag tag, const char *format,
			...) PRINTF(3, 4);

/* Returns the file, and releases the writer. */
MUST_CHECK int command_writer_finish(struct command_writer *writer, struct error *err);

/* The strings point into `text`. The lists end with NULL. */
struct command_spec {
	char *text;
	size_t length;
	char **argv;
	size_t argc;
	char **variables;
	size_t variable_count;
	const char *user;      /* or NULL */
	const char *directory; /* or NULL */
	bool builtin;
	bool expands_home;
	bool guarded;
	bool last;
	bool terminal;
	uint32_t terminal_size;
};

/* Reads the session's file, then the command's. Release `spec` whatever the outcome. */
MUST_CHECK int command_spec_read(struct command_spec *spec, int session_fd, int command_fd,
				 struct error *err);

void command_spec_release(struct command_spec *spec);
