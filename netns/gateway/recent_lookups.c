#include "netns/gateway/recent_lookups.h"

#include <string.h>
#include <sys/param.h>

#include "runtime/base/text.h"
#include "runtime/policy/host_pattern.h"

struct recent_lookups {
	struct answer {
		char name[HOST_PATTERN_TEXT_SIZE];
		int64_t expiry_ms;
		struct lookup_result result;
	} answers[4];
};

const struct lookup_result *recent_lookups_find(const struct recent_lookups *recent,
						const char *name, int64_t now_ms)
{
	for (size_t i = 0; recent && i < COUNT_OF(recent->answers); i++) {
		const struct answer *answer = &recent->answers[i];

		if (now_ms < answer->expiry_ms && strcmp(answer->name, name) == 0)
			return &answer->result;
	}
	return NULL;
}

void recent_lookups_keep(struct recent_lookups **recent, const char *name,
			 const struct lookup_result *result, int64_t now_ms)
{
	if (result->count == 0 || result->ttl_s <= 0 || recent_lookups_find(*recent, name, now_ms))
		return;
	if (!*recent)
		*recent = calloc(1, sizeof(**recent));
	if (!*recent)
		return;

	struct answer *answers = (*recent)->answers, *stalest = answers;
	for (size_t i = 1; i < COUNT_OF((*recent)->answers); i++)
		if (answers[i].expiry_ms < stalest->expiry_ms)
			stalest = &answers[i];
	text_copy(stalest->name, sizeof(stalest->name), name);
	stalest->expiry_ms = now_ms + MIN(result->ttl_s, RECENT_LOOKUPS_LONGEST_S) * 1000;
	stalest->result = *result;
}
