/* Keeps one session-front serving a listener, and replaces one that dies or talks nonsense. */
#pragma once

#include "runtime/api/front_questions.h"
#include "runtime/api/http_server.h"
#include "runtime/manager/manager.h"

struct front_process;

/*
 * Returns once it serves `config->listen`. All four are borrowed. With a `gate`, it admits whom
 * that does, and is stopped without a moment's grace.
 */
struct front_process *front_process_start(struct manager *manager, struct http_server *server,
					  const struct config *config,
					  const struct front_gate *gate, struct error *err);

/* As ADDRESS:PORT, with the port that was chosen. */
const char *front_process_address(const struct front_process *process);

/* Reads the certificate and key again. If they are not usable it logs why, and keeps the old. */
void front_process_reload(struct front_process *process);

/* Gives it a moment to send the replies that it holds. Harmless on NULL. */
void front_process_stop(struct front_process *process);
