#include "runtime/policy/image_reference.h"

#include <arpa/inet.h>
#include <string.h>

#include "runtime/base/text.h"
#include "runtime/base/units.h"

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SPACES " \t\r\n"
#define TRANSPORT "docker://"
#define EXAMPLE "write it as for docker: debian:12, or registry.example.com:5000/team/app:v1"

static const char *const docker_hub_aliases[] = { "index.docker.io", "registry-1.docker.io" };

static bool read_host(char out[HOST_NAME_SIZE], const char *host)
{
	char inner[INET6_ADDRSTRLEN];
	struct in6_addr address;
	size_t length = strlen(host);

	if (*host != '[')
		return host_name_normalize(out, host, length);
	if (host[length - 1] != ']' || length - 2 >= sizeof(inner))
		return false;
	snprintf(inner, sizeof(inner), "%.*s", (int)length - 2, host + 1);
	if (inet_pton(AF_INET6, inner, &address) != 1)
		return false;
	snprintf(out, HOST_NAME_SIZE, "[%s]", inet_ntop(AF_INET6, &address, inner, sizeof(inner)));
	return true;
}

bool image_reference_read_registry(char out[REFERENCE_REGISTRY_SIZE], const char *text,
				   size_t length)
{
	char written[REFERENCE_REGISTRY_SIZE], host[HOST_NAME_SIZE];
	int port = 0;

	if (length >= sizeof(written))
		return false;
	snprintf(written, sizeof(written), "%.*s", (int)length, text);

	char *colon = strrchr(written, ':');
	if (colon && !strchr(colon, ']')) {
		*colon++ = '\0';
		port = units_parse_port(colon, strlen(colon));
		if (port <= 0)
			return false;
	}
	if (!read_host(host, written))
		return false;
	for (size_t i = 0; !port && i < COUNT_OF(docker_hub_aliases); i++)
		if (strcmp(host, docker_hub_aliases[i]) == 0)
			text_copy(host, sizeof(host), DOCKER_HUB);
	if (port)
		snprintf(out, REFERENCE_REGISTRY_SIZE, "%s:%hu", host, (unsigned short)port);
	else
		text_copy(out, REFERENCE_REGISTRY_SIZE, host);
	return true;
}

/* Runs of letters and digits, joined by "/", ".", "_", "__" or dashes. */
static bool is_path(const char *at)
{
	for (size_t run; (run = strspn(at, LOWER DIGITS)) > 0;) {
		at += run;
		if (!*at)
			return true;
		if (*at == '-')
			at += strspn(at, "-");
		else if (strchr("/._", *at))
			at += text_starts_with(at, "__") ? 2 : 1;
	}
	return false;
}

static int read_digest(const char *text, struct image_reference *out, struct error *err)
{
	if (text_starts_with(text, "sha512:"))
		return error_set(err, ERROR_INVALID, "only sha256 digests are supported");
	if (!text_starts_with(text, "sha256:") || strlen(text) != sizeof(out->digest) - 1 ||
	    strspn(text + strlen("sha256:"), DIGITS "abcdef") != 64)
		return error_set(err, ERROR_INVALID,
				 "a digest is sha256: and 64 lower-case hexadecimal digits");
	text_copy(out->digest, sizeof(out->digest), text);
	return 0;
}

static int read_tag(const char *text, struct image_reference *out, struct error *err)
{
	if (!*text || strchr(".-", *text) || text[strspn(text, LOWER UPPER DIGITS "_.-")] ||
	    !text_copy(out->tag, sizeof(out->tag), text))
		return error_set(err, ERROR_INVALID,
				 "a tag is 1 to 128 letters, digits and _.- that do not start with "
				 ". or -");
	return 0;
}

/* As in docker, the first part is a host if it could not be a user's name. */
static int read_name(char *name, struct image_reference *out, struct error *err)
{
	size_t first = strcspn(name, "/");
	bool has_host = name[first] &&
			(strcspn(name, ".:") < first || text_starts_with(name, "localhost/"));
	const char *path = has_host ? name + first + 1 : name;

	if (!has_host)
		text_copy(out->registry, sizeof(out->registry), DOCKER_HUB);
	else if (!image_reference_read_registry(out->registry, name, first))
		return error_set(err, ERROR_INVALID, "the registry is not HOST or HOST:PORT");

	/* Written out, "host./a" would become a name on Docker Hub, and take credentials there. */
	if (!strpbrk(out->registry, ".:") && strcmp(out->registry, "localhost") != 0)
		return error_set(err, ERROR_INVALID, "a registry with no domain needs its port");
	if (strpbrk(path, UPPER))
		return error_set(err, ERROR_INVALID, "a repository's name is in lower case");
	if (!is_path(path))
		return error_set(err, ERROR_INVALID,
				 "a repository's name is letters and digits, joined by /._-");

	bool official = strcmp(out->registry, DOCKER_HUB) == 0 && !strchr(path, '/');
	if (snprintf(out->repository, sizeof(out->repository), "%s%s", official ? "library/" : "",
		     path) >= (int)sizeof(out->repository))
		return error_set(err, ERROR_INVALID, "a repository's name has at most %zu bytes",
				 sizeof(out->repository) - 1);
	return 0;
}

static int read_parts(char *rest, struct image_reference *out, struct error *err)
{
	if (strstr(rest, "://"))
		return error_set(err, ERROR_INVALID, "it has no scheme, such as https://");

	char *name = strsep(&rest, "@");
	char *colon = strrchr(name, ':');

	*out = (struct image_reference){ 0 };
	if (rest && read_digest(rest, out, err) < 0)
		return -1;
	if (colon && !strchr(colon, '/')) {
		*colon = '\0';
		if (read_tag(colon + 1, out, err) < 0)
			return -1;
	} else if (!rest) {
		text_copy(out->tag, sizeof(out->tag), "latest");
	}
	return read_name(name, out, err);
}

size_t image_reference_trim(const char **text)
{
	*text += strspn(*text, SPACES);
	if (text_starts_with(*text, TRANSPORT))
		*text += strlen(TRANSPORT);

	size_t length = strlen(*text);
	while (length > 0 && strchr(SPACES, (*text)[length - 1]))
		length--;
	return length;
}

int image_reference_parse(const char *text, struct image_reference *out, struct error *err)
{
	char copy[REFERENCE_TEXT_SIZE];
	size_t length = image_reference_trim(&text);
	const char *at = strchr(text, '@');

	/* USER:PASSWORD@HOST/PATH, which no message may quote. */
	if (at && strchr(at, '/')) {
		error_set(err, ERROR_INVALID, "an image's reference cannot hold credentials");
		return error_remedy(err, "put them in docker's config.json, with `docker login`");
	}
	if (length >= sizeof(copy))
		return error_set(err, ERROR_INVALID, "an image's reference has at most %zu bytes",
				 sizeof(copy) - 1);
	snprintf(copy, sizeof(copy), "%.*s", (int)length, text);
	if (read_parts(copy, out, err) == 0)
		return 0;
	error_prefix(err, "\"%.*s\" is not an image's reference", length < 150 ? (int)length : 150,
		     text);
	return error_remedy(err, EXAMPLE);
}

char *image_reference_format(char out[REFERENCE_TEXT_SIZE], const struct image_reference *reference)
{
	snprintf(out, REFERENCE_TEXT_SIZE, "%s/%s%s%s%s%s", reference->registry,
		 reference->repository, *reference->tag ? ":" : "", reference->tag,
		 *reference->digest ? "@" : "", reference->digest);
	return out;
}
