#include "cli/records.h"

#include <signal.h>

#include "cli/commands.h"

int records_print(const struct invocation *call, json_t *record, const char *key)
{
	if (!record)
		return -1;
	if (call->json)
		print_json(record);
	else if (key)
		print_line(json_text(record, key, ""));
	else
		print_record(record);
	json_decref(record);
	return STATUS_OK;
}

int records_print_image(const struct invocation *call, json_t *image)
{
	if (!call->quiet)
		print_warnings(json_object_get(image, "warnings"));
	return records_print(call, image, "digest");
}

json_t *records_call(const struct invocation *call, const char *method, const char *route,
		     const json_t *body, struct error *err)
{
	struct url url;

	return client_call(&call->client, method, url_init(&url, route, call->operands[0]), body,
			   err);
}

int records_list(const struct invocation *call, const struct url *url, const struct column *columns,
		 struct error *err)
{
	AUTO_JSON json_t *records = client_list(&call->client, url, err);

	if (!records)
		return -1;
	if (call->json)
		print_json(records);
	else
		print_table(columns, records);
	return STATUS_OK;
}

/* By `request`, or if that is NULL by a DELETE at `route`. */
static int for_each(const struct invocation *call, record_request *request, const char *route)
{
	AUTO_JSON json_t *records = json_array();
	int status = STATUS_OK;

	/* A reader that goes away must not stop the job half done. */
	signal(SIGPIPE, SIG_IGN);
	for (char **operand = call->operands; *operand; operand++) {
		struct error err;
		struct url url;
		json_t *record = request ? request(call, *operand, &err)
					 : client_call(&call->client, "DELETE",
						       url_init(&url, route, *operand), NULL, &err);

		if (!record) {
			print_failure(&err);
			status = STATUS_FAILED;
			continue;
		}
		json_array_append_new(records, record);
		if (!call->json)
			print_line(*operand);
	}
	if (call->json)
		print_json(records);
	return status;
}

int records_for_each(const struct invocation *call, record_request *request)
{
	return for_each(call, request, NULL);
}

int records_delete_each(const struct invocation *call, const char *route)
{
	return for_each(call, NULL, route);
}
