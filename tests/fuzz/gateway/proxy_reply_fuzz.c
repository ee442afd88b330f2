/* However a reply is split, its head ends at the same byte, and none of the server's is taken. */
#include "netns/gateway/proxy.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *reply = (const char *)data;
	size_t head, again;
	int status = proxy_reply_status(reply, size, &head);

	REQUIRE(head <= size && status >= -1 && status <= 999);
	REQUIRE(status != 0 || head == size);
	if (status <= 0)
		return 0;
	REQUIRE(memmem(reply, size, "\r\n\r\n", 4) == reply + head - 4);
	REQUIRE(proxy_reply_status(reply, head, &again) == status && again == head);
	REQUIRE(proxy_reply_status(reply, head / 2, &again) <= 0);
	return 0;
}
