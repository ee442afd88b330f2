/* A reference that is accepted leads to its own registry, and reads the same when written out. */
#include "runtime/policy/image_reference.h"
#include "tests/fuzz/target.h"

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

static bool is_made_of(const char *text, const char *characters)
{
	return !text[strspn(text, characters)];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = strndup((const char *)data, size);
	char full[REFERENCE_TEXT_SIZE], again[REFERENCE_TEXT_SIZE];
	struct image_reference reference;
	struct error err;

	if (image_reference_parse(text, &reference, &err) < 0) {
		require_refusal(&err);
		return 0;
	}
	REQUIRE(*reference.registry && is_made_of(reference.registry, WORD "[]:"));
	REQUIRE(*reference.repository && is_made_of(reference.repository, WORD "/"));
	REQUIRE(!strstr(reference.repository, "..") && !strstr(reference.repository, "//"));
	REQUIRE(*reference.tag != '.' && is_made_of(reference.tag, WORD));
	REQUIRE(is_made_of(reference.digest, WORD ":"));
	REQUIRE(*reference.tag || *reference.digest);

	/* The manager passes it to session-pull in this form. */
	struct image_reference passed;
	REQUIRE(image_reference_parse(image_reference_format(full, &reference), &passed, &err) ==
		0);
	REQUIRE(strcmp(passed.registry, reference.registry) == 0);
	REQUIRE(strcmp(image_reference_format(again, &passed), full) == 0);
	return 0;
}
