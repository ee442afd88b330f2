/* The caller's terminal and its modes. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <sys/ioctl.h>

/* Of the first standard descriptor that is a terminal, else 24 by 80. */
struct winsize terminal_size(void);

/* That size, as a command's `terminal`. */
json_t *terminal_describe(void);

/* Whether it is said to know no escape sequences. */
bool terminal_is_dumb(void);

/* Whether `fd` is a terminal that another job has the use of. */
bool terminal_is_in_background(int fd);

/*
 * These change the modes until terminal_restore(), or any signal that can be caught and would end
 * us. They return whether they did: only one change is in force at a time.
 */
bool terminal_make_raw(int fd); /* every key comes as it is, unless we are in the background */
bool terminal_hide_input(void); /* lines on standard input are not echoed */
void terminal_restore(void);
