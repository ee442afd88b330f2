#include "runtime/confine/capabilities.h"

#include <cap-ng.h>
#include <sys/prctl.h>

#include "runtime/confine/id_range.h"
#include "runtime/confine/privilege.h"

static void start_empty(void)
{
	/* libcap-ng remembers the thread that loaded it, which after clone3 is another. */
	capng_setpid(0);
	capng_clear(CAPNG_SELECT_ALL);
}

static int forbid_new_privileges(struct error *err)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return error_sys(err, "cannot set no_new_privs");
	return 0;
}

int capabilities_keep_only(const int *keep, size_t count, struct error *err)
{
	const capng_type_t sets = CAPNG_EFFECTIVE | CAPNG_PERMITTED | CAPNG_BOUNDING_SET;

	start_empty();
	for (size_t i = 0; i < count; i++)
		if (capng_update(CAPNG_ADD, sets, keep[i]) < 0)
			return error_sys(err, "cannot keep capability %d", keep[i]);
	if (capng_apply(CAPNG_SELECT_BOTH) < 0)
		return error_sys(err, "cannot drop capabilities");
	return forbid_new_privileges(err);
}

int capabilities_become_user(uid_t id, struct error *err)
{
	if (privilege_held()->single_id)
		return capabilities_keep_only(NULL, 0, err);
	if (privilege_held()->rootless)
		id = ID_RANGE_SIZE;
	start_empty();
	if (capng_change_id(id, id, CAPNG_DROP_SUPP_GRP | CAPNG_CLEAR_BOUNDING) < 0)
		return error_sys(err, "cannot become user %u", id);
	return forbid_new_privileges(err);
}
