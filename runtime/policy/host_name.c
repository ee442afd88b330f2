/* Apart from host_pattern.c, so that a program that only normalizes does not load libidn2. */
#include "runtime/policy/host_pattern.h"

#include <string.h>

#include "runtime/base/text.h"

#define LONGEST_LABEL 63
#define DIGITS "0123456789"

bool host_name_normalize(char out[HOST_NAME_SIZE], const char *name, size_t length)
{
	size_t label = 0;

	if (length > 0 && name[length - 1] == '.')
		length--;
	out[0] = '\0';
	if (length >= HOST_NAME_SIZE)
		return false;

	for (size_t i = 0; i < length; i++) {
		char c = name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i];
		bool plain =
			(c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '_';

		if (plain ? label == LONGEST_LABEL : c != '.' || label == 0) {
			label = 0;
			break;
		}
		label = plain ? label + 1 : 0;
		out[i] = c;
	}
	out[label > 0 ? length : 0] = '\0';
	return label > 0;
}

bool host_name_is_numeric(const char *name)
{
	const char *dot = strrchr(name, '.');
	const char *label = dot ? dot + 1 : name;

	if (text_starts_with(label, "0x"))
		return !label[2 + strspn(label + 2, DIGITS "abcdef")];
	return *label && !label[strspn(label, DIGITS)];
}
