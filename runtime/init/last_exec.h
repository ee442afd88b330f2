/* Running a program that can run no other, for `exec: once`. */
#pragma once

/* Like execvp(), but after it every execve in this process and its children gives EPERM. */
void last_exec(char *const argv[]);
