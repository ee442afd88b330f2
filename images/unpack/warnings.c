#include "images/unpack/warnings.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "runtime/base/text.h"

_Static_assert(WARNING_KINDS <= UNPACK_MAX_WARNINGS, "a report has a line for each kind");

static const char *const texts[WARNING_KINDS] = {
	[WARNING_OWNER] = "owners and groups above 65535 became 65534 (nobody)",
	[WARNING_DEVICE] = "device nodes outside /dev were skipped",
	[WARNING_ATTRIBUTE] = "file capabilities or other extended attributes were dropped",
	[WARNING_ACL] = "access control lists were dropped",
	[WARNING_WHITEOUT] = "this seems to be one layer of an image; its whiteouts were skipped",
	[WARNING_NESTED] = "there is no /bin, /usr or /etc; tar may have needed -C for this folder",
	[WARNING_TAG] = "tags that cannot be an image's name were left out",
	[WARNING_PLATFORM] = "images that are not for this platform were left out",
};

void warnings_add(struct warnings *warnings, enum warning_kind kind, const char *path)
{
	if (warnings->counts[kind]++ == 0)
		text_escape(warnings->first_paths[kind], sizeof(warnings->first_paths[kind]), path,
			    strlen(path));
}

void warnings_merge(struct warnings *warnings, const struct warnings *more)
{
	for (int kind = 0; kind < WARNING_KINDS; kind++) {
		if (warnings->counts[kind] == 0)
			memcpy(warnings->first_paths[kind], more->first_paths[kind],
			       sizeof(more->first_paths[kind]));
		warnings->counts[kind] += more->counts[kind];
	}
}

void warnings_report(const struct warnings *warnings, struct unpack_report *report)
{
	for (int kind = 0, line = 0; kind < WARNING_KINDS; kind++) {
		uint64_t count = warnings->counts[kind];
		char more[40] = "";

		if (count > 1)
			snprintf(more, sizeof(more), " and %" PRIu64 " more", count - 1);
		if (count > 0)
			snprintf(report->warnings[line++], UNPACK_WARNING_SIZE, "%s: %s%s%s",
				 texts[kind], kind < WARNING_TAG ? "/" : "",
				 warnings->first_paths[kind], more);
	}
}
