#include "cli/client/url.h"

#include "tests/unit/claims.h"

static void keeps_each_value_one_value(void **state)
{
	struct url url;

	url_init(&url, "/v1/sessions/*/events", "a/../b?c HTTP/1.1\r\n\377");
	url_add_query(&url, "label", "k=v&all=true+%");
	url_add_query(&url, "absent", NULL);
	url_add_query(&url, "page", "A-z_0.9~");
	assert_string_equal(url.text, "/v1/sessions/a%2F..%2Fb%3Fc%20HTTP%2F1.1%0D%0A%FF/events"
				      "?label=k%3Dv%26all%3Dtrue%2B%25&page=A-z_0.9~");
	assert_false(url.too_long);
}

static void never_passes_a_cut_url_as_whole(void **state)
{
	struct url url;
	char name[sizeof(url.text)] = "";

	memset(name, 'x', sizeof(name) - 1);
	assert_false(url_init(&url, "*", name)->too_long);
	assert_true(url_init(&url, "/*", name)->too_long);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keeps_each_value_one_value),
		cmocka_unit_test(never_passes_a_cut_url_as_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
