/* Whatever a client sends, all that goes back is JSON-RPC, and no ticket is lost. */
#include "cli/mcp/protocol.h"
#include "cli/mcp/result.h"
#include "tests/fuzz/target.h"

static void check_answer(const json_t *answer)
{
	REQUIRE(strcmp(json_text(answer, "jsonrpc", ""), "2.0") == 0);
	REQUIRE(!json_object_get(answer, "result") != !json_object_get(answer, "error"));
	REQUIRE(json_object_get(answer, "id") || json_object_get(answer, "error"));
}

static void on_send(void *context, const json_t *message)
{
	if (!json_is_array(message))
		check_answer(message);
	for (size_t i = 0; i < json_array_size(message); i++)
		check_answer(json_array_get(message, i));
}

/* The arguments stand in for the manager's answer, so that any shape of that is tried too. */
static void on_call(void *context, const struct protocol_ticket *ticket,
		    const struct catalog_tool *tool, json_t *arguments)
{
	struct protocol_ticket held = *ticket;

	protocol_answer(context, &held, result_make(tool, arguments, NULL));
}

static void on_cancel(void *context, const json_t *id)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct protocol_hooks hooks = { on_send, on_call, on_cancel };
	struct protocol protocol = { .hooks = &hooks, .context = &protocol, .tools = ~0U };

	protocol_feed(&protocol, (const char *)data, size / 2);
	protocol_feed(&protocol, (const char *)data + size / 2, size - size / 2);
	protocol_release(&protocol);
	return 0;
}
