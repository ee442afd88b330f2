#include "images/pull/download.h"

#include <string.h>
#include <sys/param.h>

#include "runtime/base/units.h"

#define RANGE_UNIT "bytes "

uint64_t download_restart(struct download *download)
{
	if (!download->take)
		download->received = 0;
	return download->received;
}

static int too_long(const struct download *download, struct error *err)
{
	char size[UNITS_TEXT_SIZE];

	if (download->take)
		return error_set(err, ERROR_INVALID, "it is longer than the %ju bytes declared",
				 (uintmax_t)download->limit);
	return error_set(err, ERROR_TOO_LARGE, "it is over the limit of %s",
			 units_format_size(size, download->limit));
}

static bool read_range_start(const char *range, uint64_t *start)
{
	if (strncasecmp(range, RANGE_UNIT, strlen(RANGE_UNIT)) != 0)
		return false;
	range += strlen(RANGE_UNIT);

	size_t digits = strspn(range, "0123456789");
	*start = strtoull(range, NULL, 10);
	return digits > 0 && range[digits] == '-';
}

int download_begin(struct download *download, const char *range, int64_t length, struct error *err)
{
	uint64_t start = 0;

	if (range && (!read_range_start(range, &start) || start > download->received))
		return error_set(err, ERROR_INVALID,
				 "the server sent a range that was not asked for");
	if (length > 0 && (uint64_t)length > download->limit - start)
		return too_long(download, err);
	download->skip = download->received - start;
	return 0;
}

int download_add(struct download *download, const char *data, size_t length, struct error *err)
{
	size_t repeated = MIN(download->skip, length);

	download->skip -= repeated;
	data += repeated;
	length -= repeated;
	if (length == 0)
		return 0;
	if (length > download->limit - download->received)
		return too_long(download, err);
	if (download->take) {
		if (download->take(download->context, data, length, err) < 0)
			return -1;
	} else {
		/* Pages that stay untouched cost nothing. */
		if (!download->bytes && !(download->bytes = malloc(download->limit)))
			return error_sys(err, "cannot hold the reply");
		memcpy(download->bytes + download->received, data, length);
	}
	download->received += length;
	return 0;
}

void download_release(struct download *download)
{
	free(take_ptr(&download->bytes));
}
