#include "cli/docker_config.h"

#include "tests/unit/claims.h"

static void swap(char *text, char from, char to)
{
	for (char *at = text; (at = strchr(at, from));)
		*at = to;
}

/* With ' for ", to keep the tables readable. Returns NULL for an error. */
static char *find(const char *config, const char *image, struct error *err)
{
	AUTO_FREE char *text = strdup(config);
	struct image_reference reference;

	assert_int_equal(image_reference_parse(image, &reference, err), 0);
	swap(text, '\'', '"');

	AUTO_JSON json_t *found = docker_config_find(text, strlen(text), &reference, err);
	char *shown = found ? json_dumps(found, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
	if (shown)
		swap(shown, '"', '\'');
	return shown;
}

static void finds_the_one_registrys_credentials(void **state)
{
	static const struct {
		const char *claim, *config, *image, *expected;
	} rows[] = {
		{ "an empty file has none", "", "debian", "null" },
		{ "Docker Hub has an old name, and a password may hold colons",
		  "{'auths':{'https://index.docker.io/v1/':{'auth':'dTpwOnE='}}}", "debian",
		  "{'username':'u','password':'p:q'}" },
		{ "echo's line end is dropped", "{'auths':{'r.test':{'auth':'dTpwCg=='}}}",
		  "r.test/a", "{'username':'u','password':'p'}" },
		{ "a longer name gets nothing", "{'auths':{'r.test':{'auth':'dTpw'}}}",
		  "r.test.example/a", "null" },
		{ "nor does another port", "{'auths':{'r.test':{'auth':'dTpw'}}}", "r.test:5000/a",
		  "null" },
		{ "the longest repository that fits wins",
		  "{'auths':{'r.test':{'registrytoken':'1'},'r.test/a':{'registrytoken':'2'},"
		  "'r.test/a/b':{'registrytoken':'3'}}}",
		  "r.test/a/bc", "{'registry_token':'2'}" },
		{ "a token beats a password",
		  "{'auths':{'r.test':{'auth':'dTpw','identitytoken':'t'}}}", "r.test/a",
		  "{'identity_token':'t'}" },
		{ "a registry's helper beats the store",
		  "{'credsStore':'all','credHelpers':{'r.test':'one'}}", "r.test/a", "'one'" },
		{ "the store beats the file",
		  "{'credsStore':'all','auths':{'r.test':{'auth':'dTpw'}}}", "r.test/a", "'all'" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct error err;
		AUTO_FREE char *found = find(rows[i].config, rows[i].image, &err);

		assert_same(rows[i].claim, found ? found : err.message, rows[i].expected);
	}
}

static void refuses_a_broken_file_without_quoting_it(void **state)
{
	static const char *const rows[][2] = {
		{ "{'auths':{'r.test':{'auth':sesame}}}", "invalid JSON at line 1" },
		{ "{'auths':{'r.test':{'auth':'u:sesame'}}}", "not the base64" },
		{ "{'auths':{'r.test':'sesame'}}", "expected an object" },
		{ "['sesame']", "expected a JSON object" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct error err;
		AUTO_FREE char *found = find(rows[i][0], "r.test/a", &err);

		assert_claim(rows[i][0], !found && !strstr(err.message, "sesame"));
		assert_error(rows[i][0], &err, rows[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_the_one_registrys_credentials),
		cmocka_unit_test(refuses_a_broken_file_without_quoting_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
