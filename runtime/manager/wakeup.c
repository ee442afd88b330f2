#include "runtime/manager/wakeup.h"

#include "runtime/base/clock.h"

static void dispatch(int fd, short what, void *context)
{
	struct wakeup *wakeup = context;

	wakeup->call(wakeup->context);
}

void wakeup_init(struct wakeup *wakeup, struct event_base *base, void (*call)(void *context),
		 void *context)
{
	*wakeup = (struct wakeup){ .base = base, .call = call, .context = context };
	event_assign(&wakeup->event, base, -1, 0, dispatch, wakeup);
}

int wakeup_when_ready(struct wakeup *wakeup, int fd, short what, struct error *err)
{
	event_del(&wakeup->event);
	event_assign(&wakeup->event, wakeup->base, fd, what | EV_PERSIST, dispatch, wakeup);
	if (event_add(&wakeup->event, NULL) < 0)
		return error_set(err, ERROR_UNAVAILABLE, "cannot watch another descriptor");
	return 0;
}

void wakeup_after(struct wakeup *wakeup, int64_t ms)
{
	struct timeval delay = clock_timeval(ms);

	/* The heap of timers can fail to grow. A deadline that comes early is the safe way out. */
	if (event_add(&wakeup->event, &delay) < 0)
		wakeup_soon(wakeup);
}

void wakeup_soon(struct wakeup *wakeup)
{
	event_active(&wakeup->event, EV_TIMEOUT, 0);
}

void wakeup_stop(struct wakeup *wakeup)
{
	if (wakeup->base)
		event_del(&wakeup->event);
}

bool wakeup_is_armed(const struct wakeup *wakeup)
{
	return wakeup->base && event_pending(&wakeup->event, EV_TIMEOUT | EV_READ | EV_WRITE, NULL);
}
