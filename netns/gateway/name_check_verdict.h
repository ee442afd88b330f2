/* What the parts of a name check have decided so far. */
#pragma once

#include "netns/gateway/name_check.h"

struct name_verdict {
	char name[HOST_NAME_SIZE];
	bool web_port; /* 80 or 443 */
	enum name_check_status status;
	uint64_t cleared;
	const char *reason;
	char claimed[HOST_NAME_SIZE];
};

/* `reason` is static. The first refusal stands. Returns false. */
bool name_verdict_refuse(struct name_verdict *verdict, const char *reason);

/* Returns whether `claimed` is the name that was looked up, and refuses if not. */
bool name_verdict_compare(struct name_verdict *verdict, const char *claimed, size_t length,
			  const char *reason);

#define NAME_VERDICT_NO_MEMORY "the gateway is out of memory"
