/* The allow list that a session's refusals call for. */
#pragma once

#include <jansson.h>

/*
 * `events` is a list, as the API gives them, and is not trusted. Returns a sorted list of entries,
 * one for each host and port that was refused only for want of one. NULL means no memory.
 */
json_t *suggestion_from_events(const json_t *events);
