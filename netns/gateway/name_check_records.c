#include "netns/gateway/name_check_records.h"

#include <string.h>
#include <sys/param.h>

static size_t payload_length(const struct tls_records *records)
{
	return records->header[3] << 8 | records->header[4];
}

bool tls_records_has_header(const struct tls_records *records)
{
	return records->header_length == TLS_HEADER_SIZE;
}

enum tls_record_type tls_records_type(const struct tls_records *records)
{
	return records->header[0];
}

bool tls_records_is_valid(const struct tls_records *records)
{
	return records->header[0] >= TLS_CHANGE_CIPHER && records->header[0] <= TLS_DATA &&
	       records->header[1] == TLS_MAJOR_VERSION && payload_length(records) > 0;
}

size_t tls_records_take(struct tls_records *records, const char *data, size_t length)
{
	if (tls_records_has_header(records) && records->left == 0)
		records->header_length = 0;

	if (!tls_records_has_header(records)) {
		length = MIN(length, TLS_HEADER_SIZE - records->header_length);
		memcpy(records->header + records->header_length, data, length);
		records->header_length += length;
		records->left = payload_length(records);
		return length;
	}

	length = MIN(length, records->left);
	records->left -= length;
	if (tls_records_type(records) == TLS_HANDSHAKE) {
		uint64_t at = records->handshake_length;

		if (at < sizeof(records->handshake))
			memcpy(records->handshake + at, data,
			       MIN(length, sizeof(records->handshake) - at));
		records->handshake_length += length;
	}
	return length;
}
