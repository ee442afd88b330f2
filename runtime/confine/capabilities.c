#include "runtime/confine/capabilities.h"

#include <cap-ng.h>
#include <stdint.h>
#include <sys/prctl.h>

#include "runtime/confine/id_range.h"
#include "runtime/confine/privilege.h"

static void start_empty(void)
{
	/* libcap-ng remembers the thread that loaded it, which after clone3 is another. */
	capng_setpid(0);
	capng_clear(CAPNG_SELECT_ALL);
}

/* libcap-ng does not say if it fails to drop one from the bounding set. */
static int check_bounding_set(uint64_t kept, struct error *err)
{
	for (int number = 0, held; (held = prctl(PR_CAPBSET_READ, number, 0, 0, 0)) >= 0;
	     number++) {
		if (!held || kept >> number & 1)
			continue;
		error_set(err, ERROR_UNSUPPORTED, "cannot drop capability %d from the bounding set",
			  number);
		return error_remedy(err, "try again, and check that the manager has CAP_SETPCAP");
	}
	return errno == EINVAL ? 0 : error_sys(err, "cannot read the bounding set");
}

static int forbid_new_privileges(uint64_t kept, struct error *err)
{
	if (check_bounding_set(kept, err) < 0)
		return -1;
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return error_sys(err, "cannot set no_new_privs");
	return 0;
}

int capabilities_keep_only(const int *keep, size_t count, struct error *err)
{
	const capng_type_t sets = CAPNG_EFFECTIVE | CAPNG_PERMITTED | CAPNG_BOUNDING_SET;
	uint64_t kept = 0;

	start_empty();
	for (size_t i = 0; i < count; i++) {
		if (capng_update(CAPNG_ADD, sets, keep[i]) < 0)
			return error_sys(err, "cannot keep capability %d", keep[i]);
		kept |= (uint64_t)1 << keep[i];
	}
	if (capng_apply(CAPNG_SELECT_BOTH) < 0)
		return error_sys(err, "cannot drop capabilities");
	return forbid_new_privileges(kept, err);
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
	return forbid_new_privileges(0, err);
}
