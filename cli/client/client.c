#include "cli/client/client.h"

#include <string.h>

#include "cli/client/exchange.h"

json_t *client_call(const struct client *client, const char *method, const struct url *url,
		    const json_t *body, struct error *err)
{
	struct request request = { .method = method, .url = url, .body = body };
	AUTO_EXCHANGE struct exchange *exchange = exchange_begin(client, &request, err);

	return exchange ? exchange_finish(exchange, err) : NULL;
}

static int visit_page(json_t *page, client_visitor *visit, void *context, struct error *err)
{
	json_t *records = json_object_get(page, "data");
	json_t *record;
	size_t i;

	if (!json_is_array(records))
		return error_set(err, ERROR_INTERNAL, "the manager's reply is not a list");
	json_array_foreach(records, i, record)
		if (visit(record, context, err) < 0)
			return -1;
	return 0;
}

static int note_unavailable(const struct client *client, const json_t *page, struct error *err)
{
	json_t *nodes = json_object_get(page, "unavailable");

	if (json_array_size(nodes) == 0 || json_array_extend(client->unavailable, nodes) == 0)
		return 0;
	return error_set(err, ERROR_NODE_UNAVAILABLE, "node %s did not answer",
			 json_string_value(json_array_get(nodes, 0)) ?: "?");
}

int client_visit(const struct client *client, const struct url *url, client_visitor *visit,
		 void *context, struct error *err)
{
	struct url next = *url;

	for (;;) {
		AUTO_JSON json_t *page = client_call(client, "GET", &next, NULL, err);
		if (!page || visit_page(page, visit, context, err) < 0 ||
		    note_unavailable(client, page, err) < 0)
			return -1;

		json_t *token = json_object_get(page, "next_page");
		if (!token || json_is_null(token))
			return 0;

		AUTO_FREE char *number = json_dumps(token, JSON_ENCODE_ANY);
		next = *url;
		url_add_query(&next, "page", json_text(page, "next_page", number));
	}
}

static int collect(json_t *record, void *records, struct error *err)
{
	return json_array_append(records, record) < 0 ? error_sys(err, "cannot hold the list") : 0;
}

json_t *client_list(const struct client *client, const struct url *url, struct error *err)
{
	AUTO_JSON json_t *records = json_array();

	return client_visit(client, url, collect, records, err) < 0 ? NULL : take_ptr(&records);
}

bool client_was_not_understood(const struct error *err)
{
	return (err->code == ERROR_INVALID && strstr(err->message, "unknown query parameter \"")) ||
	       (err->code == ERROR_NOT_FOUND && strstr(err->message, "there is no route /"));
}
