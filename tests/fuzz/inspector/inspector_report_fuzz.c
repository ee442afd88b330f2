/* The input is the host, a line end and the text of a report from an inspector that is hostile. */
#include <sys/param.h>

#include "netns/inspector/protocol.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct inspector_report report = { 0 };
	struct message message = { .version = INSPECTOR_PROTOCOL_VERSION,
				   .type = INSPECTOR_REFUSED,
				   .payload = &report,
				   .length = sizeof(report) };
	const uint8_t *end = memchr(data, '\n', size);

	if (!end)
		return 0;
	memcpy(report.origin.host, data, MIN((size_t)(end - data), sizeof(report.origin.host)));
	memcpy(report.text, end + 1, MIN((size_t)(data + size - end - 1), sizeof(report.text)));
	if (!inspector_report_distrust(&message))
		return 0;
	REQUIRE(memchr(report.origin.host, '\0', sizeof(report.origin.host)));
	REQUIRE(memchr(report.text, '\0', sizeof(report.text)));
	require_printable(report.origin.host);
	require_printable(report.text);
	return 0;
}
