/*
 * A session's events, on their way to the manager. Those that come too fast are counted, and the
 * count follows within a second. Refusals have an allowance of their own, so that a burst of
 * ordinary connections cannot hide one.
 */
#pragma once

#include <sys/queue.h>

#include "netns/gateway_channel.h"

#define REPORT_BURST 2000
#define REPORTS_PER_SECOND 100

/* The sessions that have a count to report. */
struct report_debts {
	struct gateway_channel *manager;
	struct event *timer;
	LIST_HEAD(, reporter) debtors;
};

struct report_allowance {
	int64_t whole_at_ms; /* when all that was spent will have come back */
};

struct reporter {
	LIST_ENTRY(reporter) entry;
	struct report_debts *debts;
	struct link_id link;
	struct report_allowance refusals, others;
	struct report_omitted {
		uint64_t count, bytes_sent, bytes_received;
	} omitted;
};

MUST_CHECK int report_debts_init(struct report_debts *debts, struct event_base *base,
				 struct gateway_channel *manager);

/* Reports every count now. */
void report_debts_settle(struct report_debts *debts);

/* Takes one event's worth, if there is that much. */
bool report_allowance_take(struct report_allowance *allowance, int64_t now_ms);

void reporter_init(struct reporter *reporter, struct report_debts *debts, struct link_id link);
void reporter_release(struct reporter *reporter);

/* Returns whether it was sent, and not just counted. Here, an event's strings may be NULL. */
bool report(struct reporter *reporter, const struct network_event *event);

/* A connection's end is sent if, and only if, its start was. */
void report_closed(struct reporter *reporter, const struct network_event *event, bool start_sent);
