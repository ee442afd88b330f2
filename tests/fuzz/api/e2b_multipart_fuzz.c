/* A form's files are the same however it is cut into pieces. Its Content-Type is the first line. */
#include "tests/fuzz/target.h"

#include <sys/param.h>
#include <zlib.h>

#include "runtime/api/e2b/multipart.h"

/* Returns a checksum of all that it read, or -1 if the form is refused or is not whole. */
static int64_t read_form(struct multipart form, const char *body, size_t length, size_t piece)
{
	size_t taken = 0, arrived = 0, size;
	bool in_file = false;
	struct error err;
	uLong sum = 0;

	for (;; taken += size) {
		int item = multipart_next(&form, body + taken, arrived - taken, &size, &err);

		if (item < 0) {
			require_refusal(&err);
			return -1;
		}
		REQUIRE(size <= arrived - taken && (size == 0) == (item == MULTIPART_MORE));
		if (item == MULTIPART_MORE) {
			REQUIRE(arrived - taken < MULTIPART_MAX_HEAD);
			if (arrived == length)
				return form.place == MULTIPART_AT_END ? (int64_t)sum : -1;
			arrived = MIN(length, arrived + piece);
			continue;
		}
		REQUIRE(in_file == (item == MULTIPART_DATA || item == MULTIPART_FILE_END));
		in_file = item == MULTIPART_FILE || item == MULTIPART_DATA;
		if (item == MULTIPART_FILE)
			sum = crc32(sum, (const Bytef *)form.name, strlen(form.name) + 1);
		if (item == MULTIPART_DATA)
			sum = crc32(sum, (const Bytef *)body + taken, size);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = (const char *)data, *end = memchr(data, '\n', size);
	AUTO_FREE char *type = end ? strndup(text, end - text) : NULL;
	struct multipart form;
	struct error err;

	if (!type)
		return 0;
	if (multipart_begin(&form, type, &err) < 0) {
		require_refusal(&err);
		return 0;
	}

	size_t length = text + size - ++end;
	int64_t whole = read_form(form, end, length, length);

	REQUIRE(read_form(form, end, length, 1) == whole);
	REQUIRE(read_form(form, end, length, 7) == whole);
	return 0;
}
