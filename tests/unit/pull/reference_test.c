#include "runtime/policy/image_reference.h"
#include "tests/unit/claims.h"

#define DIGEST "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void references_are_completed(void **state)
{
	static const struct {
		const char *claim, *text, *full;
	} rows[] = {
		{ "a word is an official image", "debian", "docker.io/library/debian:latest" },
		{ "a user is no host", "team/app:v1", "docker.io/team/app:v1" },
		{ "Docker Hub has aliases", "index.docker.io/a", "docker.io/library/a:latest" },
		{ "localhost is a host", "localhost/a", "localhost/a:latest" },
		{ "a port is no tag", "Host:05000/a", "host:5000/a:latest" },
		{ "an address has one spelling", "[2001:DB8:0::1]/a", "[2001:db8::1]/a:latest" },
		{ "a digest needs no tag", "a.example/b@" DIGEST, "a.example/b@" DIGEST },
		{ "pasted text is trimmed", " docker://a.example/b:1\r\n", "a.example/b:1" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct image_reference reference;
		char full[REFERENCE_TEXT_SIZE];
		struct error err;

		assert_claim(rows[i].claim,
			     image_reference_parse(rows[i].text, &reference, &err) == 0);
		assert_same(rows[i].claim, image_reference_format(full, &reference), rows[i].full);
	}
}

static void faults_are_named(void **state)
{
	static const struct {
		const char *text, *complaint;
	} rows[] = {
		{ "", "repository's name" },
		{ "a.example/../b", "repository's name" },
		{ "a.example/b?c", "repository's name" },
		{ "a.example:65536/b", "HOST:PORT" },
		{ "Host/b", "lower case" },
		{ "host./b", "needs its port" },
		{ "https://a.example/b", "scheme" },
		{ "a:..", "a tag is" },
		{ "a@sha256:abc", "64 lower-case" },
		{ "a@sha512:abc", "only sha256" },
		{ "user:secret@a.example/b", "credentials" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct image_reference reference;
		struct error err;

		assert_claim(rows[i].text,
			     image_reference_parse(rows[i].text, &reference, &err) < 0);
		assert_error(rows[i].text, &err, rows[i].complaint);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(references_are_completed),
		cmocka_unit_test(faults_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
