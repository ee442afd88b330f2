/* One YAML document as JSON values. libyaml's own loader would let a key be given twice. */
#pragma once

#include "runtime/base/json.h"

/*
 * `text` is as yaml_events_open() wants it; `text_keys` is as in settings_file.h. A text with no
 * document gives JSON null. An error starts with "line N: ".
 */
json_t *yaml_document_parse(const char *text, const char *const *text_keys, struct error *err);
