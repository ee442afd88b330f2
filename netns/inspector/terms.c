#include "netns/inspector/terms.h"

#include <string.h>

#include "netns/inspector/vault.h"
#include "runtime/policy/request_scope.h"

int terms_read(struct terms *terms, const struct inspector_connection *order, struct error *err)
{
	static const struct field fields[] = {
		{ "rules", field_request_rules, offsetof(struct terms, rules) },
		{ "secrets", field_secret_names, offsetof(struct terms, secrets) },
		{ 0 },
	};
	AUTO_JSON json_t *document = json_parse_object(order->terms, strlen(order->terms), err);

	terms->origin = order->origin;
	if (!document || fields_read(document, fields, terms, err) < 0)
		return -1;

	/* Only an explicit null lifts the rules. */
	if (terms->rules.count == 0 && !json_is_null(json_object_get(document, "rules")))
		return error_set(err, ERROR_INVALID, "the connection's rules are missing");
	if (!request_scope_destination(&terms->destination, order->origin.host, order->origin.port))
		return error_set(err, ERROR_INVALID, "the connection's host is not valid");
	return 0;
}

void terms_clear(struct terms *terms)
{
	request_rules_clear(&terms->rules);
	json_decref(take_ptr(&terms->secrets));
}

bool terms_offer_secret(const struct terms *terms)
{
	json_t *name;
	size_t i;

	json_array_foreach(terms->secrets, i, name)
		if (vault_value(json_string_value(name), &terms->destination))
			return true;
	return false;
}
