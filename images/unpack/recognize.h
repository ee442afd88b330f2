/* Knowing an input by its contents, and telling people what it is when it is of no use. */
#pragma once

#include "images/unpack/warnings.h"
#include "runtime/base/error.h"

#define RECOGNIZE_HEAD_SIZE 32

/* Explains input that is no tar, from its first bytes after decompression. Returns -1. */
int recognize_other_format(const char head[RECOGNIZE_HEAD_SIZE], struct error *err);

enum recognized {
	RECOGNIZED_ROOT,   /* a root filesystem */
	RECOGNIZED_IMAGES, /* an OCI layout or `docker save`, in `folder` of the tree */
};

/* Returns what an unpacked archive is. Refuses one that is empty, or only the parts of an image. */
MUST_CHECK int recognize_tree(int root_fd, char folder[NAME_MAX + 1], struct warnings *warnings,
			      struct error *err);

/* Returns -1. */
int recognize_no_manifest(struct error *err);
