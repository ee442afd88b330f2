#include "netns/gateway/meter.h"

#include <sys/param.h>

#include "netns/watch.h"

#define REPORT_MS 1000
#define REPORT_PARTS 64

static void settle(struct meter *meter)
{
	const struct gateway_egress report = { meter->link, meter->sent };

	LIST_REMOVE(meter, entry);
	event_del(meter->due);
	meter->reported = meter->sent;
	gateway_channel_send(meter->options.manager, GATEWAY_EGRESS, &report, sizeof(report), -1);
	if (meter_room(meter) == 0)
		meter->options.on_spent(meter->options.context);
}

static void on_due(int fd, short what, void *meter)
{
	settle(meter);
}

void meter_settle_all(struct meter_list *unreported)
{
	while (!LIST_EMPTY(unreported))
		settle(LIST_FIRST(unreported));
}

int meter_init(struct meter *meter, const struct gateway_attach *attach,
	       const struct meter_options *options)
{
	uint64_t sent = MIN(attach->egress_sent, attach->egress_budget);

	*meter = (struct meter){ .options = *options,
				 .link = attach->link,
				 .budget = attach->egress_budget,
				 .sent = sent,
				 .reported = sent };
	if (!meter->budget)
		return 0;
	meter->due = evtimer_new(options->base, on_due, meter);
	return meter->due ? 0 : -1;
}

void meter_release(struct meter *meter)
{
	if (meter->sent != meter->reported)
		LIST_REMOVE(meter, entry);
	watch_free(&meter->due);
}

uint64_t meter_room(const struct meter *meter)
{
	return meter && meter->budget ? meter->budget - meter->sent : UINT64_MAX;
}

void meter_add(struct meter *meter, uint64_t bytes)
{
	bytes = MIN(bytes, meter_room(meter));
	if (!meter || !meter->budget || bytes == 0)
		return;
	if (meter->sent == meter->reported) {
		LIST_INSERT_HEAD(meter->options.unreported, meter, entry);
		watch_for_ms(meter->due, REPORT_MS);
	}
	meter->sent += bytes;
	if (meter_room(meter) == 0 || meter->sent - meter->reported >= meter->budget / REPORT_PARTS)
		event_active(meter->due, EV_TIMEOUT, 0);
}
