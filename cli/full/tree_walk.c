#include "cli/full/tree_walk.h"

#include <string.h>

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

int tree_walk(const char *folder, bool one_filesystem, tree_visitor *visit, void *context,
	      struct error *err)
{
	int flags = FTS_PHYSICAL | FTS_NOCHDIR | (one_filesystem ? FTS_XDEV : 0);
	size_t skip = strlen(folder) + 1;
	AUTO_FREE char *root = NULL;
	FTS *walk = NULL;
	int outcome = 0;

	if (asprintf(&root, "%s/.", folder) >= 0)
		walk = fts_open((char *[]){ root, NULL }, flags, by_name);
	if (!walk)
		return error_sys(err, "cannot read %s", folder);
	for (FTSENT *found; outcome == 0 && (errno = 0, found = fts_read(walk));) {
		errno = found->fts_info == FTS_DC ? ELOOP : found->fts_errno;
		if (errno)
			outcome = error_sys(err, "cannot read %s", found->fts_path);
		else if (found->fts_info != FTS_DP)
			outcome = visit(context, found, found->fts_path + skip, err);
	}
	if (outcome == 0 && errno)
		outcome = error_sys(err, "cannot read all of %s", folder);
	fts_close(walk);
	return outcome;
}
