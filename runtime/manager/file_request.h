/* A file operation that a caller asks for, and its only validator. */
#pragma once

#include "runtime/manager/exec_request.h"
#include "runtime/manager/page.h"

enum file_verb {
	FILE_READ,
	FILE_WRITE,
	FILE_READ_TREE,
	FILE_WRITE_TREE,
	FILE_STAT,
	FILE_LIST,
	FILE_MKDIR,
	FILE_MOVE,
	FILE_REMOVE,
};

/* The strings are the caller's own words, or NULL, and may not be UTF-8. */
struct file_request {
	enum file_verb verb;
	const char *path, *to, *user;
	const char *mode; /* octal */
	int64_t mtime;    /* seconds, or -1 */
	bool follow, recursive, replace;
	bool expands_home; /* a path's leading ~ is the user's home */
	bool paid;         /* its call has been counted already */
	struct page page;
};

/* Makes the built-in command that performs it. Release `out` whether or not this succeeds. */
MUST_CHECK int file_request_prepare(const struct file_request *request, struct exec_request *out,
				    struct error *err);

bool file_verb_uploads(enum file_verb verb);
bool file_verb_downloads(enum file_verb verb);
