/*
 * The file has a line for each entry: the mark of its side, then its canonical spelling.
 * A mark alone puts a bound in force, or turns asking on. The mocks are one line of JSON.
 */
#include "netns/policy_transfer.h"

#include <string.h>
#include <sys/mman.h>

#include "runtime/base/file.h"
#include "runtime/base/json.h"
#include "runtime/policy/mock.h"

static const char marks[LIST_SIDE_COUNT] = {
	[LIST_ALLOW] = '+', [LIST_DENY] = '-',    [LIST_CEILING] = '^',
	[LIST_LOCK] = '=',  [LIST_REVOKED] = '~', [LIST_INSPECTED] = '%',
};

#define ASKING_MARK "?"

static int print_side(FILE *out, const struct allowlist *policy, enum list_side side)
{
	AUTO_JSON json_t *texts = allowlist_describe(policy, side);
	json_t *text;
	size_t i;

	if (allowlist_has_bound(policy, side))
		fprintf(out, "%c\n", marks[side]);
	json_array_foreach(texts, i, text) {
		fputc_unlocked(marks[side], out);
		fputs_unlocked(json_string_value(text), out);
		fputc_unlocked('\n', out);
	}
	return texts ? 0 : -1;
}

int policy_transfer_write(const struct allowlist *policy)
{
	AUTO_FREE char *text = NULL;
	size_t length = 0;
	AUTO_FILE FILE *out = open_memstream(&text, &length);
	AUTO_CLOSE int fd = memfd_create("policy", MFD_CLOEXEC);

	if (!out || fd < 0)
		return -1;
	for (int side = 0; side < LIST_SIDE_COUNT; side++)
		if (print_side(out, policy, side) < 0)
			return -1;
	if (allowlist_asking(policy).on)
		fputs(ASKING_MARK "\n", out);
	if (allowlist_mocks(policy) && json_dumpf(allowlist_mocks(policy), out, JSON_COMPACT) < 0)
		return -1;
	if (fflush(out) != 0 || ferror(out) || file_write_all(fd, text, length) < 0 ||
	    lseek(fd, 0, SEEK_SET) < 0)
		return -1;
	return take_fd(&fd);
}

/* Takes `line`, and those with the same mark that follow it in `*rest`. */
static int read_side(struct allowlist *policy, enum list_side side, const char *line, char **rest,
		     struct error *err)
{
	AUTO_JSON json_t *texts = json_array();
	json_t *text;
	size_t i;

	for (; line; line = *rest && **rest == marks[side] ? strsep(rest, "\n") : NULL)
		if (json_array_append_new(texts, json_string_nocheck(line + 1)) < 0)
			return error_sys(err, "cannot read a session's allow list");
	if (allowlist_recall(policy, side, texts))
		return 0;
	json_array_foreach(texts, i, text)
		if (allowlist_add(policy, side, json_string_value(text), err) < 0)
			return -1;
	allowlist_remember(policy, side);
	return 0;
}

static int read_line(struct allowlist *policy, const char *line, char **rest, struct error *err)
{
	const char *mark = memchr(marks, *line, sizeof(marks));

	if (strcmp(line, ASKING_MARK) == 0) {
		allowlist_set_asking(policy, (struct asking){ .on = true });
		return 0;
	}
	if (*line == '{') {
		AUTO_JSON json_t *mocks = json_parse_object(line, strlen(line), err);

		return mocks ? mock_add_all(policy, mocks, err) : -1;
	}
	if (!mark)
		return error_set(err, ERROR_INTERNAL,
				 "an entry of the allow list has no known side");
	if (!line[1])
		return allowlist_set_bound(policy, mark - marks, NULL, NULL, err);
	return read_side(policy, mark - marks, line, rest, err);
}

struct allowlist *policy_transfer_read(int fd, struct error *err)
{
	size_t length;
	AUTO_FREE char *text = file_slurp(fd,
					  (size_t)2 * LIST_SIDE_COUNT * ALLOWLIST_MAX_ENTRIES *
						  (HOST_PATTERN_TEXT_SIZE + 1),
					  &length);
	struct allowlist *policy = text ? allowlist_new() : NULL;
	char *rest = text;

	if (!policy) {
		error_sys(err, "cannot read a session's allow list");
		return NULL;
	}
	for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
		if (read_line(policy, line, &rest, err) < 0) {
			allowlist_free(policy);
			return NULL;
		}
	}
	return policy;
}
