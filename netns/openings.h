/* The set elements that a session's policy calls for. A failure surfaces at their commit. */
#pragma once

#include "netns/link.h"

/* All of them, for the names that it has now. */
void openings_add_all(struct elements *elements, const struct network_link *link);

/* Those of a synthetic address, whichever name has it. */
void openings_add_address(struct elements *elements, const struct network_link *link,
			  uint32_t address);

void openings_add_name(struct elements *elements, const struct network_link *link, const char *name,
		       uint32_t address);
