/* Each line is a WWW-Authenticate header of one reply. */
#include "images/pull/challenge.h"
#include "tests/fuzz/target.h"

#define IS_TERMINATED(array) memchr(array, '\0', sizeof(array))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = strndup((const char *)data, size);
	struct challenge best = { 0 };

	for (char *rest = text; rest;) {
		/* A copy of its own, so that a read past its end is noticed. */
		AUTO_FREE char *header = strdup(strsep(&rest, "\n"));
		enum challenge_scheme before = best.scheme;

		challenge_parse(header, &best);
		REQUIRE(best.scheme >= before);
		REQUIRE(best.scheme == before ||
			strcasestr(header, best.scheme == CHALLENGE_BASIC ? "basic" : "bearer"));
		REQUIRE(IS_TERMINATED(best.realm) && IS_TERMINATED(best.service) &&
			IS_TERMINATED(best.scope));
	}
	return 0;
}
