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
option_reader option_env_file; /* an object */

/* Into a document, under the option's key. */
option_reader option_text;
option_reader option_size;
option_reader option_duration;
option_reader option_count;
option_reader option_number;
option_reader option_label;
option_reader option_hosts;
option_reader option_denied_hosts;
option_reader option_mount;
