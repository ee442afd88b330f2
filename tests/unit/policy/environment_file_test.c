#include "runtime/policy/environment_file.h"

#include "runtime/base/text.h"
#include "tests/unit/policy/settings.h"

static bool is_path(const char *image)
{
	return text_starts_with(image, "./");
}

static json_t *try_file(const char *name, const char *bytes, size_t length, struct error *err)
{
	struct environment_file file = { name, "/home/me", bytes, length, is_path };

	return environment_file_read(&file, err);
}

static void assert_read(const char *claim, const char *bytes, size_t length, const char *expected)
{
	struct error err;
	AUTO_JSON json_t *wanted = quoted_json(expected);
	AUTO_JSON json_t *document = try_file("e.yaml", bytes, length, &err);

	if (!json_equal(document, wanted))
		fail_claim(claim, expected, document ? json_dumps(document, 0) : err.message);
}

static void assert_refused(const char *name, const char *text, const char *explanation)
{
	struct error err;

	assert_claim(text, !try_file(name, text, strlen(text), &err));
	assert_error(text, &err, explanation);
	assert_claim(text, text_starts_with(err.message, name));
	assert_claim(text, error_http_status(err.code) < 500);
}

static void files_are_read_however_they_were_saved(void **state)
{
	static const struct {
		const char *claim, *bytes;
		size_t length;
	} rows[] = {
		{ "no last newline", BYTES("ttl: 5") },
		{ "a BOM and CRLF", BYTES("\xef\xbb\xbf# a\r\nttl: 5\r\n") },
		{ "CR alone", BYTES("# a\rttl: 5\r") },
		{ "UTF-16", BYTES("\xff\xfet\0t\0l\0:\0 \0005\0") },
		{ "UTF-16 with no BOM", BYTES("\0t\0t\0l\0:\0 \0005") },
		{ "stray spaces and tabs", BYTES("  ttl  :\t5 \t\n\n") },
		{ "document markers", BYTES("---\nttl: 5\n...\n---\n") },
		{ "JSON with tabs", BYTES("\xef\xbb\xbf{\r\n\t\"ttl\":5\r\n}") },
		{ "YAML in braces", BYTES("{ttl: 5}") },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		assert_read(rows[i].claim, rows[i].bytes, rows[i].length, "{'ttl': 5}");
}

static void values_mean_what_was_typed(void **state)
{
	static const struct {
		const char *text, *expected;
	} rows[] = {
		{ "env: {A: no, B: 0755, C: 1.10, D: 80, E: True, F: 1e3, G: 12:30, H: '', 1: x}",
		  "{'env': {'A': 'no', 'B': '0755', 'C': '1.10', 'D': '80', 'E': 'True',"
		  " 'F': '1e3', 'G': '12:30', 'H': '', '1': 'x'}}" },
		{ "name: 2024\nimage: 3.10\nlabels: {a: false}",
		  "{'name': '2024', 'image': '3.10', 'labels': {'a': 'false'}}" },
		{ "limits: {cpus: 1.5, pids: 64}\nlocked: TRUE\nenv:",
		  "{'limits': {'cpus': 1.5, 'pids': 64}, 'locked': true, 'env': null}" },
		{ "limits: {cpus: 0.50}", "{'limits': {'cpus': '0.50'}}" },
		{ "env: {A: !!str null}", "{'env': {'A': 'null'}}" },
		{ "network: {allow: &a [no, a.example:443, 192.0.2.1], deny: *a}",
		  "{'network': {'allow': ['no', 'a.example:443', '192.0.2.1'],"
		  " 'deny': ['no', 'a.example:443', '192.0.2.1']}}" },
		{ "image: ./a.tar\nmounts: [{source: ./in, target: /a}, {source: ../b, target: "
		  "/b}]",
		  "{'image': '/home/me/a.tar', 'mounts': [{'source': '/home/me/in', 'target': "
		  "'/a'},"
		  " {'source': '/home/me/../b', 'target': '/b'}]}" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		assert_read(rows[i].text, rows[i].text, strlen(rows[i].text), rows[i].expected);
}

static void mistakes_name_their_line_and_cause(void **state)
{
	static const struct refusal rows[] = {
		{ "", "the file is empty" },
		{ "# nothing\n---\n", "the file is empty" },
		{ "image:debian", "\"key: value\"" },
		{ "- image: debian", "not a list" },
		{ "ttl: 5\nNetwork: {}",
		  "line 2: unknown key \"Network\"; the nearest valid key is \"network\"" },
		{ "env: {alow: a}\nnetwork:\n  deny: []\n  alow: []",
		  "line 4: network: unknown key" },
		{ "network:\n  deny:\n  - a\n  - b..c",
		  "line 4: network: deny: item 2: invalid host" },
		{ "mounts:\n- {source: a, target: /a}\n- source: b\n  target: /b\n  mode: x",
		  "line 5: mounts: item 2: mode: unknown value" },
		{ "env:\n  A: b\n  C D: e", "line 3: env: \"C D\" is not a valid" },
		{ "env:\n  A:\n",
		  "line 2: env: A: expected a string, not null; put the value in quotes" },
		{ "\nscratch: 2G", "line 2: scratch: 2G counts against memory" },
		{ "environment: {A: b}", "variables go under \"env\"" },
		{ "```yaml\nttl: 5\n```", "line 1: a Markdown code fence" },
		{ "ttl:\xc2\xa0x\nimage: a", "line 1 has a non-breaking space" },
		{ "network:\n  allow:\n   -\xc2\xa0x", "line 3 has a non-breaking space" },
		{ "image: 'debian '", "line 1: image: \"debian \" starts or ends with a space" },
		{ "locked: yes", "write true or false" },
		{ "network:\n  allow:\n  - *.example.org",
		  "line 3: a value that starts with * needs quotes" },
		{ "network: {allow: [*]}", "needs quotes" },
		{ "network: {allow: [*example]}", "no anchor" },
		{ "network:\n  allow:\n  - a.example: 443", "HOST:PORT with no space" },
		{ "network: {lock: ['*']}", "only the manager sets this" },
		{ "env: &a {A: *a}", "no anchor" },
		{ "env:\n\tA: b", "line 2: the line is indented with a tab" },
		{ "env:\n\xc2\xa0\xc2\xa0X: b", "line 2: the line has a non-breaking space" },
		{ "ttl: 5\n'ttl': 6", "line 2: duplicate key \"ttl\"" },
		{ "ttl: 5\n---\nttl: 6", "line 2: a second document" },
		{ "env: {A: !secret}", "line 1: " },
		{ "env: {A: !!binary YQ==}", "only !!str" },
		{ "env: {<<: {A: b}}", "merge keys" },
		{ "env: {A: {{x}}}", "a key has to be plain text" },
		{ "\"ttl\\0x\": 5", "a key has to be plain text" },
		{ "mounts: [{source: \"a\\0b\", target: /a}]", "NUL" },
		{ "mounts: [{source: ~/a, target: /a}]", "not an absolute path" },
		{ "ttl: 5\nname: caf\xe9", "line 2: the text is not UTF-8" },
		{ "ttl: 5\nname: a\x01", "line 2: invalid YAML: control characters" },
		{ "env: {A: 'b}\nttl: 5\n", "from line 1" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		assert_refused("e.yaml", rows[i].document, rows[i].explanation);
}

static void json_is_strict_and_has_lines_too(void **state)
{
	assert_refused("e.json", " \n", "the file is empty");
	assert_refused("e.JSON", "{\n\"ttl\": 5,\n}", "line 3: invalid JSON");
	assert_refused("e.json", "{\"ttl\": 5,\n\"ttl\": 5}", "line 2: invalid JSON: duplicate");
	assert_refused("e.json", "{\"env\": {\"A\": \"\\ud83d\\ude00\\\"\",\n\t\"B\":1}}",
		       "line 2: env: B: expected a string");
}

static void depth_and_size_are_bounded_through_aliases_too(void **state)
{
	AUTO_FREE char *text = calloc(1, SETTINGS_FILE_MAX_BYTES + 2);
	char *end;

	end = text + sprintf(text, "a0: &a0 [x, x]\n");
	for (int i = 1; i < 25; i++)
		end += sprintf(end, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
	assert_refused("e", text, "too many values");

	end = text + sprintf(text, "a0: &a0 []\n");
	for (int i = 1; i < 40; i++)
		end += sprintf(end, "a%d: &a%d [*a%d]\n", i, i, i - 1);
	assert_refused("e", text, "line 32: the values are nested too deeply");

	memset(text, '[', SETTINGS_FILE_MAX_BYTES);
	assert_refused("e", text, "nested too deeply");
	text[SETTINGS_FILE_MAX_BYTES] = '[';
	assert_refused("e", text, "the file has more than");
}

static void the_longest_list_of_hosts_fits(void **state)
{
	AUTO_FREE char *text = malloc(SETTINGS_FILE_MAX_BYTES);
	char *end = stpcpy(text, "network:\n  allow:\n");
	struct error err;

	for (int i = 0; i < ALLOWLIST_MAX_ENTRIES; i++)
		end += sprintf(end, "    - host-%d.example.org:443\n", i);

	AUTO_JSON json_t *document = try_file("e.yaml", text, end - text, &err);
	assert_non_null(document);
}

#define NETWORKING(keys) "config:\n  type: cloud\n  networking: {" keys "}"
#define ALLOWING(hosts) "{'network': {'allow': [" hosts "], 'deny': [], 'unlisted': 'refuse'}}"

static void the_hosted_form_is_converted(void **state)
{
	struct error err;

	assert_read("no networking", BYTES("config: {packages: {type: packages, apt: []}}"),
		    ALLOWING(""));
	assert_read("limited", BYTES(NETWORKING("type: limited")), ALLOWING(""));
	assert_read("unrestricted", BYTES(NETWORKING("type: unrestricted")), ALLOWING("'*'"));
	assert_read("hosts",
		    BYTES(NETWORKING(
			    "type: limited, allowed_hosts: [A.example], allow_mcp_servers: false")),
		    ALLOWING("'a.example'"));
	assert_read("metadata", BYTES("metadata: {a: 1}\nimage: b"),
		    "{'labels': {'a': '1'}, 'image': 'b'}");

	AUTO_JSON json_t *document = try_file(
		"e", BYTES(NETWORKING("type: limited, allow_package_managers: true")), &err);
	AUTO_ENVIRONMENT struct environment *environment = environment_parse(document, &err);

	assert_int_equal(allowlist_check_name(environment->network, "pypi.org", 443),
			 VERDICT_ALLOWED);
	assert_int_equal(allowlist_check_name(environment->network, "example.org", 443),
			 VERDICT_UNLISTED);
}

static void the_hosted_form_names_its_own_keys(void **state)
{
	static const struct refusal rows[] = {
		{ NETWORKING("allowed_hosts: [a]"),
		  "line 3: config: networking: \"type\" is missing" },
		{ NETWORKING("type: limited, allow_hosts: []"), "key is \"allowed_hosts\"" },
		{ NETWORKING("type: limited, allowed_hosts: [a,\n    b..c]"),
		  "line 4: config: networking: allowed_hosts: item 2" },
		{ NETWORKING("type: limited, allow_mcp_servers: true"), "list their hosts" },
		{ NETWORKING("type: unrestricted, allowed_hosts: [a]"), "limits nothing" },
		{ "config: {packages: {pip: [-a]}}", "config: packages: pip: item 1" },
		{ "config: {packages: {pip: [a]}}\npackages: {}", "given outside it too" },
		{ "config: {}\nnetwork: {}", "\"network\" is given too" },
		{ "metadata: {a b: c}", "metadata: \"a b\" is not a valid label key" },
		{ "confg: {}", "the nearest valid key is \"config\"" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		assert_refused("e.yaml", rows[i].document, rows[i].explanation);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(files_are_read_however_they_were_saved),
		cmocka_unit_test(values_mean_what_was_typed),
		cmocka_unit_test(mistakes_name_their_line_and_cause),
		cmocka_unit_test(json_is_strict_and_has_lines_too),
		cmocka_unit_test(depth_and_size_are_bounded_through_aliases_too),
		cmocka_unit_test(the_longest_list_of_hosts_fits),
		cmocka_unit_test(the_hosted_form_is_converted),
		cmocka_unit_test(the_hosted_form_names_its_own_keys),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
