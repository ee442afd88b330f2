/*
 * How images share files. Each image is one tree, so that a session costs the same whatever its
 * layers, and a file that two images have is one inode, linked into both. A parser must never reach
 * such an inode, so the links are made by jobs that parse nothing:
 *
 *   skeleton   copies a base image for the parser to put layers on. In place of each file is a
 *              stub: a socket, which no archive can make, whose time is a number. The file itself
 *              is held under that number, in a directory that the parser cannot see.
 *   share      puts the held files where stubs remain. It also replaces each new file that a
 *              related image has too, after comparing the two byte for byte: no digest is trusted.
 *
 * This module is that directory.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "runtime/base/error.h"

#define HELD_NONE (-1)

struct held {
	int fd;
	int64_t count;
	uint64_t room; /* for copies, in bytes */
	void *notes;   /* by inode, for tsearch() */
};

/* Makes the directory, unless an earlier job did. held_close() is due even after a failure. */
MUST_CHECK int held_open(struct held *held, const char *path, uint64_t room, struct error *err);
void held_close(struct held *held);

/* Whether each image has a copy of its own, so that its link count stays true. */
bool held_is_private(const char *path, const struct stat *info);

/* These two hold a link or a copy, and return its number. The first sets errno. */
MUST_CHECK int64_t held_link(struct held *held, int dir_fd, const char *name);
MUST_CHECK int64_t held_copy(struct held *held, int dir_fd, const char *name, struct error *err);

/* Links the held file as `name`, in place of any that is there. */
MUST_CHECK int held_place(struct held *held, int64_t number, int dir_fd, const char *name,
			  struct error *err);

/* Sets errno. */
MUST_CHECK int held_stat(const struct held *held, int64_t number, struct stat *info);

/* What is known about an inode. A new note has HELD_NONE. */
struct held_note {
	ino_t inode;
	int64_t number; /* of the held file that stands for it */
	bool seen;
};

struct held_note *held_note(struct held *held, ino_t inode, struct error *err);
