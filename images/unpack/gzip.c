#include "images/unpack/gzip.h"

#include <zlib.h>

#define WITH_GZIP_HEADER 16

struct gzip {
	struct input *input;
	z_stream zlib;
	bool between_members;
	uint8_t block[INPUT_BLOCK_SIZE];
};

bool gzip_has_magic(const uint8_t *head, size_t length)
{
	return length >= 2 && head[0] == 0x1f && head[1] == 0x8b;
}

struct gzip *gzip_open(struct input *input, struct error *err)
{
	AUTO_FREE struct gzip *gzip = calloc(1, sizeof(*gzip));

	if (!gzip || inflateInit2(&gzip->zlib, MAX_WBITS + WITH_GZIP_HEADER) != Z_OK) {
		error_set(err, ERROR_UNAVAILABLE, "there is no memory to read gzip");
		return NULL;
	}
	gzip->input = input;
	return take_ptr(&gzip);
}

static int inflate_some(struct gzip *gzip, struct error *err)
{
	z_stream *zlib = &gzip->zlib;

	/* Some archivers pad their output with zeros, to a tape block. */
	while (gzip->between_members && zlib->avail_in && *zlib->next_in == 0) {
		zlib->next_in++;
		zlib->avail_in--;
	}
	if (!zlib->avail_in)
		return 0;

	int status = inflate(zlib, Z_NO_FLUSH);
	gzip->between_members = status == Z_STREAM_END;
	if (gzip->between_members)
		status = inflateReset(zlib);
	return status == Z_OK ? 0 : input_damaged(err, zlib->msg);
}

ssize_t gzip_read(struct gzip *gzip, const void **data, struct error *err)
{
	z_stream *zlib = &gzip->zlib;

	*data = zlib->next_out = gzip->block;
	zlib->avail_out = sizeof(gzip->block);
	while (zlib->avail_out == sizeof(gzip->block)) {
		if (!zlib->avail_in) {
			ssize_t n = input_read(gzip->input, err);

			if (n == 0 && !gzip->between_members)
				return input_damaged(err, "the gzip data ends early");
			if (n <= 0)
				return n;
			zlib->next_in = gzip->input->block;
			zlib->avail_in = n;
		}
		if (inflate_some(gzip, err) < 0)
			return -1;
	}
	return sizeof(gzip->block) - zlib->avail_out;
}

void gzip_close(struct gzip *gzip)
{
	if (gzip)
		inflateEnd(&gzip->zlib);
	free(gzip);
}
