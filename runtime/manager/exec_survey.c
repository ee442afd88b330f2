#include "runtime/manager/exec_survey.h"

#include "runtime/manager/exec_state.h"

struct exec *exec_next_background(struct session *session, struct exec *previous)
{
	struct exec *exec = previous ? TAILQ_NEXT(previous, entry) : TAILQ_FIRST(&session->execs);

	while (exec && !exec->background)
		exec = TAILQ_NEXT(exec, entry);
	return exec;
}

bool exec_is_running(const struct exec *exec)
{
	return exec->phase <= PHASE_RUNNING;
}

bool exec_takes_input(const struct exec *exec)
{
	return exec->outbox.input && !exec->outbox.input_ended;
}
