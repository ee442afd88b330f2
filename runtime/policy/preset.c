#include "runtime/policy/preset.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define PREFIX "preset:"
#define SPACES " \t\r\n"
#define MAX_HOSTS 10

static const struct preset {
	const char *name;
	const char *hosts[MAX_HOSTS];
} presets[] = {
	{ "apt",
	  { "deb.debian.org:80", "deb.debian.org:443", "security.debian.org:80",
	    "security.debian.org:443", "archive.ubuntu.com:80", "archive.ubuntu.com:443",
	    "security.ubuntu.com:80", "security.ubuntu.com:443", "ports.ubuntu.com:80",
	    "ports.ubuntu.com:443" } },
	{ "pip", { "pypi.org:443", "files.pythonhosted.org:443" } },
	{ "npm", { "registry.npmjs.org:443" } },
	{ "cargo", { "index.crates.io:443", "static.crates.io:443" } },
	{ "gem", { "rubygems.org:443", "index.rubygems.org:443" } },
	{ "go", { "proxy.golang.org:443", "sum.golang.org:443" } },
};

bool preset_is_named(const char *entry)
{
	entry += strspn(entry, SPACES);
	return strncasecmp(entry, PREFIX, strlen(PREFIX)) == 0 &&
	       !isdigit((unsigned char)entry[strlen(PREFIX)]);
}

static int add_hosts(struct allowlist *list, enum list_side side, const struct preset *preset,
		     struct error *err)
{
	for (size_t i = 0; i < MAX_HOSTS && preset->hosts[i]; i++)
		if (allowlist_add(list, side, preset->hosts[i], err) < 0)
			return -1;
	return 0;
}

int preset_add(struct allowlist *list, enum list_side side, const char *entry, struct error *err)
{
	const char *name = strchr(entry, ':') + 1;
	char known[128] = "", *end = known;

	for (const struct preset *preset = presets; preset < presets + COUNT_OF(presets);
	     preset++) {
		size_t length = strlen(preset->name);

		if (strncasecmp(name, preset->name, length) == 0 &&
		    !name[length + strspn(name + length, SPACES)])
			return add_hosts(list, side, preset, err);
		end = stpcpy(stpcpy(end, *known ? ", " : ""), preset->name);
	}
	error_set(err, ERROR_INVALID, "there is no preset \"%.100s\"", name);
	return error_remedy(err, "use one of: %s", known);
}

int preset_allow_all(struct allowlist *list, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(presets); i++)
		if (add_hosts(list, LIST_ALLOW, &presets[i], err) < 0)
			return -1;
	return 0;
}
