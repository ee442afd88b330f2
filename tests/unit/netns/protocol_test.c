#include "netns/protocol.h"

#include "netns/policy_transfer.h"
#include "tests/unit/claims.h"

static bool accepts(uint16_t type, union gateway_payload *payload, size_t length)
{
	return protocol_distrust(&(struct message){ .version = GATEWAY_PROTOCOL_VERSION,
						    .type = type,
						    .payload = payload,
						    .length = length });
}

static void refuses_what_a_gateway_has_no_business_saying(void **state)
{
	union gateway_payload payload = { .name.name = "api.example.com" };

	assert_true(accepts(GATEWAY_LOOKUP, &payload, sizeof(payload.name)));
	assert_false(accepts(GATEWAY_LOOKUP, &payload, sizeof(payload.name) - 1));
	assert_false(accepts(GATEWAY_NAME, &payload, sizeof(payload.name)));
	assert_false(accepts(GATEWAY_DETACH, &payload, sizeof(payload.link)));
	assert_false(protocol_distrust(&(struct message){ .version = GATEWAY_PROTOCOL_VERSION + 1,
							  .type = GATEWAY_LOOKUP,
							  .payload = &payload,
							  .length = sizeof(payload.name) }));
}

static void normalizes_a_name_or_refuses_it(void **state)
{
	union gateway_payload payload = { .name.name = "API.Example.com." };

	assert_true(accepts(GATEWAY_LOOKUP, &payload, sizeof(payload.name)));
	assert_string_equal(payload.name.name, "api.example.com");
	memset(payload.name.name, 'a', sizeof(payload.name.name));
	assert_false(accepts(GATEWAY_LOOKUP, &payload, sizeof(payload.name)));
}

static void checks_a_request_a_count_and_a_hand_over(void **state)
{
	union gateway_payload payload = { .target = { .host = "A.example", .port = 1 } };

	assert_true(accepts(GATEWAY_ASK, &payload, sizeof(payload.target)));
	assert_string_equal(payload.target.host, "a.example");
	assert_false(accepts(GATEWAY_DECISION, &payload, sizeof(payload.target)));
	assert_claim("it needs descriptors",
		     !accepts(GATEWAY_INSPECT, &payload, sizeof(payload.target)));
	payload.target.port = 0;
	assert_false(accepts(GATEWAY_ASK, &payload, sizeof(payload.target)));
	payload = (union gateway_payload){ .target = { .host = "*.example", .port = 1 } };
	assert_false(accepts(GATEWAY_ASK, &payload, sizeof(payload.target)));
	payload.egress.sent = UINT64_MAX;
	assert_false(accepts(GATEWAY_EGRESS, &payload, sizeof(payload.egress)));
}

static void makes_an_event_printable(void **state)
{
	union gateway_payload payload = { .event.host = "a\nb\033[2J" };

	memset(payload.event.reason, 'x', sizeof(payload.event.reason));
	assert_true(accepts(GATEWAY_EVENT, &payload, sizeof(payload.event)));
	assert_string_equal(payload.event.host, "a\\x0ab\\x1b[2J");
	assert_non_null(memchr(payload.event.reason, '\0', sizeof(payload.event.reason)));
	payload.event.type = NETWORK_OMITTED + 1;
	assert_false(accepts(GATEWAY_EVENT, &payload, sizeof(payload.event)));
}

static void a_policy_arrives_as_it_was(void **state)
{
	static const char *const entries[] = {
		"*",           "*.example.org:443", "xn--bcher-kva.example",
		"203.0.113.7", "192.0.2.0/24:22",   "udp://_x.example.com:1"
	};
	struct allowlist *sent = allowlist_new();
	char text[HOST_PATTERN_TEXT_SIZE];
	struct error err;

	for (size_t i = 0; i < COUNT_OF(entries); i++)
		assert_int_equal(allowlist_add(sent, i % 2, entries[i], &err), 0);
	assert_int_equal(allowlist_set_bound(sent, LIST_CEILING, NULL, NULL, &err), 0);
	allowlist_set_asking(sent, (struct asking){ .on = true });

	AUTO_CLOSE int fd = policy_transfer_write(sent);
	struct allowlist *got = policy_transfer_read(fd, &err);

	assert_non_null(got);
	assert_true(allowlist_has_bound(got, LIST_CEILING) && allowlist_asking(got).on);
	assert_false(allowlist_has_bound(got, LIST_LOCK));
	assert_int_equal(allowlist_count(got, LIST_ALLOW), 3);
	assert_int_equal(allowlist_count(got, LIST_DENY), 3);
	for (size_t i = 0; i < COUNT_OF(entries); i++)
		assert_string_equal(host_pattern_format(text, allowlist_entry(got, i % 2, i / 2)),
				    entries[i]);
	allowlist_free(sent);
	allowlist_free(got);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(refuses_what_a_gateway_has_no_business_saying),
		cmocka_unit_test(normalizes_a_name_or_refuses_it),
		cmocka_unit_test(checks_a_request_a_count_and_a_hand_over),
		cmocka_unit_test(makes_an_event_printable),
		cmocka_unit_test(a_policy_arrives_as_it_was),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
