#include "netns/gateway/pacer.h"

#include "tests/unit/claims.h"

#define JOBS (PACER_TURNS + 3)

static struct event_base *base;
static struct pacer pacer;
static struct job {
	struct pacer_ticket ticket;
	struct event *go;
	int64_t started_ms; /* 0 until then */
} jobs[JOBS];
static int64_t began_ms;

static void on_go(int fd, short what, void *job)
{
	((struct job *)job)->started_ms = clock_monotonic_ms();
}

static int queue_jobs(void **state)
{
	base = event_base_new();
	began_ms = clock_monotonic_ms();
	assert_int_equal(pacer_init(&pacer, base), 0);
	for (struct job *job = jobs; job < jobs + JOBS; job++) {
		*job = (struct job){ .go = evtimer_new(base, on_go, job) };
		pacer_join(&pacer, &job->ticket, job->go);
	}
	return 0;
}

static int drop_jobs(void **state)
{
	for (struct job *job = jobs; job < jobs + JOBS; job++) {
		pacer_leave(&job->ticket);
		watch_free(&job->go);
	}
	pacer_release(&pacer);
	event_base_free(base);
	return 0;
}

static void hanging_up_frees_no_turn_but_turns_lapse(void **state)
{
	for (size_t i = 0; i < PACER_TURNS; i++)
		pacer_leave(&jobs[i].ticket);
	pacer_leave(&jobs[PACER_TURNS].ticket);
	event_base_dispatch(base);
	assert_int_equal(jobs[PACER_TURNS].started_ms, 0);
	assert_true(jobs[PACER_TURNS + 1].started_ms >= began_ms + PACER_TURN_MS);
	assert_true(jobs[PACER_TURNS + 2].started_ms >= jobs[PACER_TURNS + 1].started_ms);
}

static void a_finished_turn_goes_to_the_next_in_line(void **state)
{
	const int64_t *turn = jobs[7].ticket.turn;

	pacer_finish(&jobs[7].ticket);
	event_base_dispatch(base);
	assert_ptr_equal(jobs[PACER_TURNS].ticket.turn, turn);
}

static void finishing_late_frees_nobody_elses_turn(void **state)
{
	event_base_dispatch(base);

	const struct pacer_ticket *heir = &jobs[PACER_TURNS].ticket;
	for (size_t i = 0; i < PACER_TURNS; i++)
		pacer_finish(&jobs[i].ticket);
	assert_int_equal(*heir->turn, heir->lapses_at_ms);
}

#define WITH_JOBS(test) cmocka_unit_test_setup_teardown(test, queue_jobs, drop_jobs)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_JOBS(hanging_up_frees_no_turn_but_turns_lapse),
		WITH_JOBS(a_finished_turn_goes_to_the_next_in_line),
		WITH_JOBS(finishing_late_frees_nobody_elses_turn),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
