/* The caller's terminal, for -t. */
#pragma once

#include <stdbool.h>
#include <sys/ioctl.h>

/* Of the first standard descriptor that is a terminal, else 24 by 80. */
struct winsize terminal_size(void);

/* Whether standard input is a terminal that another job has the use of. */
bool terminal_is_in_background(void);

/*
 * Hands every key to the command, if standard input is a terminal and ours to change. It is
 * restored by terminal_restore() or by any signal that can be caught and would end us.
 */
void terminal_make_raw(void);
void terminal_restore(void);
