#include "runtime/manager/declared_images.h"

#include <sys/param.h>

#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/manager/declared_store.h"

#define RECHECK_MS 5000
#define FIRST_RETRY_MS 2000
#define MOST_DOUBLINGS 7

static bool is_ready(const json_t *image)
{
	return json_is_true(json_object_get(image, "ready"));
}

static const char *reference_of(const json_t *image)
{
	return json_text(json_object_get(image, "request"), "reference", "");
}

static void check_in(json_t *image, int64_t ms)
{
	json_object_set_new(image, "due", json_integer(clock_monotonic_ms() + ms));
}

static void note_failure(json_t *image, const char *name, const struct error *err)
{
	int64_t failures = json_whole(image, "failures");

	log_line("declared image %s: %s", name, err->message);
	json_object_set_new(image, "error", json_string(err->message));
	json_object_set_new(image, "failures", json_integer(failures + 1));
	check_in(image, (int64_t)FIRST_RETRY_MS << MIN(failures, MOST_DOUBLINGS));
}

static void on_news(void *context, json_t *line)
{
}

static void on_done(void *context, json_t *stored, const struct error *failure)
{
	struct declared_images *images = context;
	AUTO_JSON json_t *request = take_ptr(&images->request);
	const char *name = json_text(request, "name", "");
	json_t *image = json_object_get(images->wanted, name);
	struct error err;

	images->pull = NULL;
	if (!stored)
		note_failure(image, name, failure);
	else if (declared_store_note_pull(images->manager, name, reference_of(image),
					  json_text(stored, "digest", ""), &err) < 0)
		note_failure(image, name, &err);
	declared_images_advance(images);
}

static void start_pull(struct declared_images *images, json_t *image, const char *name)
{
	struct error err;

	/* A copy, since the pull takes the credentials out. */
	images->request = json_built(json_deep_copy(json_object_get(image, "request")), &err);
	if (images->request)
		images->pull = pull_begin(images->manager, &CALLER_DECLARED, images->request,
					  &(struct pull_hooks){ on_news, on_done, images }, &err);
	if (images->pull)
		return;
	json_decref(take_ptr(&images->request));
	note_failure(image, name, &err);
}

void declared_images_advance(struct declared_images *images)
{
	const char *name;
	json_t *image;

	json_object_foreach(images->wanted, name, image) {
		if (json_whole(image, "due") > clock_monotonic_ms())
			continue;

		bool ready = declared_store_has_pulled(images->manager, name, reference_of(image));
		json_object_set_new(image, "ready", json_boolean(ready));
		if (ready) {
			json_object_del(image, "error");
			json_object_del(image, "failures");
			check_in(image, RECHECK_MS);
		} else if (!images->pull) {
			start_pull(images, image, name);
		}
	}
}

static void stop_pull(struct declared_images *images)
{
	if (images->pull)
		pull_cancel(take_ptr(&images->pull));
	json_decref(take_ptr(&images->request));
}

void declared_images_set(struct declared_images *images, const json_t *entries)
{
	AUTO_JSON json_t *before = images->wanted;
	const char *pulling = json_text(images->request, "name", "");
	const json_t *entry;
	size_t i;

	images->wanted = json_object();
	json_array_foreach(entries, i, entry) {
		if (json_whole(entry, "kind") != DECLARED_IMAGE)
			continue;

		const char *name = json_text(entry, "name", "");
		AUTO_JSON json_t *request = json_copy(json_object_get(entry, "body"));
		json_t *old = json_object_get(before, name);

		json_object_set_new(request, "name", json_string(name));
		json_object_set_new(images->wanted, name,
				    json_equal(request, json_object_get(old, "request"))
					    ? json_incref(old)
					    : json_pack("{sO}", "request", request));
	}
	if (json_object_get(images->wanted, pulling) != json_object_get(before, pulling))
		stop_pull(images);
}

bool declared_images_are_settled(const struct declared_images *images)
{
	const char *name;
	json_t *image;

	json_object_foreach(images->wanted, name, image)
		if (!is_ready(image) && json_whole(image, "failures") == 0)
			return false;
	return true;
}

size_t declared_images_count_missing(const struct declared_images *images)
{
	size_t count = 0;
	const char *name;
	json_t *image;

	json_object_foreach(images->wanted, name, image)
		count += !is_ready(image);
	return count;
}

json_t *declared_images_describe(const struct declared_images *images)
{
	json_t *list = json_array(), *image;
	const char *name;

	json_object_foreach(images->wanted, name, image)
		json_array_append_new(list, json_pack("{ss ss sb ss?}", "name", name, "reference",
						      reference_of(image), "ready", is_ready(image),
						      "error", json_text(image, "error", NULL)));
	return list;
}

void declared_images_clear(struct declared_images *images)
{
	stop_pull(images);
	json_decref(take_ptr(&images->wanted));
}
