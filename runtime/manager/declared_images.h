/* Keeping the declared images pulled: one at a time, and again after a failure or a removal. */
#pragma once

#include "runtime/manager/pull.h"

/* Starts zeroed but for `manager`. */
struct declared_images {
	struct manager *manager;
	json_t *wanted; /* by name: {request, ready, error, failures, due} */
	struct pull *pull;
	json_t *request; /* of `pull` */
};

/* Takes the images among `entries`, from declaration_read(), in place of the earlier ones. */
void declared_images_set(struct declared_images *images, const json_t *entries);

/* Starts a pull if one is due. */
void declared_images_advance(struct declared_images *images);

/* Whether each has been pulled, or has failed at least once. */
bool declared_images_are_settled(const struct declared_images *images);

size_t declared_images_count_missing(const struct declared_images *images);
json_t *declared_images_describe(const struct declared_images *images);
void declared_images_clear(struct declared_images *images);
