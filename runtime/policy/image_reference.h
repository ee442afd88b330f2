/* The name of an image in a registry, as docker writes it: [HOST[:PORT]/]PATH[:TAG][@DIGEST]. */
#pragma once

#include "runtime/policy/host_pattern.h"

#define DOCKER_HUB "docker.io"

#define REFERENCE_REGISTRY_SIZE (HOST_NAME_SIZE + sizeof(":65535"))
#define REFERENCE_TEXT_SIZE 768

/* Every member is safe in a URL as it is. */
struct image_reference {
	char registry[REFERENCE_REGISTRY_SIZE]; /* HOST[:PORT], in lower case */
	char repository[256];                   /* with Docker Hub's "library/" */
	char tag[129];                          /* "latest" if neither it nor a digest was given */
	char digest[sizeof("sha256:") + 64];    /* or "". It wins over the tag. */
};

/* Spaces around it, and a leading "docker://", are ignored. */
MUST_CHECK int image_reference_parse(const char *text, struct image_reference *out,
				     struct error *err);

/* In full: "docker.io/library/debian:latest". Returns `out`. */
char *image_reference_format(char out[REFERENCE_TEXT_SIZE],
			     const struct image_reference *reference);

/* Reads HOST[:PORT] into the one spelling that `registry` has. */
MUST_CHECK bool image_reference_read_registry(char out[REFERENCE_REGISTRY_SIZE], const char *text,
					      size_t length);

/* Narrows `*text` to what image_reference_parse() reads, and returns its length. */
size_t image_reference_trim(const char **text);
