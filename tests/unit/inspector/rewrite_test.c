#include <openssl/evp.h>

#include "netns/inspector/rewrite.h"
#include "tests/unit/inspector/bench.h"

#define TEXT_SIZE 2048
#define GET(headers) "GET / HTTP/1.1\r\n" HOST headers "\r\n"

static void put(const char *name, const char *value, const char *host)
{
	struct inspector_secret secret = { .host_count = host != NULL };
	struct error err;

	text_copy(secret.name, sizeof(secret.name), name);
	text_copy(secret.value, sizeof(secret.value), value);
	assert_true(!host || host_pattern_parse(host, secret.hosts, &err) == 0);
	assert_int_equal(vault_put(&secret), 0);
}

/* "$" is TOKEN's placeholder, "&" OTHER's, "^" a secret's that the session lacks, "~" a stranger's.
 */
static char *expand(char out[TEXT_SIZE], const char *text)
{
	char *end = out;

	for (; *text; text++) {
		const char *name = *text == '&' ? "OTHER" : *text == '^' ? "UNNAMED" : "TOKEN";

		if (strchr("$&^~", *text))
			end += strlen(
				secret_placeholder(end, *text == '~' ? "stranger" : SESSION, name));
		else
			*end++ = *text;
	}
	*end = '\0';
	return out;
}

/* `arrives` is NULL if nothing is to change. */
static void check(const char *claim, bool is_verified, const char *sent, const char *arrives)
{
	char text[TEXT_SIZE];
	struct bench bench;

	bench_open(&bench, NULL);
	bench.terms.is_verified = is_verified;
	client_says(&bench, expand(text, sent));
	assert_same(claim, server_got(&bench), expand(text, arrives ?: sent));
	assert_same(claim, bench.used, arrives ? "TOKEN;" : "");
	bench_close(&bench);
}

static int setup(void **state)
{
	put("TOKEN", "value", "a.example");
	put("OTHER", "other", "b.example");
	put("UNNAMED", "unnamed", "a.example");
	return 0;
}

static void a_value_goes_only_into_headers(void **state)
{
	static const struct {
		const char *claim, *sent, *arrives;
	} rows[] = {
		{ "a bearer token", GET("Authorization: Bearer $\r\n"),
		  GET("Authorization: Bearer value\r\n") },
		{ "several", GET("A: <$$>\r\nB: $0\r\n"), GET("A: <valuevalue>\r\nB: value0\r\n") },
		{ "after a false start", GET("A: " PLACEHOLDER_PREFIX "$\r\n"),
		  GET("A: " PLACEHOLDER_PREFIX "value\r\n") },
		{ "another host's secret", GET("A: &\r\n"), NULL },
		{ "a secret that the session was not given", GET("A: ^\r\n"), NULL },
		{ "another session's placeholder", GET("A: ~\r\n"), NULL },
		{ "a header's name", GET("$: a\r\n"), NULL },
		{ "headers that are echoed", GET("Origin: $\r\nuser_agent: $\r\n"), NULL },
		{ "a path and a query", "GET /$?$ HTTP/1.1\r\n" HOST "\r\n", NULL },
		{ "TRACE", "trace / HTTP/1.1\r\n" HOST "A: $\r\n\r\n", NULL },
		{ "a body and a trailer",
		  GET("Transfer-Encoding: chunked\r\n") "30\r\n$\r\n0\r\nA: $\r\n\r\n", NULL },
		{ "other credentials", GET("Authorization: basic  YTpi\r\n"), NULL },
		{ "broken credentials",
		  GET("Authorization: Basic ====\r\nAuthorization: Basic A\r\n"), NULL },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		check(rows[i].claim, true, rows[i].sent, rows[i].arrives);
	check("an unverified server", false, GET("A: $\r\n"), NULL);
}

static void a_value_goes_only_to_its_hosts(void **state)
{
	static const struct {
		const char *host;
		bool gets_it;
	} rows[] = {
		{ "a.example:443", true }, { "a.example:8443", false }, { "*.a.example", false },
		{ "aa.example", false },   { "A.example.", true },      { NULL, false },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		put("TOKEN", "value", rows[i].host);
		check(rows[i].host ?: "removed", true, GET("A: $\r\n"),
		      rows[i].gets_it ? GET("A: value\r\n") : NULL);
	}
}

static char *with_credentials(char out[TEXT_SIZE], const char *credentials)
{
	char plain[TEXT_SIZE], encoded[TEXT_SIZE / 2];

	expand(plain, credentials);
	EVP_EncodeBlock((unsigned char *)encoded, (unsigned char *)plain, (int)strlen(plain));
	snprintf(out, TEXT_SIZE, GET("Authorization: Basic %s\r\n"), encoded);
	return out;
}

static void basic_credentials_are_encoded_again(void **state)
{
	static const char *const rows[][2] = {
		{ ":$", ":value" }, { "x:$", "x:value" }, { "xy:$", "xy:value" },
		{ "$:", "value:" }, { "&:$", "&:value" },
	};
	char sent[TEXT_SIZE], arrives[TEXT_SIZE];

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		check(rows[i][0], true, with_credentials(sent, rows[i][0]),
		      with_credentials(arrives, rows[i][1]));
}

static void placeholders_in_one_request_are_bounded(void **state)
{
	char text[TEXT_SIZE];
	struct bench bench;

	bench_open(&bench, NULL);
	client_says(&bench, expand(text, GET("A: $$$$$$$$\r\nB: $$$$$$$$$\r\n")));
	assert_holds("why", bench.refusal, "more than 16");
	assert_string_equal(server_got(&bench), "");
	assert_string_equal(bench.used, "");
	bench_close(&bench);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_value_goes_only_into_headers, setup),
		cmocka_unit_test_setup(a_value_goes_only_to_its_hosts, setup),
		cmocka_unit_test_setup(basic_credentials_are_encoded_again, setup),
		cmocka_unit_test_setup(placeholders_in_one_request_are_bounded, setup),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
