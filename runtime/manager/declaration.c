#include "runtime/manager/declaration.h"

#include <ctype.h>

#include "images/name.h"
#include "runtime/manager/caller.h"
#include "runtime/manager/secret_request.h"
#include "runtime/manager/tenant_settings.h"
#include "runtime/policy/environment_file.h"
#include "runtime/policy/image_reference.h"
#include "runtime/policy/registry_settings.h"
#include "runtime/policy/secret_name.h"

#define FORMAT 1
#define DIGEST_LENGTH 64

/* What a script gets from hashing a variable that is not set, with printf and with echo. */
#define DIGEST_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
#define DIGEST_OF_NEWLINE "01ba4719c80b6fe911b091a7c05124b64eeece964e09c058ef8f9805daca546b"

static int check_tenant(const char *name, json_t *body, struct error *err)
{
	struct tenant_settings settings = tenant_settings_default();

	if (strcmp(name, OPERATOR_TENANT) == 0)
		return error_set(err, ERROR_INVALID,
				 "name: the operator always exists, and has no settings");
	return field_tenant_settings(body, &settings, err);
}

/* The text is not quoted, in case it is the token itself. */
static int check_token(const char *name, json_t *body, struct error *err)
{
	static const struct field fields[] = { { "sha256", field_string, 0 }, { 0 } };
	char digest[DIGEST_LENGTH + 1] = "";
	const char *text = "";

	if (fields_read(body, fields, (void *)&text, err) < 0)
		return -1;
	text += strspn(text, " ");
	if (strspn(text, "0123456789abcdefABCDEF") == DIGEST_LENGTH &&
	    !text[DIGEST_LENGTH + strspn(text + DIGEST_LENGTH, " -\n")])
		for (int i = 0; i < DIGEST_LENGTH; i++)
			digest[i] = (char)tolower(text[i]);
	if (!*digest)
		error_set(err, ERROR_INVALID, "sha256: expected 64 hexadecimal digits");
	else if (strcmp(digest, DIGEST_OF_NOTHING) == 0 || strcmp(digest, DIGEST_OF_NEWLINE) == 0)
		error_set(err, ERROR_INVALID, "sha256: this is the hash of an empty token");
	else
		return json_object_set_new(body, "sha256", json_built(json_string(digest), err));
	return error_remedy(err, "give what `printf %%s \"$TOKEN\" | sha256sum` prints");
}

static int check_image(const char *name, json_t *body, struct error *err)
{
	struct image {
		const char *reference;
		struct registry_credentials credentials;
	} image = { .reference = "" };
	static const struct field fields[] = {
		{ "reference", field_string, offsetof(struct image, reference) },
		{ "credentials", field_registry_credentials, offsetof(struct image, credentials) },
		{ 0 },
	};
	struct image_reference reference;

	if (fields_read(body, fields, &image, err) < 0)
		return -1;
	if (image_reference_parse(image.reference, &reference, err) < 0)
		return error_prefix(err, "reference");
	if (*reference.digest)
		return 0;
	error_set(err, ERROR_INVALID, "reference: it has no digest, so nodes could differ");
	return error_remedy(err, "write REPOSITORY@sha256:DIGEST");
}

static int check_secret(const char *name, json_t *body, struct error *err)
{
	CLEANUP(secret_request_clear) struct secret_request request = { 0 };

	if (secret_request_read(body, &request, err) < 0)
		return -1;
	return request.hosts ? 0 : error_set(err, ERROR_INVALID, "expected \"hosts\"");
}

static int check_environment(const char *name, json_t *body, struct error *err)
{
	AUTO_ENVIRONMENT struct environment *environment = environment_parse_written(body, err);

	return environment ? 0 : -1;
}

static int read_image_name(json_t *value, void *member, struct error *err)
{
	return field_string(value, member, err) < 0 ? -1
						    : image_name_check(*(const char **)member, err);
}

static int read_secret_name(json_t *value, void *member, struct error *err)
{
	return field_string(value, member, err) < 0
		       ? -1
		       : secret_name_check(*(const char **)member, err);
}

static const struct kind {
	const char *key;
	field_reader *read_name;
	int (*check)(const char *name, json_t *body, struct error *err);
	bool has_tenant, needs_tenant; /* otherwise it is the operator's */
} kinds[DECLARED_KIND_COUNT] = {
	[DECLARED_TENANT] = { "tenants", field_name, check_tenant, false, false },
	[DECLARED_TOKEN] = { "tokens", field_name, check_token, true, true },
	[DECLARED_IMAGE] = { "images", read_image_name, check_image, false, false },
	[DECLARED_SECRET] = { "secrets", read_secret_name, check_secret, true, true },
	[DECLARED_ENVIRONMENT] = { "environments", field_name, check_environment, true, false },
};

const char *declaration_key(enum declared_kind kind)
{
	return kinds[kind].key;
}

struct reading {
	const char *file_name;
	json_t *entries;
};

static int read_key(json_t *item, const char *key, field_reader *read, const char **out,
		    struct error *err)
{
	json_t *value = json_object_get(item, key);

	if (!value)
		return error_set(err, ERROR_INVALID, "expected \"%s\"", key);
	return read(value, (void *)out, err) < 0 ? error_prefix(err, "%s", key) : 0;
}

static int read_entry(const struct reading *reading, enum declared_kind index, json_t *item,
		      struct error *err)
{
	const struct kind *kind = &kinds[index];
	const char *name = "", *tenant = OPERATOR_TENANT;

	if (!json_is_object(item))
		return error_set(err, ERROR_INVALID, "expected keys and their values");
	if (read_key(item, "name", kind->read_name, &name, err) < 0)
		return -1;
	if ((kind->needs_tenant || (kind->has_tenant && json_object_get(item, "tenant"))) &&
	    read_key(item, "tenant", field_name, &tenant, err) < 0)
		return -1;

	/* An alias may have put one value in two places, and applying an entry wipes it. */
	AUTO_JSON json_t *body = json_built(json_deep_copy(item), err);
	if (!body)
		return -1;
	json_object_del(body, "name");
	if (kind->has_tenant)
		json_object_del(body, "tenant");
	if (kind->check(name, body, err) < 0)
		return -1;
	return json_array_append_new(
		reading->entries,
		json_built(
			json_pack("{si ss ss so sO}", "kind", index, "tenant",
				  index == DECLARED_TENANT ? name : tenant, "name", name, "where",
				  json_from_bytes(reading->file_name, strlen(reading->file_name)),
				  "body", body),
			err));
}

static int read_list(const struct reading *reading, enum declared_kind kind, json_t *list,
		     struct error *err)
{
	json_t *item;
	size_t i;

	if (list && !json_is_array(list)) {
		error_set(err, ERROR_INVALID, "expected a list");
		return error_remedy(err, "start each entry with \"- name: NAME\"");
	}
	json_array_foreach(list, i, item)
		if (read_entry(reading, kind, item, err) < 0)
			return error_prefix(err, "item %zu", i + 1);
	return 0;
}

static int read_version(json_t *value, void *member, struct error *err)
{
	if (json_integer_value(value) == FORMAT)
		return 0;
	return error_set(err, ERROR_INVALID, "this release reads only version %d", FORMAT);
}

static int validate(json_t *document, void *context, struct error *err)
{
	struct field fields[DECLARED_KIND_COUNT + 2] = { { "version", read_version, 0 } };
	json_t *lists[DECLARED_KIND_COUNT] = { 0 };

	for (size_t i = 0; i < DECLARED_KIND_COUNT; i++)
		fields[i + 1] = (struct field){ kinds[i].key, field_any, i * sizeof(json_t *) };

	int outcome = fields_read(document, fields, (void *)lists, err);
	for (int i = 0; outcome == 0 && i < DECLARED_KIND_COUNT; i++)
		if (read_list(context, i, lists[i], err) < 0)
			outcome = error_prefix(err, "%s", kinds[i].key);

	json_t *secret;
	size_t i;
	json_array_foreach(lists[DECLARED_SECRET], i, secret)
		secret_request_wipe(secret);
	return outcome;
}

/* A syntax error may quote the text at the fault, which here may be a secret. */
static void withhold_quotation(struct error *err)
{
	const char *fault = strstr(err->message, ": line ");
	char *quotation = fault ? strpbrk(fault, "\"'") : NULL;

	if (quotation)
		snprintf(quotation, sizeof(err->message) - (quotation - err->message), "...");
	if (quotation && strpbrk(err->remedy, "\"'"))
		error_remedy(err, "put the value in quotes");
}

static int note_and_validate(json_t *document, void *context, struct error *err)
{
	struct reading *reading = context;

	reading->entries = json_built(json_array(), err);
	return reading->entries ? validate(document, context, err) : -1;
}

json_t *declaration_read(const char *file_name, const char *bytes, size_t length, struct error *err)
{
	static const char *const text_keys[] = { "name",     "tenant",      "sha256", "value",
						 "image",    "description", "env",    "labels",
						 "metadata", "source",      "setup",  "prepare",
						 "packages", "credentials", NULL };
	struct reading reading = { .file_name = file_name };
	struct settings_file file = { .name = file_name,
				      .bytes = bytes,
				      .length = length,
				      .text_keys = text_keys,
				      .validate = note_and_validate,
				      .context = &reading };
	AUTO_JSON json_t *document = settings_file_read(&file, err);

	if (!document && !reading.entries)
		withhold_quotation(err);
	if (!document)
		declaration_release(&reading.entries);
	return reading.entries;
}

void declaration_release(json_t **entries)
{
	json_t *entry;
	size_t i;

	json_array_foreach(*entries, i, entry)
		if (json_whole(entry, "kind") == DECLARED_SECRET)
			secret_request_wipe(json_object_get(entry, "body"));
	json_decref(take_ptr((void *)entries));
}
