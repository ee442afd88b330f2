#include "cli/docker_config.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "cli/client/variable.h"
#include "cli/docker_helper.h"
#include "runtime/base/file.h"
#include "runtime/base/text.h"
#include "runtime/policy/text_file.h"

/*
 * How well a key fits: 0 for another registry's. docker ignores a key's scheme and path, as in
 * https://index.docker.io/v1/. podman writes a repository there, so the longest that fits wins.
 */
static size_t fit(const char *key, const struct image_reference *reference)
{
	char registry[REFERENCE_REGISTRY_SIZE];
	const char *scheme_end = strstr(key, "://");
	const char *host = scheme_end ? scheme_end + strlen("://") : key;
	const char *path = host + strcspn(host, "/");

	if (!image_reference_read_registry(registry, host, path - host) ||
	    strcmp(registry, reference->registry) != 0)
		return 0;
	path += strspn(path, "/");
	if (!*path)
		return scheme_end ? 2 : 3;
	if (text_starts_with(reference->repository, path) &&
	    strchr("/", reference->repository[strlen(path)]))
		return 3 + strlen(path);
	return 1;
}

static json_t *best_entry(json_t *entries, const struct image_reference *reference)
{
	json_t *entry, *best = NULL;
	size_t best_fit = 0;
	const char *key;

	json_object_foreach(entries, key, entry)
		if (fit(key, reference) > best_fit) {
			best_fit = fit(key, reference);
			best = entry;
		}
	return best;
}

/* In place. OpenSSL has one, but this program starts faster without that library. */
static bool decode_base64(char *text)
{
	static const char alphabet[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	unsigned held = 0, bits = 0;
	char *out = text;

	for (const char *in = text; *in; in++) {
		const char *digit = strchr(alphabet, *in);

		if (!digit && !strchr("= \r\n", *in))
			return false;
		if (!digit)
			continue;
		held = held << 6 | (digit - alphabet);
		bits += 6;
		if (bits < 8)
			continue;
		bits -= 8;
		*out = held >> bits;
		if (!*out++)
			return false;
	}
	*out = '\0';
	return true;
}

static json_t *read_auth(const char *encoded, struct error *err)
{
	AUTO_FREE char *text = strdup(encoded);

	if (!text)
		return json_built(NULL, err);
	if (!decode_base64(text) || !strchr(text, ':') || !text_is_utf8(text, strlen(text))) {
		error_set(err, ERROR_INVALID, "\"auth\" is not the base64 of USER:PASSWORD");
		error_remedy(err, "run `docker login` again");
		return NULL;
	}

	/* `echo USER:PASSWORD | base64` leaves a line end. */
	size_t length = strlen(text);
	while (strchr("\r\n", text[length - 1]))
		text[--length] = '\0';

	char *password = text;
	const char *username = strsep(&password, ":");
	return json_built(json_pack("{ss ss}", "username", username, "password", password), err);
}

static json_t *read_entry(const json_t *entry, struct error *err)
{
	const char *access = json_text(entry, "registrytoken", "");
	const char *identity = json_text(entry, "identitytoken", "");
	const char *auth = json_text(entry, "auth", "");
	const char *username = json_text(entry, "username", "");

	if (entry && !json_is_object(entry)) {
		error_set(err, ERROR_INVALID, "expected an object, such as {\"auth\": \"...\"}");
		return NULL;
	}
	if (*access)
		return json_built(json_pack("{ss}", "registry_token", access), err);
	if (*identity)
		return json_built(json_pack("{ss}", "identity_token", identity), err);
	if (*auth)
		return read_auth(auth, err);
	if (!*username)
		return json_null();
	return json_built(json_pack("{ss ss}", "username", username, "password",
				    json_text(entry, "password", "")),
			  err);
}

/* jansson's own message quotes the text near the fault, which may be a secret. */
static json_t *parse(const char *bytes, size_t length, struct error *err)
{
	AUTO_FREE char *text = text_file_decode(bytes, length, err);
	json_error_t failure;

	if (!text)
		return NULL;
	if (!text[strspn(text, " \t\n")])
		return json_built(json_object(), err);

	AUTO_JSON json_t *config = json_loads(text, 0, &failure);
	if (json_is_object(config))
		return take_ptr(&config);
	if (config)
		error_set(err, ERROR_INVALID, "expected a JSON object");
	else
		error_set(err, ERROR_INVALID, "invalid JSON at line %d, column %d", failure.line,
			  failure.column);
	error_remedy(err, "repair the file, or set DOCKER_CONFIG to another folder");
	return NULL;
}

json_t *docker_config_find(const char *bytes, size_t length,
			   const struct image_reference *reference, struct error *err)
{
	AUTO_JSON json_t *config = parse(bytes, length, err);
	if (!config)
		return NULL;

	json_t *helper = best_entry(json_object_get(config, "credHelpers"), reference);
	if (!helper)
		helper = json_object_get(config, "credsStore");
	if (json_string_length(helper) > 0)
		return json_incref(helper);

	json_t *found = read_entry(best_entry(json_object_get(config, "auths"), reference), err);
	if (!found)
		error_prefix(err, "auths: %s", reference->registry);
	return found;
}

json_t *docker_config_credentials(const struct image_reference *reference, struct error *err)
{
	const char *folder = variable_get("DOCKER_CONFIG"), *home = variable_get("HOME");
	char path[PATH_MAX];
	size_t length = 0;

	if (folder)
		snprintf(path, sizeof(path), "%s/config.json", folder);
	else if (home)
		snprintf(path, sizeof(path), "%s/.docker/config.json", home);
	else
		return json_null();

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT)
		return json_null();

	AUTO_FREE char *bytes = fd < 0 ? NULL : file_slurp(fd, DOCKER_CONFIG_MAX_BYTES, &length);
	if (!bytes) {
		error_sys(err, "cannot read %s", path);
		error_remedy(err, "set DOCKER_CONFIG to the folder that holds config.json");
		return NULL;
	}

	AUTO_JSON json_t *found = docker_config_find(bytes, length, reference, err);
	json_t *credentials = json_is_string(found) ? docker_helper_ask(json_string_value(found),
									reference->registry, err)
						    : take_ptr(&found);
	if (!credentials)
		error_prefix(err, "%s", path);
	return credentials;
}
