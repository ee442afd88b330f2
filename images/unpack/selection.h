/* Choosing among an archive's images by their platform, and describing those that are chosen. */
#pragma once

#include "images/platform.h"
#include "images/unpack/blob.h"
#include "images/unpack/warnings.h"

struct selection {
	struct layout *layout;
	struct platform wanted;
	struct warnings *warnings;
	json_t *images;        /* see images/plan.h */
	enum platform_fit fit; /* the best of theirs */
	char others[256];      /* the platforms that were passed over, as a list for people */
};

/* The best image so far for one entry of the archive's list. Starts zeroed. */
struct candidate {
	json_t *image;
	enum platform_fit fit;
};

/*
 * Makes the image of these blobs the candidate, if it fits better. `platform` is what an index
 * says of it, or NULL.
 */
MUST_CHECK int selection_consider(struct selection *selection, const json_t *config, json_t *blobs,
				  const json_t *platform, struct candidate *best,
				  struct error *err);

/* Chooses the candidate, if there is one, under `tags`. */
MUST_CHECK int selection_add(struct selection *selection, const struct candidate *best,
			     const json_t *tags, struct error *err);

/* Fails if nothing was chosen, and says what the archive has instead. */
MUST_CHECK int selection_check(const struct selection *selection, struct error *err);

void candidate_release(struct candidate *candidate);
