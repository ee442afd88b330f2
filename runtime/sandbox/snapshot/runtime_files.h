/* What the runtime wrote into a session's root. It is that session's alone, so no image gets it. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#define RUNTIME_FILES_LONGEST_AUTHORITY 4096

struct runtime_files {
	struct stat etc, run;
	char appended[RUNTIME_FILES_LONGEST_AUTHORITY]; /* to the image's bundles of authorities */
	off_t appended_length;
};

/* It leaves folders open for good, so that they keep the inode numbers that the overlay made up. */
void runtime_files_find(struct runtime_files *files, int root_fd);

bool runtime_files_include(const struct runtime_files *files, const struct stat *folder,
			   const char *name);

/* How many bytes at the end of the file are the runtime's, given its size in the image and now. */
off_t runtime_files_appended(const struct runtime_files *files, int fd, off_t image_size,
			     off_t size);
