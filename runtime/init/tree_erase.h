/* Removing a file or a whole tree, following no link and entering no mount. */
#pragma once

#include "runtime/base/error.h"

enum erase_reach {
	ERASE_ONE, /* a folder must be empty */
	ERASE_TREE,
	ERASE_OWN, /* a draft: folders are made writable on the way */
};

int tree_erase(int dir_fd, const char *path, enum erase_reach reach, struct error *err);
