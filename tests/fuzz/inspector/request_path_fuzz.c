/* A path's normal form is stable, and a server that decodes it finds no way up. */
#include "runtime/policy/request_path.h"

#include "tests/fuzz/target.h"

/* As the most eager server would: escapes twice over, and a backslash for a slash. */
static void decode(char *path)
{
	for (int round = 0; round < 2; round++) {
		char *out = path;

		for (const char *at = path; *at; at++) {
			int escaped = request_path_escape_at(at, strnlen(at, 3));
			int byte = escaped < 0 ? *at : escaped;

			REQUIRE(byte != '\0');
			*out++ = (char)(byte == '\\' ? '/' : byte);
			at += escaped < 0 ? 0 : 2;
		}
		*out = '\0';
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char path[REQUEST_PATH_SIZE], again[REQUEST_PATH_SIZE];
	struct error err;

	if (request_path_normalize(path, (const char *)data, size, &err) < 0) {
		require_refusal(&err);
		return 0;
	}
	require_printable(path);
	REQUIRE(request_path_normalize(again, path, strlen(path), &err) == 0);
	REQUIRE(strcmp(again, path) == 0);
	REQUIRE(request_path_matches("/a/*", path) == text_starts_with(path, "/a/"));

	bool is_one_segment = request_path_matches("/*z", path);
	decode(path);
	REQUIRE(!is_one_segment || !strchr(path + 1, '/'));
	REQUIRE(!strstr(path, "//") && !strpbrk(path, ";?#"));
	for (char *rest = path, *segment; (segment = strsep(&rest, "/"));)
		REQUIRE(strcmp(segment, ".") != 0 && strcmp(segment, "..") != 0);
	return 0;
}
