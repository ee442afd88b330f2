/*
 * How each kind of option's value is stored. These check only a value's form, so that the message
 * can name the flag; what it may be is for the manager to say.
 */
#pragma once

#include "cli/options.h"

/* Into a member. */
option_reader option_flag;     /* bool */
option_reader option_word;     /* const char *, not empty */
option_reader option_filter;   /* a list of "K=V" */
option_reader option_variable; /* an object: K=V, or K from our own environment */
option_reader option_path;     /* a list of paths */
option_reader option_header;   /* const char *, fit for an HTTP header */
option_reader option_platform; /* const char *, of a bounded length */
option_reader option_tools;    /* unsigned: a set for mcp/catalog.h; with no value, all */

/* Into a document, under the option's key. */
option_reader option_text;
option_reader option_size;
option_reader option_duration;
option_reader option_count;
option_reader option_number;
option_reader option_label;
option_reader option_hosts;
option_reader option_some_hosts;
option_reader option_mount;
option_reader option_volume;
option_reader option_amount;
option_reader option_true;
option_reader option_switch; /* true, false, or other text */
option_reader option_secret;
option_reader option_item;    /* a list of texts */
option_reader option_package; /* an object of lists, from K=V */

/* Into a document, under the key that the value names: a null. */
option_reader option_reset;

/* The later half of --env-file: adds the file's variables to `variables`. */
MUST_CHECK int option_read_env_file(struct invocation *call, const char *path, json_t *variables,
				    struct error *err);
