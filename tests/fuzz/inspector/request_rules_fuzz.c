/* Rules that are accepted survive being stored, and the inspector can read what it is sent. */
#include "netns/inspector/terms.h"
#include "runtime/policy/request_scope.h"
#include "tests/fuzz/target.h"

static void send_to_inspector(const struct request_rules *rules, const char *host)
{
	struct inspector_connection order = { .origin.port = 443 };
	CLEANUP(terms_clear) struct terms terms = { 0 };
	struct host_pattern destination;
	struct error err;

	REQUIRE(request_scope_destination(&destination, host, order.origin.port));

	AUTO_JSON json_t *selected = request_scope_select(rules, &destination, &err);
	if (!selected) {
		require_refusal(&err);
		return;
	}

	AUTO_JSON json_t *document = json_pack("{sO}", "rules", selected);
	REQUIRE(json_dumpb(document, order.terms, sizeof(order.terms), JSON_COMPACT) <
		sizeof(order.terms));
	text_copy(order.origin.host, sizeof(order.origin.host), host);
	REQUIRE(terms_read(&terms, &order, &err) == 0);
	REQUIRE(terms.rules.count == json_array_size(selected));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_JSON json_t *list = json_loadb((const char *)data, size, 0, NULL);
	CLEANUP(request_rules_clear) struct request_rules rules = { 0 };
	CLEANUP(request_rules_clear) struct request_rules reread = { 0 };
	struct error err;

	if (!list)
		return 0;
	if (field_request_rules(list, &rules, &err) < 0) {
		require_refusal(&err);
		return 0;
	}

	AUTO_JSON json_t *stored = request_rules_describe(&rules);
	REQUIRE(field_request_rules(stored, &reread, &err) == 0);

	AUTO_JSON json_t *again = request_rules_describe(&reread);
	REQUIRE(json_equal(again, stored));
	send_to_inspector(&rules, "a.example.com");
	send_to_inspector(&rules, "192.0.2.1");
	return 0;
}
