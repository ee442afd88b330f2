#include "images/platform.h"

#include <ctype.h>
#include <string.h>
#include <sys/utsname.h>

#include "runtime/base/text.h"

#define PART_SIZE sizeof(((struct platform *)NULL)->os)

static const struct {
	const char *alias, *architecture;
} aliases[] = {
	{ "x86_64", "amd64" }, { "x86-64", "amd64" }, { "aarch64", "arm64" }, { "i386", "386" },
	{ "i686", "386" },     { "armv7l", "arm" },   { "armhf", "arm" },
};

static const struct {
	const char *architecture, *variant;
} default_variants[] = { { "amd64", "v1" }, { "arm64", "v8" } };

static bool is_word(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) ||
	       (text[length] && strchr("_.-", text[length])))
		length++;
	return !text[length] && length < PART_SIZE;
}

static void set_part(char part[PART_SIZE], const char *text)
{
	text_copy(part, PART_SIZE, is_word(text) ? text : "unknown");
	for (; *part; part++)
		*part = tolower(*part);
}

struct platform platform_make(const char *os, const char *architecture, const char *variant)
{
	struct platform platform = { 0 };

	set_part(platform.os, os);
	set_part(platform.architecture, architecture);
	set_part(platform.variant, variant);
	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		if (strcmp(platform.architecture, aliases[i].alias) == 0)
			set_part(platform.architecture, aliases[i].architecture);
	for (size_t i = 0; i < COUNT_OF(default_variants); i++)
		if (strcmp(platform.architecture, default_variants[i].architecture) == 0 &&
		    strcmp(platform.variant, default_variants[i].variant) == 0)
			platform.variant[0] = '\0';
	return platform;
}

struct platform platform_of_host(void)
{
	struct utsname host = { 0 };

	uname(&host);
	return platform_make("linux", host.machine, "");
}

int platform_parse(const char *text, struct platform *out, struct error *err)
{
	char copy[PLATFORM_SIZE], *rest = copy;
	const char *parts[3] = { "", "", "" };
	bool valid = text_copy(copy, sizeof(copy), text + strspn(text, " \t"));
	size_t count = 0;

	for (size_t end = strlen(copy); end > 0 && isspace((unsigned char)copy[end - 1]);)
		copy[--end] = '\0';
	for (; rest && count < COUNT_OF(parts); count++) {
		parts[count] = strsep(&rest, "/");
		valid &= *parts[count] && is_word(parts[count]);
	}
	if (!valid || rest) {
		error_set(err, ERROR_INVALID, "\"%.100s\" is not a platform", text);
		return error_remedy(err, "write one such as linux/amd64 or linux/arm/v7");
	}
	*out = count == 1 ? platform_make("linux", parts[0], "")
			  : platform_make(parts[0], parts[1], parts[2]);
	return 0;
}

static bool differs(const char *wanted, const char *offered)
{
	return *offered && strcmp(wanted, offered) != 0;
}

enum platform_fit platform_fit(const struct platform *wanted, const struct platform *offered)
{
	if (differs(wanted->os, offered->os) ||
	    differs(wanted->architecture, offered->architecture))
		return PLATFORM_UNFIT;
	if (strcmp(wanted->variant, offered->variant) == 0)
		return PLATFORM_EXACT;
	return *wanted->variant && *offered->variant ? PLATFORM_UNFIT : PLATFORM_OTHER_VARIANT;
}

char *platform_format(char out[PLATFORM_SIZE], const struct platform *platform)
{
	snprintf(out, PLATFORM_SIZE, "%s/%s%s%s", platform->os, platform->architecture,
		 *platform->variant ? "/" : "", platform->variant);
	return out;
}
