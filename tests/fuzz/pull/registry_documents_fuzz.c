/* The first line is a registry's index or manifest, and the rest is the image's configuration. */
#include "images/digest.h"
#include "images/pull/manifest.h"
#include "tests/fuzz/target.h"

static const struct platform platform = { "linux", "amd64", "" };

/* A digest goes into a URL and a file's name as it is. */
static void require_document(const struct descriptor *descriptor)
{
	REQUIRE(digest_digits(descriptor->digest) && descriptor->size <= PULL_MAX_DOCUMENT);
}

static int read_image(const json_t *manifest, const char *config, size_t length, struct error *err)
{
	struct pull_plan plan = { 0 };
	struct descriptor descriptor;

	if (manifest_read(manifest, &descriptor, &plan, err) < 0 ||
	    manifest_read_config(config, length, &platform, &plan, err) < 0)
		return -1;
	require_document(&descriptor);
	REQUIRE(plan.layer_count <= PULL_MAX_LAYERS);
	for (const struct pull_layer *at = plan.layers; at < plan.layers + plan.layer_count; at++)
		REQUIRE(digest_digits(at->digest) && digest_digits(at->diff_id) &&
			at->size <= PULL_MAX_BYTES);
	return 0;
}

static int read_index(const json_t *index, struct error *err)
{
	struct descriptor chosen;

	if (manifest_choose(index, &platform, &chosen, err) < 0)
		return -1;
	require_document(&chosen);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = (const char *)data, *newline = memchr(text, '\n', size);
	size_t first = newline ? (size_t)(newline - text) : size;
	struct error err;
	AUTO_JSON json_t *document = manifest_parse(text, first, &err);

	if (!document || (manifest_is_index(document)
				  ? read_index(document, &err)
				  : read_image(document, text + first, size - first, &err)) < 0)
		require_refusal(&err);
	return 0;
}
