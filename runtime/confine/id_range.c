#include "runtime/confine/id_range.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/eventfd.h>

#include "runtime/confine/privilege.h"

#define LOCK_FILE "/run/sessiond.ids"

static int open_lock_file(struct error *err)
{
	int fd = open(LOCK_FILE, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0) {
		error_sys(err, "cannot open %s, where managers claim user ids", LOCK_FILE);
		return error_remedy(err, "run the manager as root, with /run writable");
	}
	return fd;
}

static struct flock byte_of(uid_t first, short type)
{
	return (struct flock){ .l_type = type, .l_start = first / ID_RANGE_SIZE, .l_len = 1 };
}

/*
 * A write lock would need a writable descriptor, and a session's init holds this one. So take a
 * read lock and then look for another: of two racing claimants, at least one sees its rival.
 */
static bool try_claim(int fd, uid_t first)
{
	struct flock share = byte_of(first, F_RDLCK);
	struct flock rival = byte_of(first, F_WRLCK);
	struct flock release = byte_of(first, F_UNLCK);

	if (fcntl(fd, F_OFD_SETLK, &share) == 0 && fcntl(fd, F_OFD_GETLK, &rival) == 0 &&
	    rival.l_type == F_UNLCK)
		return true;
	fcntl(fd, F_OFD_SETLK, &release);
	return false;
}

/* A rootless manager has one range, which all share. Its claims are descriptors of nothing. */
static int claim_nothing(struct error *err)
{
	int fd = eventfd(0, EFD_CLOEXEC);

	return fd < 0 ? error_sys(err, "cannot claim user ids") : fd;
}

int id_range_claim(struct id_pool *pool, uid_t *first, struct error *err)
{
	if (privilege_held()->rootless) {
		*first = 0;
		return claim_nothing(err);
	}

	AUTO_CLOSE int fd = open_lock_file(err);
	if (fd < 0)
		return -1;

	for (unsigned tried = 0; tried < pool->ranges; tried++) {
		*first = pool->first + pool->next++ % pool->ranges * ID_RANGE_SIZE;
		if (try_claim(fd, *first))
			return take_fd(&fd);
	}
	error_set(err, ERROR_UNAVAILABLE, "all %u ranges of user ids are in use", pool->ranges);
	return error_remedy(err, "destroy some sessions");
}

int id_range_open_keeper(struct error *err)
{
	return privilege_held()->rootless ? claim_nothing(err) : open_lock_file(err);
}

int id_range_keep(int keeper_fd, uid_t first, struct error *err)
{
	struct flock share = byte_of(first, F_RDLCK);

	if (!privilege_held()->rootless && fcntl(keeper_fd, F_OFD_SETLK, &share) < 0)
		return error_sys(err, "cannot claim the user ids from %u", first);
	return 0;
}

void id_range_let_go(int keeper_fd, uid_t first)
{
	struct flock release = byte_of(first, F_UNLCK);

	if (!privilege_held()->rootless)
		fcntl(keeper_fd, F_OFD_SETLK, &release);
}
