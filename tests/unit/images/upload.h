/* Feeding a store from memory, one turn of the event loop at a time. Include it after cmocka.h. */
#pragma once

#include <event2/event.h>
#include <string.h>

#include "images/import.h"
#include "runtime/base/json.h"
#include "runtime/base/text.h"
#include "tests/unit/images/scratch.h"

#define TREES "images/v1/trees"
#define WORK "images/v1/work"

static struct event_base *base;
static struct image_store *store;

struct upload {
	struct image_import_options options;
	struct image_import *import;
	const char *data;
	size_t size, sent;
	unsigned results;
	bool failed;
	struct error error;

	/* Of the first image. */
	char digest[IMAGE_DIGEST_SIZE], tree[IMAGE_DIGEST_SIZE], scratch[IMAGE_DIGEST_SIZE];
	uint64_t bytes, entries;
};

static inline void pump(void *context)
{
	struct upload *upload = context;

	upload->sent += image_import_write(upload->import, upload->data + upload->sent,
					   upload->size - upload->sent);
	if (upload->sent == upload->size)
		image_import_finish(upload->import);
}

static inline void on_done(void *context, const struct image_import_result *result,
			   const struct error *err)
{
	struct upload *upload = context;
	const json_t *image = result ? json_array_get(result->images, 0) : NULL;

	upload->results++;
	upload->failed = err;
	if (err)
		upload->error = *err;
	text_copy(upload->digest, IMAGE_DIGEST_SIZE, json_text(image, "digest", ""));
	text_copy(upload->tree, IMAGE_DIGEST_SIZE, json_text(image, "tree", ""));
	text_copy(upload->scratch, IMAGE_DIGEST_SIZE, json_text(image, "scratch", ""));
	upload->bytes = json_whole(image, "bytes");
	upload->entries = json_whole(image, "entries");
}

static inline void upload_begin(struct upload *upload, const char *data, size_t size)
{
	upload->data = data;
	upload->size = size;
	upload->options.on_writable = pump;
	upload->options.on_done = on_done;
	upload->options.context = upload;
	upload->import = image_import_begin(store, &upload->options, &upload->error);
	if (!upload->import)
		fail_msg("%s", upload->error.message);
	pump(upload);
	assert_int_equal(upload->results, 0);
}

static inline void turn(void)
{
	assert_int_equal(event_base_loop(base, EVLOOP_ONCE), 0);
}

static inline void settle(void)
{
	assert_int_equal(event_base_dispatch(base), 1);
	assert_int_equal(scratch_count(WORK), 0);
}

static inline void open_store(void)
{
	struct error err;

	skip_unless_root();
	store = image_store_open(base, scratch_fd, SCRATCH_FIRST_ID, &err);
	if (!store)
		fail_msg("%s", err.message);
}

/* The store looks for session-unpack beside the running program. */
static inline int link_unpacker(void **state)
{
	char path[PATH_MAX + 32] = "";

	if (readlink("/proc/self/exe", path, PATH_MAX) < 0)
		return -1;
	text_copy(strrchr(path, '/'), 32, "/session-unpack");
	return symlink("../../../session-unpack", path) < 0 && errno != EEXIST ? -1 : 0;
}

static inline int close_store(void **state)
{
	image_store_close(take_ptr(&store));
	return scratch_remove(state);
}

#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_make, close_store)
