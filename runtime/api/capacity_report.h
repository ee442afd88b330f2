/*
 * The port that HAProxy's agent-check asks. Each connection is sent the node's free capacity, as in
 * "73%\n", and closed. Nothing is read from it.
 */
#pragma once

#include "runtime/manager/manager.h"

struct capacity_report;

/* `address` is ADDRESS:PORT. */
struct capacity_report *capacity_report_start(struct event_base *base, struct manager *manager,
					      const char *address, struct error *err);

/* Takes NULL too. */
void capacity_report_stop(struct capacity_report *report);
