/* Keeps one session-front serving the TCP listener, and replaces one that dies or talks nonsense.
 */
#pragma once

#include "runtime/api/http_server.h"
#include "runtime/manager/manager.h"

struct front_process;

/* Returns once it serves `config->listen`. All three are borrowed. */
struct front_process *front_process_start(struct manager *manager, struct http_server *server,
					  const struct config *config, struct error *err);

/* Reads the certificate and key again. If they are not usable it logs why, and keeps the old. */
void front_process_reload(struct front_process *process);

/* Gives it a moment to send the replies that it holds. Harmless on NULL. */
void front_process_stop(struct front_process *process);
