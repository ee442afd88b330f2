#include "runtime/confine/privilege.h"

#include <fcntl.h>

#include "runtime/base/file.h"
#include "runtime/confine/id_range.h"

static struct privilege held;

const struct privilege *privilege_held(void)
{
	return &held;
}

/*
 * Before main(), since helpers ask after they have given up /proc. In doubt this is real root,
 * whose steps fail for anyone else.
 */
__attribute__((constructor)) void privilege_examine(void)
{
	char map[1024], *rest = map;
	unsigned long first[3], second[3];

	held = (struct privilege){ 0 };
	if (file_read_at(AT_FDCWD, "/proc/self/uid_map", map, sizeof(map)) < 0)
		return;

	/* Each line is: the first id inside, the first outside, and how many. */
	for (size_t i = 0; i < COUNT_OF(first); i++)
		first[i] = strtoul(rest, &rest, 10);
	for (size_t i = 0; i < COUNT_OF(second); i++)
		second[i] = strtoul(rest, &rest, 10);
	if (first[0] == 0 && first[2] == 1)
		held = (struct privilege){ .rootless = true,
					   .single_id = second[0] != 1 || second[2] < ID_RANGE_SIZE,
					   .user = first[1] };
}

bool privilege_is_claimable(unsigned long long id)
{
	return held.rootless ? id == 0 : id > 0 && id < (uid_t)-1;
}

int privilege_need_real_root(const char *what, struct error *err)
{
	if (!held.rootless)
		return 0;
	error_set(err, ERROR_UNSUPPORTED,
		  "%s need a manager that runs as root, and this is uid %u's", what, held.user);
	return error_remedy(err, "see docs/rootless.md for what to use instead");
}
