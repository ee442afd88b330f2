/*
 * `sessionctl --complete WORD...`, which the scripts in cli/completion call. It prints what the
 * last word could become, a line each: the word, and perhaps a tab and its meaning. A last line of
 * ":files", ":folders" or ":programs" asks the shell to add those.
 */
#pragma once

struct libraries;

/* `words` ends in NULL. `libraries` is needed for a remote manager. It starts no manager. */
void completion_print(char **words, const struct libraries *libraries);
