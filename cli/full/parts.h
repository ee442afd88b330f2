/* The members of `struct libraries`. */
#pragma once

#include "cli/libraries.h"

extern const struct tls_library tls_openssl;
tree_packer tree_pack;
tree_surveyor tree_survey;
tree_unpacker tree_unpack;
json_t *environment_load(const char *path, struct error *err);
int wrap_run(struct invocation *call, struct error *err);
