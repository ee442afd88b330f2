/* Finding and reading the declared files. Every look follows links afresh. */
#pragma once

#include "runtime/base/json.h"

/*
 * `paths` lists files and folders. Returns a list of [path, stamp], which equals an earlier one
 * only if no file has been added, removed, replaced or written since.
 */
json_t *declared_files_survey(const json_t *paths, struct error *err);

/* Returns the entries of all the surveyed files, for declaration_release(). */
json_t *declared_files_read(const json_t *survey, struct error *err);
