/*
 * Imports of one archive at one time do the work once. The later ones wait, and then only hash
 * their input: it has to equal the leader's before they get its result. They are matched at the
 * start, by the source or digest that they claim, and again once an archive of images has been
 * read.
 */
#include <event2/event.h>
#include <string.h>

#include "images/import_state.h"

/* How long a leader's sender may stall before those who wait go on alone. */
static const struct timeval patience = { .tv_sec = 3 };

int import_key_by_digest(struct image_import *import, const char *digest, struct error *err)
{
	return import_scoped_key(import, "digest", digest, import->digest_key, err);
}

static bool keys_match(const char *a, const char *b)
{
	return *a && strcmp(a, b) == 0;
}

static bool can_lead(const struct image_import *other, const struct image_import *import)
{
	if (other == import || other->leader || other->has_adopted || other->failed)
		return false;

	/* One that has its images planned waits only for another that has. */
	if (import->result.images && !other->result.images)
		return false;
	return platform_fit(&other->request.platform, &import->request.platform) ==
		       PLATFORM_EXACT &&
	       (keys_match(other->source_key, import->source_key) ||
		keys_match(other->digest_key, import->digest_key));
}

static int keep_waiting(struct image_import *import, struct error *err)
{
	import->leader_received = import->leader->received;
	if (event_add(import->wake, &patience) < 0)
		return error_set(err, ERROR_UNAVAILABLE, "cannot wait for another import");
	return 0;
}

static int compare_input(struct image_import *import, struct error *err)
{
	if (strcmp(import->digest, import->result.digest) == 0)
		return import_conclude(import, err);
	error_set(err, ERROR_CONFLICT, "another import sent different bytes under the same source");
	return error_remedy(err, "try again");
}

static int on_news(struct image_import *import, struct error *err)
{
	const struct image_import *leader = import->leader;

	if (leader && (*leader->digest || leader->received != import->leader_received))
		return keep_waiting(import, err);
	if (take_ptr(&import->leader))
		return import->when_alone(import, err);
	if (!import->has_adopted)
		return import_follow_or(import, import->when_alone, err);
	if (*import->digest)
		return compare_input(import, err);

	/* The end of the input wakes us again. */
	event_active(import->writable, EV_WRITE, 0);
	return 0;
}

int import_follow_or(struct image_import *import, import_step *step, struct error *err)
{
	struct image_import *other;

	LIST_FOREACH(other, &import->store->imports, link)
		if (can_lead(other, import))
			break;
	if (!other)
		return step(import, err);
	import->leader = other;
	import->when_alone = step;
	import->next = on_news;
	return keep_waiting(import, err);
}

static void adopt(struct image_import *import, const struct image_import *leader)
{
	json_decref(import->result.images);
	import->result = leader->result;
	json_incref(import->result.images);
	for (size_t i = 0; i < leader->claim_count; i++)
		import->claims[import->claim_count++] = image_store_share_claim(leader->claims[i]);
	import->has_adopted = true;
}

void import_release_followers(struct image_import *leader, bool has_result)
{
	struct image_import *import;

	LIST_FOREACH(import, &leader->store->imports, link) {
		if (import->leader != leader)
			continue;
		import->leader = NULL;
		if (has_result)
			adopt(import, leader);
		event_del(import->wake);
		import_wake(import);
	}
}
