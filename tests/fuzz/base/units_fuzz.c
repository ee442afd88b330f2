/* A size or duration is refused, or is in range and can be printed and read again. */
#include "runtime/base/units.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = strndup((const char *)data, size);
	char printed[UNITS_TEXT_SIZE];
	struct error err;
	uint64_t bytes;
	int64_t ms, again;

	if (units_parse_size(text, &bytes, &err) < 0)
		require_refusal(&err);
	else
		REQUIRE(bytes <= INT64_MAX &&
			units_parse_size(units_format_size(printed, bytes), &bytes, &err) == 0);

	if (units_parse_duration(text, &ms, &err) < 0)
		require_refusal(&err);
	else
		REQUIRE(units_parse_duration(units_format_duration(printed, ms), &again, &err) ==
				0 &&
			again == ms);
	return 0;
}
