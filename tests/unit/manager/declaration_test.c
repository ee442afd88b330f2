#include "runtime/manager/declaration.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define TOKEN(hash) "tokens: [{tenant: a, name: b, sha256: " hash "}]"
#define SECRET "secrets:\n- tenant: a\n  name: KEY\n  hosts: [api.example.com]\n  value: "
#define DIGITS "0123456789012345678901234567890123456789012345678901234567890123"

static json_t *read_text(const char *name, const char *text, struct error *err)
{
	return declaration_read(name, text, strlen(text), err);
}

static void refuses_with_the_cause_and_never_a_secret(void **state)
{
	static const struct {
		const char *name, *text, *cause;
	} rows[] = {
		{ "f", "", "empty" },
		{ "f", "version: 2", "only version 1" },
		{ "f", "tenant: []", "unknown key" },
		{ "f", "tenants: {acme: {}}", "expected a list" },
		{ "f", "tenants: [acme]", "item 1: expected keys" },
		{ "f", "tenants: [{name: operator}]", "always exists" },
		{ "f", "tenants: [{name: a, tenant: b}]", "unknown key" },
		{ "f", "tokens: [{name: b, sha256: " DIGITS "}]", "expected \"tenant\"" },
		{ "f", TOKEN("sdt_hush"), "64 hexadecimal" },
		{ "f", TOKEN(DIGITS "0"), "64 hexadecimal" },
		{ "f", TOKEN("e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"),
		  "empty token" },
		{ "f", "images: [{name: a, reference: debian}]", "no digest" },
		{ "f", "environments:\n- name: a\n  imgae: b", "line 3: " },
		{ "f", "secrets: [{tenant: a, name: KEY, value: hush}]", "hosts" },
		{ "f", SECRET "*hush", "line 5: " },
		{ "f", SECRET "!hush", "line 5: " },
		{ "f", SECRET "\"hush\\nhush\"", "line break" },
		{ "f.json", "{\"secrets\": [{\"value\": hush}]}", "invalid JSON" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct error err;

		assert_null(read_text(rows[i].name, rows[i].text, &err));
		if (!strstr(err.message, rows[i].cause) || strstr(err.message, "hush") ||
		    strstr(err.remedy, "hush"))
			fail_msg("%s: %s; %s", rows[i].text, err.message, err.remedy);
	}
}

static void digits_stay_text(void **state)
{
	struct error err;
	CLEANUP(declaration_release)
	json_t *entries = read_text("f", TOKEN(DIGITS) "\n" SECRET "1234", &err);

	assert_int_equal(json_array_size(entries), 2);
	assert_string_equal(
		json_text(json_object_get(json_array_get(entries, 0), "body"), "sha256", ""),
		DIGITS);
	assert_string_equal(
		json_text(json_object_get(json_array_get(entries, 1), "body"), "value", ""),
		"1234");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(refuses_with_the_cause_and_never_a_secret),
		cmocka_unit_test(digits_stay_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
