#include "netns/gateway/report.h"

#include <string.h>
#include <sys/param.h>

#include "netns/watch.h"
#include "runtime/base/text.h"

#define COST_MS (1000 / REPORTS_PER_SECOND)
#define SETTLE_MS 1000

static void send_event(const struct reporter *reporter, const struct network_event *event)
{
	struct gateway_event message;

	memset(&message, 0, sizeof(message));
	message.link = reporter->link;
	message.type = event->type;
	message.port = event->port;
	message.bytes_sent = event->bytes_sent;
	message.bytes_received = event->bytes_received;
	message.count = event->count;
	text_copy(message.protocol, sizeof(message.protocol), event->protocol ?: "");
	text_copy(message.host, sizeof(message.host), event->host ?: "");
	text_copy(message.address, sizeof(message.address), event->address ?: "");
	text_copy(message.reason, sizeof(message.reason), event->reason ?: "");
	gateway_channel_send(reporter->debts->manager, GATEWAY_EVENT, &message, sizeof(message),
			     -1);
}

void reporter_init(struct reporter *reporter, struct report_debts *debts, struct link_id link)
{
	*reporter = (struct reporter){ .debts = debts, .link = link };
}

void reporter_release(struct reporter *reporter)
{
	if (reporter->omitted.count)
		LIST_REMOVE(reporter, entry);
	reporter->omitted = (struct report_omitted){ 0 };
}

void report_debts_settle(struct report_debts *debts)
{
	for (struct reporter *reporter; (reporter = LIST_FIRST(&debts->debtors));) {
		const struct report_omitted *omitted = &reporter->omitted;

		send_event(reporter,
			   &(struct network_event){ .type = NETWORK_OMITTED,
						    .count = omitted->count,
						    .bytes_sent = omitted->bytes_sent,
						    .bytes_received = omitted->bytes_received });
		reporter_release(reporter);
	}
}

static void on_due(int fd, short what, void *debts)
{
	report_debts_settle(debts);
}

int report_debts_init(struct report_debts *debts, struct event_base *base,
		      struct gateway_channel *manager)
{
	*debts = (struct report_debts){ .manager = manager,
					.timer = evtimer_new(base, on_due, debts) };
	return debts->timer ? 0 : -1;
}

static void omit(struct reporter *reporter, const struct network_event *event)
{
	struct report_debts *debts = reporter->debts;

	if (LIST_EMPTY(&debts->debtors))
		watch_for_ms(debts->timer, SETTLE_MS);
	if (reporter->omitted.count++ == 0)
		LIST_INSERT_HEAD(&debts->debtors, reporter, entry);
	reporter->omitted.bytes_sent += event->bytes_sent;
	reporter->omitted.bytes_received += event->bytes_received;
}

bool report_allowance_take(struct report_allowance *allowance, int64_t now_ms)
{
	int64_t whole_at_ms = MAX(allowance->whole_at_ms, now_ms) + COST_MS;

	if (whole_at_ms - now_ms > REPORT_BURST * COST_MS)
		return false;
	allowance->whole_at_ms = whole_at_ms;
	return true;
}

bool report(struct reporter *reporter, const struct network_event *event)
{
	bool affordable = report_allowance_take(event->type == NETWORK_REFUSED ? &reporter->refusals
									       : &reporter->others,
						clock_monotonic_ms());

	if (affordable)
		send_event(reporter, event);
	else
		omit(reporter, event);
	return affordable;
}

void report_closed(struct reporter *reporter, const struct network_event *event, bool start_sent)
{
	if (start_sent)
		send_event(reporter, event);
	else
		omit(reporter, event);
}
