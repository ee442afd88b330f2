/*
 * A volume on disk: a folder that holds an ext4 image. All but the check may wait for the disk, so
 * they are for a process other than the manager. Any number may work on one folder at once.
 */
#pragma once

#include <stdint.h>

#include "runtime/base/error.h"

MUST_CHECK int volume_image_check_host(struct error *err);

/* Makes the image, unless the folder has one. It appears whole or not at all. */
MUST_CHECK int volume_image_make(const char *folder, uint64_t size, struct error *err);

/* Returns a detached mount, making the image first if need be. */
MUST_CHECK int volume_image_mount(const char *folder, uint64_t size, struct error *err);

/* Removes the folder. */
MUST_CHECK int volume_image_erase(const char *folder, struct error *err);
