/* An image's WorkingDir, which docker makes if the image lacks it. */
#pragma once

/*
 * `path` is absolute, or NULL or "" for none. Call it before any host path is mounted. If it cannot
 * be made the session still starts, since a command can name another, and one that does not is
 * told why.
 */
void working_dir_provide(int root_fd, const char *path);
