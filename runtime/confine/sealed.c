#include "runtime/confine/sealed.h"

#include <sched.h>

#include "runtime/confine/capabilities.h"
#include "runtime/confine/helper.h"
#include "runtime/confine/small_root.h"

int sealed_enter(uid_t id, const struct syscall_policy *policy, struct error *err)
{
	if (unshare(CLONE_NEWNET | CLONE_NEWIPC) < 0)
		return error_sys(err, "cannot leave the host's network");
	if (small_root_enter(NULL, 0, err) < 0 || capabilities_become_user(id, err) < 0)
		return -1;
	if (helper_tie_to_manager(err) < 0 ||
	    helper_give_up_resources((struct helper_limits){ 0 }, err) < 0)
		return -1;
	return syscall_filter_enter(policy, 1, err);
}
