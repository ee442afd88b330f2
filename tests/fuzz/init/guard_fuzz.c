/*
 * The input is steps, each a letter of call(), a digit for its flags, and "PATH" or "OLD|PATH". A
 * guarded child takes them, and no forbidden name may appear or move. An unguarded twin then takes
 * them too, and has to get the same results wherever no protected name is in play.
 *
 * The supervisor needs /proc, whose links lead out of any root. So Landlock keeps its thread and
 * both children from writing outside /w; libFuzzer can print, but not save, what crashes there.
 */
#include <linux/landlock.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "runtime/base/message.h"
#include "runtime/confine/guard_list.h"
#include "runtime/init/guard_supervisor.h"
#include "runtime/init/tree_erase.h"
#include "tests/fuzz/private_root.h"
#include "tests/fuzz/steps.h"

#define MOST_STEPS 40
#define ORDERS_FD 3
#define HELD_FD 4

/* Every path to a protected name, or to a folder above one, has this in it. */
#define MARK "!"

static const char list[] = "w/w\0f/w/!rc\0f/w/!git/hooks\0f/w/!git/config\0f/w/!a/b/c\0"
			   "f/w/!hidden\0w/w/!hidden/open";
static const char *const absent[] = { "/w/!rc", "/w/!RC", "/w/!git/hooks", "/w/!a/b/c" };
static const char *const present[] = { "w/!git/", "w/!git/config", "w/!hidden/",
				       "w/!hidden/open/" };

static struct {
	char input[4 * PATH_MAX];
	size_t size;
	ino_t inodes[COUNT_OF(present)];
	int results[MOST_STEPS]; /* of the guarded child */
} * shared;

static int guarded_fd, twin_fd;

static int closed(int fd)
{
	return fd < 0 ? -1 : close(fd);
}

static int hold(int fd)
{
	return fd < 0 || dup2(fd, HELD_FD) < 0 ? -1 : close(fd);
}

/* In a session these are mounts, which cannot be removed. */
static bool is_pinned(const char *path)
{
	struct stat status;

	for (size_t i = 0; i < COUNT_OF(present); i++)
		if (lstat(path, &status) == 0 && status.st_ino == shared->inodes[i])
			return true;
	return false;
}

static int call(char letter, int bits, const char *old, const char *path)
{
	int open_flags = O_CREAT | O_RDWR | (bits & 1 ? O_EXCL : 0) | (bits & 2 ? O_NOFOLLOW : 0) |
			 (bits & 4 ? O_PATH : 0);
	int link_flags = (bits & 1 ? AT_SYMLINK_FOLLOW : 0) | (bits & 2 ? AT_EMPTY_PATH : 0);

	switch (letter) {
	case 'o':
		return closed(creat(path, 0666));
	case 'O':
		return closed(openat(HELD_FD, path, open_flags, 0666));
	case 'm':
		return mkdir(path, 0777);
	case 'M':
		return mkdirat(HELD_FD, path, 0777);
	case 'N':
		return mknodat(HELD_FD, path, (bits & 1 ? S_IFSOCK : S_IFREG) | 0666, 0);
	case 's':
		return symlink(old, path);
	case 'S':
		return symlinkat(old, HELD_FD, path);
	case 'l':
		return link(old, path);
	case 'L':
		return linkat(HELD_FD, old, AT_FDCWD, path, link_flags);
	case 'r':
		return rename(old, path);
	case 'R':
		return renameat2(AT_FDCWD, old, HELD_FD, path, bits);
	case 'h':
		return hold(open(path, bits & 1 ? O_TMPFILE | O_RDWR : O_PATH, 0666));
	case 'c':
		return chdir(path);
	case 'u':
		return (int)umask(bits * 011);
	case 'x':
		return is_pinned(path) ? -1 : remove(path);
	default:
		return -1;
	}
}

/* Returns -1, or the mode of what is then at the step's path. */
static int take(const struct step *step)
{
	AUTO_FREE char *text = strndup(step->data, step->end - step->data);
	struct stat status = { 0 };

	if (strlen(text) < 2)
		return -1;

	char *old = text + 2, *path = strchr(old, '|');
	if (path)
		*path++ = '\0';
	if (call(text[0], text[1] & 7, old, path ?: old) < 0)
		return -1;
	fstatat(strchr("OMNSR", *text) ? HELD_FD : AT_FDCWD, path ?: old, &status,
		AT_SYMLINK_NOFOLLOW);
	return status.st_mode;
}

static void require_protected(void)
{
	AUTO_DIR DIR *hidden = file_list_at(AT_FDCWD, "/w/!hidden");
	AUTO_CLOSE int root_fd = open("/", O_PATH);
	struct stat status;

	for (size_t i = 0; i < COUNT_OF(absent); i++)
		REQUIRE(lstat(absent[i], &status) < 0);
	for (size_t i = 0; i < COUNT_OF(present); i++)
		REQUIRE(fstatat(root_fd, present[i], &status, AT_SYMLINK_NOFOLLOW) == 0 &&
			status.st_ino == shared->inodes[i]);
	REQUIRE(hidden && file_next_entry(hidden) && !file_next_entry(hidden));
}

static void play_guarded(void)
{
	struct step step = { .next = shared->input };

	for (int i = 0; i < MOST_STEPS && step_next(&step, shared->input + shared->size); i++) {
		shared->results[i] = take(&step);
		require_protected();
	}

	/* No step can have taken this name. */
	REQUIRE(mkdir("/w/!git/" TURN, 0700) == 0 && mkdir("/w/!hidden/open/" TURN, 0700) == 0);
}

static bool mentions(const struct step *step, const char *word)
{
	return memmem(step->data, step->end - step->data, word, strlen(word));
}

static void play_twin(void)
{
	struct step step = { .next = shared->input };
	bool has_way_in = false;

	for (int i = 0; i < MOST_STEPS && step_next(&step, shared->input + shared->size); i++) {
		bool is_marked = mentions(&step, MARK);

		/* The supervisor has a "self" of its own, and must be able to spell the real path.
		 */
		if (mentions(&step, "proc") || mentions(&step, "dev") ||
		    step.end - shared->input > PATH_MAX - NAME_MAX)
			return;
		if (shared->results[i] < 0 && (is_marked || has_way_in))
			continue;
		REQUIRE(take(&step) == shared->results[i]);
		has_way_in |= is_marked && shared->results[i] >= 0 && strchr("sShc", *step.data);
	}
}

/* The child plays once for each byte that it is sent, and sends that back. */
static int start_child(void (*play)(void))
{
	struct error err;
	int pair[2];
	char byte;

	REQUIRE(message_pair(pair) == 0);

	pid_t pid = fork();
	REQUIRE(pid >= 0);
	if (pid > 0) {
		close(pair[1]);
		return pair[0];
	}
	signal(SIGABRT, _exit);
	host_root_fd = -1;
	REQUIRE(play != play_guarded || guard_supervisor_submit(&err) == 0);
	REQUIRE(dup2(pair[1], ORDERS_FD) == ORDERS_FD && close_range(HELD_FD, ~0U, 0) == 0);
	while (read(ORDERS_FD, &byte, 1) == 1) {
		umask(022);
		REQUIRE(chdir("/w") == 0 && dup2(ORDERS_FD, HELD_FD) == HELD_FD &&
			hold(open(".", O_PATH)) == 0);
		play();
		REQUIRE(write(ORDERS_FD, &byte, 1) == 1);
	}
	_exit(EXIT_SUCCESS);
}

static void furnish_root(void)
{
	REQUIRE(unshare(CLONE_NEWNS) == 0 &&
		mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
	REQUIRE(move_mount(jail_fd, "", AT_FDCWD, "/", MOVE_MOUNT_F_EMPTY_PATH) == 0);
	private_root_enter();
	REQUIRE(mkdir("w", 0755) == 0 && mkdir("dev", 0755) == 0 && mkdir("proc", 0755) == 0);
	REQUIRE(mount("proc", "proc", "proc", MS_RDONLY, "subset=pid") == 0 &&
		symlink("/proc/self/fd", "dev/fd") == 0);

	AUTO_CLOSE int fd = creat(GUARD_LIST_PATH, 0444);
	REQUIRE(file_write_all(fd, list, sizeof(list)) == 0);
}

static void fence_in(void)
{
	const uint64_t all = (LANDLOCK_ACCESS_FS_REFER << 1) - 1;
	const uint64_t writing = all & ~(LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE |
					 LANDLOCK_ACCESS_FS_READ_DIR);
	struct landlock_ruleset_attr handled = { .handled_access_fs = writing };
	AUTO_CLOSE int fd = syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
	AUTO_CLOSE int tree_fd = open("/w", O_PATH);
	struct landlock_path_beneath_attr rule = { writing, tree_fd };

	REQUIRE(syscall(SYS_landlock_add_rule, fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0 &&
		syscall(SYS_landlock_restrict_self, fd, 0) == 0);
}

/* The root and the fence are this thread's alone, and pass to what it starts. */
static void *set_up(void *unused)
{
	struct error err;

	furnish_root();
	fence_in();
	twin_fd = start_child(play_twin);
	REQUIRE(guard_supervisor_prepare(&err) == 0);
	guarded_fd = start_child(play_guarded);
	REQUIRE(guard_supervisor_start(&err) == 0);
	return NULL;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	pthread_t thread;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	private_root_make();
	REQUIRE(shared != MAP_FAILED && pthread_create(&thread, NULL, set_up, NULL) == 0 &&
		pthread_join(thread, NULL) == 0);
	return 0;
}

static void plant_tree(void)
{
	AUTO_DIR DIR *tree = file_list_at(jail_fd, "w");
	struct stat status;
	struct error err;

	REQUIRE(tree);
	for (const struct dirent *entry; (entry = file_next_entry(tree)); rewinddir(tree))
		REQUIRE(tree_erase(dirfd(tree), entry->d_name, ERASE_TREE, &err) == 0);
	for (size_t i = 0; i < COUNT_OF(present); i++) {
		const char *path = present[i];

		REQUIRE((path[strlen(path) - 1] == '/' ? mkdirat(jail_fd, path, 0755)
						       : mknodat(jail_fd, path, 0644, 0)) == 0);
		REQUIRE(fstatat(jail_fd, path, &status, 0) == 0);
		shared->inodes[i] = status.st_ino;
	}
}

static bool survives_play(int child_fd)
{
	char byte = 0;

	plant_tree();
	return write(child_fd, &byte, 1) == 1 && TEMP_FAILURE_RETRY(read(child_fd, &byte, 1)) == 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	shared->size = MIN(size, sizeof(shared->input));
	memcpy(shared->input, data, shared->size);
	REQUIRE(survives_play(guarded_fd));
	REQUIRE(survives_play(twin_fd));
	return 0;
}
