#include "netns/gateway/name_check_verdict.h"

#include <string.h>

#include "runtime/base/text.h"

bool name_verdict_refuse(struct name_verdict *verdict, const char *reason)
{
	if (verdict->status != NAME_CHECK_REFUSED)
		verdict->reason = reason;
	verdict->status = NAME_CHECK_REFUSED;
	return false;
}

bool name_verdict_compare(struct name_verdict *verdict, const char *claimed, size_t length,
			  const char *reason)
{
	char name[HOST_NAME_SIZE];

	if (!host_name_normalize(name, claimed, length))
		text_escape(name, sizeof(name), claimed, length);
	else if (strcmp(name, verdict->name) == 0)
		return true;
	text_copy(verdict->claimed, sizeof(verdict->claimed), name);
	return name_verdict_refuse(verdict, reason);
}
