#include "runtime/init/home_path.h"

#include <errno.h>
#include <stdio.h>

int home_path_expand(const char **path, const char *home, char room[PATH_MAX], struct error *err)
{
	const char *text = *path;

	if (!home || text[0] != '~' || (text[1] && text[1] != '/'))
		return 0;

	/* An empty HOME must not make ~/x mean /x. */
	if (*home != '/' || snprintf(room, PATH_MAX, "%s%s", home, text + 1) >= PATH_MAX) {
		errno = *home == '/' ? ENAMETOOLONG : EINVAL;
		return error_sys(err, "cannot put HOME, \"%.80s\", in the place of ~", home);
	}
	*path = room;
	return 0;
}
