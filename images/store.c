/*
 * images/v1/trees/DIGITS are the finished trees, and images/v1/work holds all else. A tree comes
 * and goes by one rename between the two, which is all that the manager itself does to it.
 */
#include "images/store.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "images/digest.h"
#include "images/store_private.h"
#include "runtime/base/file.h"
#include "runtime/base/layout.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"

#define LAYOUT "v1"

struct image_claim {
	LIST_ENTRY(image_claim) link;
	char digest[IMAGE_DIGEST_SIZE];
	unsigned holders;
	bool confirmed;
};

/* Trees hold tenants' setuid programs, so the mode is set again at every start. */
static int open_private(int dir_fd, const char *name, struct error *err)
{
	if (mkdirat(dir_fd, name, 0700) < 0 && errno != EEXIST)
		return error_sys(err, "cannot make the image store's directory %s", name);

	AUTO_CLOSE int fd = openat(dir_fd, name, OPEN_DIRECTORY);
	if (fd < 0 || fchown(fd, geteuid(), getegid()) < 0 || fchmod(fd, 0700) < 0)
		return error_sys(err, "cannot use the image store's directory %s", name);

	/* One inherited from the state directory would be handed down to every image's files. */
	fremovexattr(fd, "system.posix_acl_default");
	return take_fd(&fd);
}

static int open_layout(int root_fd, struct error *err)
{
	AUTO_CLOSE int fd = open_private(root_fd, "images", err);

	if (fd < 0 || layout_check(fd, ".", LAYOUT, "image store", err) < 0)
		return -1;
	return open_private(fd, LAYOUT, err);
}

struct image_store *image_store_open(struct event_base *base, int root_fd, uid_t unpack_id,
				     struct error *err)
{
	AUTO_CLOSE int layout_fd = open_layout(root_fd, err);
	AUTO_CLOSE int trees_fd = layout_fd < 0 ? -1 : open_private(layout_fd, STORE_TREES, err);
	AUTO_CLOSE int work_fd = trees_fd < 0 ? -1 : open_private(layout_fd, STORE_WORK, err);
	if (work_fd < 0)
		return NULL;

	struct image_store *store = calloc(1, sizeof(*store));
	if (!store) {
		error_sys(err, "cannot open the image store");
		return NULL;
	}
	store->layout_fd = take_fd(&layout_fd);
	store->unpack_id = unpack_id;
	workspace_open(&store->workspace, base, take_fd(&work_fd), take_fd(&trees_fd));
	return store;
}

void image_store_close(struct image_store *store)
{
	if (!store)
		return;
	workspace_close(&store->workspace);
	close_fd(&store->layout_fd);
	free(store);
}

static struct image_claim *find_claim(const struct image_store *store, const char *digest)
{
	struct image_claim *claim;

	LIST_FOREACH(claim, &store->claims, link)
		if (strcmp(claim->digest, digest) == 0)
			break;
	return claim;
}

int image_store_open_tree(struct image_store *store, const char *digest, struct error *err)
{
	const struct image_claim *claim = find_claim(store, digest);
	const char *digits = digest_digits(digest);

	if (digits && (!claim || claim->confirmed)) {
		int fd = openat(store->workspace.trees_fd, digits, OPEN_DIRECTORY);

		if (fd >= 0)
			return fd;
		if (errno != ENOENT)
			return error_sys(err, "cannot open image %s", digest);
	}
	error_set(err, ERROR_IMAGE_NOT_FOUND, "the store has no files for image %s", digest);
	return error_remedy(err, "import it again");
}

int image_store_remove(struct image_store *store, const char *digest, struct error *err)
{
	struct workspace *workspace = &store->workspace;
	struct image_claim *claim = find_claim(store, digest);
	const char *digits = digest_digits(digest);
	char name[WORKSPACE_NAME_SIZE];

	if (!digits)
		return error_set(err, ERROR_INVALID, "\"%s\" is not a digest", digest);
	if (claim) {
		claim->confirmed = false;
		return 0;
	}
	workspace_new_name(name);
	if (renameat(workspace->trees_fd, digits, workspace->work_fd, name) < 0)
		return errno == ENOENT ? 0 : error_sys(err, "cannot remove image %s", digest);
	workspace_discard(workspace, name);
	return 0;
}

void image_store_sweep(struct image_store *store, bool (*keep)(void *context, const char *digest),
		       void *context)
{
	AUTO_DIR DIR *dir = file_list_at(store->workspace.trees_fd, ".");

	if (!dir) {
		log_line("cannot list the image store: %s", strerror(errno));
		return;
	}
	for (struct dirent *entry; (entry = file_next_entry(dir));) {
		char digest[sizeof(DIGEST_PREFIX) + NAME_MAX];
		struct error err;

		snprintf(digest, sizeof(digest), DIGEST_PREFIX "%s", entry->d_name);
		if (digest_digits(digest) && !keep(context, digest) &&
		    image_store_remove(store, digest, &err) < 0)
			log_error(&err);
	}
}

bool image_store_holds(const struct image_store *store, const char *digest)
{
	struct stat info;

	return fstatat(store->workspace.trees_fd, digest_digits(digest), &info,
		       AT_SYMLINK_NOFOLLOW) == 0;
}

struct image_claim *image_store_share_claim(struct image_claim *claim)
{
	claim->holders++;
	return claim;
}

struct image_claim *image_store_claim(struct image_store *store, const char *digest, int staging_fd,
				      const char *name, struct error *err)
{
	struct image_claim *shared = find_claim(store, digest);

	if (shared)
		return image_store_share_claim(shared);

	AUTO_FREE struct image_claim *claim = malloc(sizeof(*claim));
	if (!claim) {
		error_sys(err, "cannot put the image in the store");
		return NULL;
	}
	*claim =
		(struct image_claim){ .holders = 1, .confirmed = image_store_holds(store, digest) };
	if (!claim->confirmed &&
	    renameat(staging_fd, name, store->workspace.trees_fd, digest_digits(digest)) < 0) {
		error_sys(err, "cannot put the image in the store");
		return NULL;
	}
	text_copy(claim->digest, sizeof(claim->digest), digest);
	LIST_INSERT_HEAD(&store->claims, claim, link);
	return take_ptr(&claim);
}

struct image_claim *image_store_pin(struct image_store *store, const char *digest,
				    struct error *err)
{
	AUTO_CLOSE int fd = image_store_open_tree(store, digest, err);

	return fd < 0 ? NULL : image_store_claim(store, digest, -1, "", err);
}

void image_store_release(struct image_store *store, struct image_claim *claim, bool confirm)
{
	struct error err;

	claim->confirmed |= confirm;
	if (--claim->holders > 0)
		return;
	LIST_REMOVE(claim, link);
	if (!claim->confirmed && image_store_remove(store, claim->digest, &err) < 0)
		log_error(&err);
	free(claim);
}
