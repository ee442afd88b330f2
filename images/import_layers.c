/*
 * Making a tree from layers takes up to three jobs; images/unpack/held.h says why.
 *
 *   skeleton       if a stored image is the lower layers, it is copied without its files
 *   apply, stack   the parser puts the other layers on that
 *   share          the files that stored images have too become links to theirs
 */
#include <string.h>

#include "images/import_state.h"
#include "runtime/base/text.h"

static json_t *current_image(const struct image_import *import)
{
	return json_array_get(import->result.images, import->current);
}

static void stored_path(char out[UNPACK_PATH_SIZE], const char *tree)
{
	snprintf(out, UNPACK_PATH_SIZE, STORE_TREES "/%s", digest_digits(tree) ?: "none");
}

static void staged_path(char out[UNPACK_PATH_SIZE], const struct image_import *import,
			size_t number)
{
	snprintf(out, UNPACK_PATH_SIZE, STORE_WORK "/%s/" IMPORT_TREE, import->name, number);
}

/* For the tree that has, or will get, this number. */
static struct image_job_options store_job(const struct image_import *import, const char *name,
					  size_t number)
{
	struct image_job_options job = { .name = name,
					 .request = import->request,
					 .fds = { import->store->layout_fd },
					 .fd_count = 1 };

	staged_path(job.request.tree, import, number);
	snprintf(job.request.held, UNPACK_PATH_SIZE, STORE_WORK "/%s/held-%zu", import->name,
		 number);
	return job;
}

/* The claim keeps the base whole, even if it is removed meanwhile. */
static int claim_base(struct image_import *import, const char *tree, struct error *err)
{
	if (import->base_claim)
		image_store_release(import->store, import->base_claim, false);
	import->base_claim = image_store_pin(import->store, tree, err);
	return import->base_claim ? 0 : -1;
}

static int copy_base(struct image_import *import, import_step *next, struct error *err)
{
	struct image_job_options job = store_job(import, UNPACK_JOB_SKELETON, import->current);

	snprintf(job.request.tree, UNPACK_PATH_SIZE, STORE_WORK "/%s/" IMPORT_JAIL "/" UNPACK_ROOT,
		 import->name);
	stored_path(job.request.others[0], import->kin.base);
	return import_run(import, &job, next, err);
}

static bool have_common_layer(const json_t *a, const json_t *b)
{
	json_t *mine, *theirs;
	size_t i, j;

	json_array_foreach(json_object_get(a, "layers"), i, mine)
		json_array_foreach(json_object_get(b, "layers"), j, theirs)
			if (json_equal(mine, theirs))
				return true;
	return false;
}

/* Takes the parser's directory `name` as the current image's `member`, and finishes it. */
static int share(struct image_import *import, const char *name, const char *member,
		 import_step *next, struct error *err)
{
	struct image_job_options job =
		store_job(import, UNPACK_JOB_SHARE, json_array_size(import->trees));
	json_t *image = current_image(import);
	char tree[IMAGE_DIGEST_SIZE];
	size_t count = 0;

	if (import_scoped_key(import, member, json_text(image, "digest", ""), tree, err) < 0 ||
	    import_take_tree(import, name, tree, err) < 0)
		return -1;
	if (json_object_set_new(image, member, json_string(tree)) < 0)
		return error_set(err, ERROR_UNAVAILABLE, "out of memory");
	for (; count < IMAGE_MAX_RELATIVES && *import->kin.relatives[count]; count++)
		stored_path(job.request.others[count], import->kin.relatives[count]);
	for (size_t i = import->current; i-- > 0 && count < UNPACK_MAX_OTHERS;)
		if (have_common_layer(image, json_array_get(import->result.images, i)))
			staged_path(job.request.others[count++], import, i);
	return import_run(import, &job, next, err);
}

/* All of an archive's trees together stay within the import's limits. */
static int count_tree(struct image_import *import, struct error *err)
{
	struct unpack_limits *left = &import->request.limits;
	const struct unpack_report *report = &import->report;
	json_t *image = current_image(import);

	if (report->bytes > left->bytes || report->entries > left->entries) {
		error_set(err, ERROR_TOO_LARGE,
			  "the image, with all of its layers, is over the limit");
		return error_remedy(err,
				    "leave large data out of the image, and give it with --mount");
	}
	left->bytes -= report->bytes;
	left->entries -= report->entries;
	json_object_set_new(image, "bytes",
			    json_integer(json_whole(image, "bytes") + report->bytes));
	json_object_set_new(image, "entries",
			    json_integer(json_whole(image, "entries") + report->entries));
	return 0;
}

static import_step build_image;

static int on_shared(struct image_import *import, struct error *err)
{
	if (count_tree(import, err) < 0)
		return -1;
	if (json_whole(current_image(import), "entries") == 0)
		return error_set(err, ERROR_INVALID, "the image's layers leave no files");
	import->current++;
	return current_image(import) ? build_image(import, err) : import_commit(import, err);
}

static int on_applied(struct image_import *import, struct error *err)
{
	import_keep_warnings(import, current_image(import));
	return share(import, UNPACK_ROOT, "tree", on_shared, err);
}

static int apply(struct image_import *import, struct error *err)
{
	struct image_job_options job = { .name = UNPACK_JOB_APPLY,
					 .request = import->request,
					 .fds = { import->jail_fd, import->plan_fd },
					 .fd_count = 2 };

	job.request.image = import->current;
	job.request.held_layers = import->kin.base_layers;
	return import_run(import, &job, on_applied, err);
}

static int build_image(struct image_import *import, struct error *err)
{
	import->kin = (struct image_kin){ 0 };
	if (import->options.find_kin)
		import->options.find_kin(import->options.context,
					 json_object_get(current_image(import), "layers"),
					 &import->kin);
	if (import->kin.base_layers == 0)
		return apply(import, err);
	return claim_base(import, import->kin.base, err) < 0 ? -1 : copy_base(import, apply, err);
}

int import_build_images(struct image_import *import, struct error *err)
{
	import_keep_warnings(import, current_image(import));
	return build_image(import, err);
}

static int digest_of_json(const json_t *value, char out[IMAGE_DIGEST_SIZE], struct error *err)
{
	AUTO_FREE char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS);

	return text ? digest_of(text, strlen(text), out, err)
		    : error_set(err, ERROR_UNAVAILABLE, "out of memory");
}

/* A full list of layers is folded into one digest, so that stacking has no end. */
static json_t *stacked_layers(const json_t *lower, const char *top, struct error *err)
{
	char folded[IMAGE_DIGEST_SIZE];

	if (json_array_size(lower) >= UNPACK_MAX_LAYERS)
		return digest_of_json(lower, folded, err) < 0 ? NULL
							      : json_pack("[ss]", folded, top);

	AUTO_JSON json_t *layers = json_deep_copy(lower);
	return json_array_append_new(layers, json_string(top)) < 0 ? NULL : take_ptr(&layers);
}

static int describe_stacked(struct image_import *import, struct error *err)
{
	const json_t *base = import->options.base;
	AUTO_JSON json_t *image =
		json_pack("{sO sO s[] so sb}", "platform", json_object_get(base, "platform"),
			  "config", json_object_get(base, "config"), "names", "layers",
			  stacked_layers(json_object_get(base, "layers"), import->digest, err),
			  "with_scratch", import->options.with_scratch);
	char digest[IMAGE_DIGEST_SIZE];

	if (!json_built(image, err) || digest_of_json(image, digest, err) < 0)
		return -1;
	json_object_set_new(image, "digest", json_string(digest));
	import->result.images = json_pack("[O]", image);
	return json_built(import->result.images, err) ? 0 : -1;
}

/* An empty one is not kept, so that sessions need not look at it. */
static int on_scratch_shared(struct image_import *import, struct error *err)
{
	if (import->report.entries == 0) {
		json_object_del(current_image(import), "scratch");
		json_array_remove(import->trees, json_array_size(import->trees) - 1);
	}
	return on_shared(import, err);
}

static int on_stacked_root_shared(struct image_import *import, struct error *err)
{
	return count_tree(import, err) < 0
		       ? -1
		       : share(import, UNPACK_SCRATCH, "scratch", on_scratch_shared, err);
}

static int on_stacked(struct image_import *import, struct error *err)
{
	if (!*import->digest)
		return error_set(err, ERROR_INTERNAL, "session-unpack ended before the layer did");
	if (describe_stacked(import, err) < 0)
		return -1;
	import_keep_warnings(import, current_image(import));
	return share(import, UNPACK_ROOT, "tree",
		     import->options.with_scratch ? on_stacked_root_shared : on_shared, err);
}

static int stack(struct image_import *import, struct error *err)
{
	return import_parse_input(import, UNPACK_JOB_STACK, on_stacked, err);
}

int import_stack_layer(struct image_import *import, struct error *err)
{
	text_copy(import->kin.base, IMAGE_DIGEST_SIZE, json_text(import->options.base, "tree", ""));
	return claim_base(import, import->kin.base, err) < 0 ? -1 : copy_base(import, stack, err);
}
