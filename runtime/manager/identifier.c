#include "runtime/manager/identifier.h"

#include <string.h>
#include <sys/random.h>

#include "runtime/base/text.h"

int identifier_make(char out[IDENTIFIER_SIZE], struct error *err)
{
	unsigned char bytes[IDENTIFIER_LENGTH / 2];

	if (getrandom(bytes, sizeof(bytes), 0) != sizeof(bytes))
		return error_sys(err, "cannot get random bytes for an id");
	text_hex(out, bytes, sizeof(bytes));
	return 0;
}

bool identifier_is_valid(const char *text)
{
	return strspn(text, "0123456789abcdef") == IDENTIFIER_LENGTH && !text[IDENTIFIER_LENGTH];
}

bool identifier_is_node_name(const char *text)
{
	size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-");

	return length > 0 && length <= NODE_NAME_MAX_LENGTH && !text[length] && text[0] != '-' &&
	       text[length - 1] != '-';
}

const char *identifier_node(const char *text)
{
	if (strspn(text, "0123456789abcdef") != IDENTIFIER_LENGTH || text[IDENTIFIER_LENGTH] != '-')
		return NULL;
	text += IDENTIFIER_LENGTH + 1;
	return identifier_is_node_name(text) ? text : NULL;
}
