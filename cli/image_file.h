/* An archive or folder on the caller's side: telling it from a stored name, and getting it to the
 * manager. */
#pragma once

#include <sys/stat.h>

#include "cli/invocation.h"

#define IMAGE_NAME_SIZE 201
#define IMAGE_SOURCE_PREFIX "source:"

struct image_file {
	const struct invocation *call; /* for its manager, --platform and -q */
	const char *path;
	int fd;
	struct stat status; /* a folder's ctime is the latest of all that it holds */

	/* "source:KEY", which names this version of this file; empty for a pipe. */
	char reference[200];
};

struct image_upload {
	const char *name;   /* or NULL */
	const char *digest; /* or NULL */
	bool take_tags;     /* the names that the archive gives its images */
};

/* By its spelling alone, so that the current folder's contents never change the meaning. */
bool image_file_is_meant(const char *word);

/* Refuses --platform, unless --image names a file. */
MUST_CHECK int image_file_check_platform(const struct invocation *call, struct error *err);

/* Whether opening `word` will need `call->libraries`. */
bool image_file_is_folder(const char *word);

/* "debian" for "dir/debian.tar.gz". Returns NULL if no name can be made. */
const char *image_file_default_name(const char *path, char out[IMAGE_NAME_SIZE]);

/* "-" is standard input. Close it whatever the outcome. */
MUST_CHECK int image_file_open(struct image_file *file, const struct invocation *call,
			       const char *path, struct error *err);
void image_file_close(struct image_file *file);

/* Uploads the file and returns its image. */
json_t *image_file_upload(struct image_file *file, const struct image_upload *settings,
			  struct error *err);

/* The same, unless another caller is uploading this file: then it waits for that one's image. */
json_t *image_file_upload_once(struct image_file *file, struct error *err);

/* Uploads `path` once, and sets "image" in `document` to its digest. */
MUST_CHECK int image_file_store(const struct invocation *call, const char *path, json_t *document,
				struct error *err);
