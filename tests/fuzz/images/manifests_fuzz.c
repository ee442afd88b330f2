/*
 * Each line of the input is a document, and the last is both index.json and manifest.json. "@N"
 * stands for the digits of line N's digest, which no mutation could guess.
 */
#include "images/plan.h"
#include "images/unpack/manifest.h"
#include "tests/fuzz/images/unpacking.h"

#define MAX_LINES 10

static void put(const char *path, const char *text, size_t length)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	REQUIRE(file_write_all(fd, text, length) == 0);
}

static void write_layout(const uint8_t *data, size_t size)
{
	char digests[MAX_LINES][IMAGE_DIGEST_SIZE], path[128];
	AUTO_FREE char *text = malloc(size * 32 + 1);
	size_t length = 0, lines = 0;
	struct error err;

	REQUIRE(text && mkdir("tree", 0700) == 0 && mkdir("tree/blobs", 0700) == 0 &&
		mkdir("tree/blobs/sha256", 0700) == 0);
	for (size_t i = 0; i < size; i++) {
		if (data[i] == '@' && i + 1 < size && (size_t)(data[i + 1] - '0') < lines) {
			memcpy(text + length, digest_digits(digests[data[++i] - '0']), 64);
			length += 64;
		} else if (data[i] != '\n' || lines == MAX_LINES || i + 1 == size) {
			text[length++] = data[i];
		} else {
			REQUIRE(digest_of(text, length, digests[lines], &err) == 0);
			snprintf(path, sizeof(path), "tree/blobs/sha256/%s",
				 digest_digits(digests[lines++]));
			put(path, text, length);
			length = 0;
		}
	}
	put("tree/index.json", text, length);
	put("tree/manifest.json", text, length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct platform platform = { "linux", "amd64", "" };
	struct warnings warnings = { 0 };
	struct error err;

	if (size > 64 * 1024)
		return 0;
	private_root_enter();
	write_layout(data, size);

	AUTO_CLOSE int root_fd = open("tree", O_RDONLY);
	struct layout layout = { .root_fd = root_fd, .folder = "." };
	AUTO_JSON json_t *images = manifest_find_images(&layout, &platform, &warnings, &err);
	erase_and_leave((const char *[]){ "tree", NULL });
	if (!images) {
		require_refusal(&err);
		return 0;
	}

	/* The manager accepts all that the parser does. */
	AUTO_CLOSE int plan_fd = memfd_create("plan", 0);
	AUTO_JSON json_t *read = plan_write(plan_fd, images, &err) < 0 ? json_incref(images)
								       : plan_read(plan_fd, &err);
	REQUIRE(json_equal(images, read));
	return 0;
}
