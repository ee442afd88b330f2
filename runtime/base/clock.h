/* Times, in milliseconds unless the name says otherwise. */
#pragma once

#include <stdint.h>
#include <sys/time.h>

#define CLOCK_TEXT_SIZE 32

/* Since the epoch, for records and for deadlines that must outlive the process. */
int64_t clock_wall_ms(void);

/* Since boot, for intervals. */
int64_t clock_monotonic_ms(void);
int64_t clock_monotonic_us(void);

/* RFC 3339, in UTC. Returns `out`. */
char *clock_format(char out[CLOCK_TEXT_SIZE], int64_t wall_ms);

/* A negative interval becomes zero. */
struct timeval clock_timeval(int64_t ms);
