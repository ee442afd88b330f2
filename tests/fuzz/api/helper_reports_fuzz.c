/*
 * What the manager hears from a session-unpack or a session-pull that has been taken over. The
 * input is both the plan of an archive, and steps that are each a type and the start of a payload.
 */
#include <sys/param.h>

#include "images/digest.h"
#include "images/plan.h"
#include "images/pull/protocol.h"
#include "runtime/manager/pull_state.h"
#include "tests/fuzz/api/stage.h"
#include "tests/fuzz/steps.h"
#include "tests/unit/init/memory_file.h"

static void read_plan(const uint8_t *data, size_t size)
{
	AUTO_MEMORY_FILE struct memory_file file = memory_file_of(data, size);
	struct error err;
	AUTO_JSON json_t *images = plan_read(file.fd, &err);
	json_t *image, *layer;
	size_t i, j;

	/* Digests become the names of folders, and the manager adds "scratch" itself. */
	json_array_foreach(images, i, image) {
		REQUIRE(digest_digits(json_text(image, "digest", "")));
		REQUIRE(!json_object_get(image, "scratch"));
		json_array_foreach(json_object_get(image, "layers"), j, layer)
			REQUIRE(digest_digits(json_string_value(layer)));
	}
}

static void on_news(void *context, json_t *line)
{
	require_printable(json_text(line, "reason", ""));
	REQUIRE((uint64_t)json_whole(line, "bytes") <= PULL_MAX_BYTES);
	REQUIRE((uint64_t)json_whole(line, "layers") <= PULL_MAX_LAYERS);
}

/* Zeroes fill the payload to the one length that its type can have. */
static int report(struct pull *pull, int fd, const struct step *step, struct error *err)
{
	static const size_t lengths[] = { [PULL_PLAN] = sizeof(struct pull_plan),
					  [PULL_PROGRESS] = sizeof(struct pull_progress),
					  [PULL_RETRY] = sizeof(struct pull_retry),
					  [PULL_FAILED] = sizeof(struct error) };
	uint8_t type = *step->data;
	size_t length = type < COUNT_OF(lengths) ? lengths[type] : 0;
	AUTO_FREE char *payload = calloc(1, length + 1);
	struct message message = {
		.version = PULL_PROTOCOL_VERSION, .type = type, .payload = payload, .length = length
	};

	REQUIRE(payload);
	memcpy(payload, step->data + 1, MIN(length, (size_t)(step->end - step->data - 1)));
	REQUIRE(message_send(fd, &message, MSG_DONTWAIT) == 0);
	return pull_listen(pull, err);
}

static void hear_pull(const char *data, size_t size)
{
	static struct pull pull;
	struct step step = { .next = data };
	struct error err;
	int pair[2];

	REQUIRE(message_pair(pair) == 0);
	memset(&pull, 0, sizeof(pull));
	pull.caller = (struct caller){ .tenant = STAGE_TENANT, .authority = AUTHORITY_TENANT };
	pull.tenant = tenant_find(&stage.manager, STAGE_TENANT, &err);
	pull.hooks.on_news = on_news;
	pull.process.control_fd = pair[0];
	while (step_next(&step, data + size) && step.data < step.end) {
		if (report(&pull, pair[1], &step, &err) == 0)
			continue;
		require_printable(err.message);
		require_printable(err.remedy);
		break;
	}
	REQUIRE(*pull.digest ? digest_digits(pull.digest) != NULL : !pull.is_verified);
	close(pair[0]);
	close(pair[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_plan(data, size);
	stage_begin();
	hear_pull((const char *)data, size);
	stage_end();
	return 0;
}
