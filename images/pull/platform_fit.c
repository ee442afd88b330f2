#include "images/pull/platform_fit.h"

#include <string.h>

const char *platform_fit_host(void)
{
	return "linux/amd64";
}

void platform_fit_format(char out[PLATFORM_FIT_TEXT_SIZE], const json_t *platform)
{
	const char *variant = json_text(platform, "variant", "");

	snprintf(out, PLATFORM_FIT_TEXT_SIZE, "%s%s%s%s%s", json_text(platform, "os", ""),
		 platform ? "/" : "", json_text(platform, "architecture", ""), *variant ? "/" : "",
		 variant);
}

int platform_fit(const json_t *platform, const char *wanted)
{
	char text[PLATFORM_FIT_TEXT_SIZE];

	platform_fit_format(text, platform);
	if (!platform)
		return 1;
	if (strncmp(text, wanted, strlen(wanted)))
		return 0;
	return text[strlen(wanted)] == '/' ? 2 : text[strlen(wanted)] ? 0 : 3;
}
