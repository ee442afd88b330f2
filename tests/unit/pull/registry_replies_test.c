#include "images/pull/challenge.h"
#include "images/pull/manifest.h"
#include "tests/unit/claims.h"

static void the_best_challenge_is_read(void **state)
{
	static const struct {
		const char *claim, *header;
		enum challenge_scheme scheme;
		const char *realm, *scope;
	} rows[] = {
		{ "a quoted comma stays", "Bearer realm=\"r\",scope=\"a:pull,push\"",
		  CHALLENGE_BEARER, "r", "a:pull,push" },
		{ "case, blanks and quotes are free", "bearer  REALM = r , scope=s",
		  CHALLENGE_BEARER, "r", "s" },
		{ "a quote may be escaped", "Basic realm=\"a\\\"b\"", CHALLENGE_BASIC, "a\"b", "" },
		{ "Bearer wins, with its own realm", "Basic realm=a, Bearer realm=b, Basic realm=c",
		  CHALLENGE_BEARER, "b", "" },
		{ "another scheme is passed over", "Digest scope=s, Basic realm=r", CHALLENGE_BASIC,
		  "r", "" },
		{ "an open quote is no challenge", "Bearer realm=\"r", CHALLENGE_NONE, "", "" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct challenge best = { 0 };

		challenge_parse(rows[i].header, &best);
		assert_claim(rows[i].claim, best.scheme == rows[i].scheme);
		assert_same(rows[i].claim, best.realm, rows[i].realm);
		assert_same(rows[i].claim, best.scope, rows[i].scope);
	}
}

/* Each entry's size is its place in the list. NULL stands for an entry with no platform. */
static json_t *index_of(const char *const offers[2])
{
	json_t *entries = json_array();

	for (int i = 0; i < 2; i++) {
		char text[PLATFORM_SIZE], *variant = text;
		json_t *platform = NULL;

		if (offers[i]) {
			snprintf(text, sizeof(text), "%s", offers[i]);

			const char *architecture = strsep(&variant, "/");
			platform = json_pack("{ss ss ss*}", "os", "linux", "architecture",
					     architecture, "variant", variant);
		}
		json_array_append_new(entries, json_pack("{so si so*}", "digest",
							 json_sprintf("sha256:%064d", i), "size", i,
							 "platform", platform));
	}
	return json_pack("{so}", "manifests", entries);
}

static void an_index_gives_the_best_fit(void **state)
{
	static const struct {
		const char *claim, *wanted, *offers[2];
		int chosen;
	} rows[] = {
		{ "aliases and default variants match", "aarch64", { "amd64", "arm64/v8" }, 1 },
		{ "the plain variant wins", "amd64", { "amd64/v3", "amd64" }, 1 },
		{ "any variant does if none is asked for", "arm", { "arm64", "arm/v7" }, 1 },
		{ "the first of equals wins", "amd64", { "amd64", "amd64" }, 0 },
		{ "no platform is the last resort", "arm", { NULL, "arm/v7" }, 1 },
		{ "no platform beats a wrong one", "amd64", { "arm64", NULL }, 1 },
		{ "another variant does not do", "linux/arm/v6", { "unknown", "arm/v7" }, -1 },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_JSON json_t *index = index_of(rows[i].offers);
		struct descriptor entry;
		struct platform wanted;
		struct error err;

		assert_int_equal(platform_parse(rows[i].wanted, &wanted, &err), 0);

		int chosen =
			manifest_choose(index, &wanted, &entry, &err) < 0 ? -1 : (int)entry.size;
		assert_claim(rows[i].claim, chosen == rows[i].chosen);
		if (chosen < 0)
			assert_same(rows[i].claim, err.remedy,
				    "choose a platform from linux/arm/v7");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_best_challenge_is_read),
		cmocka_unit_test(an_index_gives_the_best_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
