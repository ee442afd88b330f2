/* Formats for the columns of a table; see `struct column`. */
#pragma once

#include "cli/print.h"

typedef const char *cell_format(const json_t *record, const char *key, char out[CELL_SIZE]);

cell_format cell_count;  /* a number, or the length of a list */
cell_format cell_digest; /* its first 12 digits, which are enough to name an image */
cell_format cell_flag;   /* "yes" or "no" */
cell_format cell_image;  /* a name, or else as cell_digest */
cell_format cell_list;   /* "a,b" for a list, "k=v,l=w" for an object */
cell_format cell_size;
cell_format cell_time;  /* to the second */
cell_format cell_words; /* "a b" for a list */
