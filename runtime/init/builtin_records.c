/* Describing a path, and listing a folder. */
#include "runtime/init/builtin.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"
#include "runtime/init/builtin_protocol.h"
#include "runtime/init/reach.h"

#define LARGEST_RECORD (sizeof(struct builtin_record) + NAME_MAX + PATH_MAX)

/* Far enough for any calendar, and near enough for milliseconds. */
#define MAX_SECONDS ((time_t)1 << 40)

/* `path` is "" for `dir_fd` itself. Returns the record's length. */
static ssize_t send_record(int dir_fd, const char *path, const char *name, struct error *err)
{
	char bytes[LARGEST_RECORD];
	struct stat status;

	if (fstatat(dir_fd, path, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
		return error_sys(err, "cannot examine %s", name);

	struct builtin_record record = {
		.size = status.st_size,
		.mtime_ms = MIN(MAX(status.st_mtime, -MAX_SECONDS), MAX_SECONDS) * 1000 +
			    status.st_mtim.tv_nsec / 1000000,
		.mode = status.st_mode,
		.uid = status.st_uid,
		.gid = status.st_gid,
		.name_length = strnlen(name, NAME_MAX),
	};
	char *target = mempcpy(bytes + sizeof(record), name, record.name_length);
	ssize_t target_length =
		S_ISLNK(status.st_mode) ? readlinkat(dir_fd, path, target, PATH_MAX) : 0;

	if (target_length < 0)
		return error_sys(err, "cannot read the link %s", name);
	record.target_length = target_length;
	memcpy(bytes, &record, sizeof(record));

	size_t length = target + target_length - bytes;
	return builtin_send(bytes, length, err) < 0 ? -1 : (ssize_t)length;
}

int builtin_describe(const char *path, bool follow, struct error *err)
{
	char name[PATH_MAX];
	struct stat status;
	AUTO_CLOSE int fd =
		reach_open(AT_FDCWD, path, path, O_PATH | (follow ? 0 : O_NOFOLLOW), &status, err);

	if (fd < 0)
		return -1;
	text_copy(name, sizeof(name), path);
	for (size_t length = strlen(name); length > 0 && name[length - 1] == '/';)
		name[--length] = '\0';
	return send_record(fd, "", *name ? basename(name) : "/", err) < 0 ? -1 : 0;
}

int builtin_stat(const struct builtin_request *request, struct error *err)
{
	return builtin_describe(request->path, request->follow > 0, err);
}

/* The first names of a folder of any size: when it fills, the later half is dropped. */
struct shortlist {
	char (*names)[NAME_MAX + 1];
	size_t count, wanted;
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void shorten(struct shortlist *list)
{
	qsort(list->names, list->count, sizeof(*list->names), compare_names);
	list->count = MIN(list->count, list->wanted);
}

static int collect(struct shortlist *list, DIR *folder, const char *after)
{
	for (const struct dirent *entry; (entry = file_next_entry(folder));) {
		if (strcmp(entry->d_name, after) > 0)
			text_copy(list->names[list->count++], sizeof(*list->names), entry->d_name);
		if (list->count == 2 * list->wanted)
			shorten(list);
	}
	if (errno)
		return -1;
	shorten(list);
	return 0;
}

/* The last name that was wanted only shows that there are more. Returns whether there are. */
static int send_page(const struct shortlist *list, int folder_fd, size_t *sent, struct error *err)
{
	for (size_t i = 0; i < list->count; i++) {
		if (i + 1 == list->wanted || *sent + 2 * LARGEST_RECORD > BUILTIN_MAX_RECORDS)
			return 1;

		ssize_t length = send_record(folder_fd, list->names[i], list->names[i], err);
		if (length < 0 && err->errnum != ENOENT)
			return -1;
		*sent += MAX(length, 0);
	}
	return 0;
}

int builtin_list(const struct builtin_request *request, struct error *err)
{
	size_t wanted = MIN(MAX(request->limit, 1), BUILTIN_MAX_LIMIT) + 1, sent = 0;
	AUTO_FREE void *names = calloc(2 * wanted, NAME_MAX + 1);
	struct stat status;
	AUTO_CLOSE int fd = reach_open(AT_FDCWD, request->path, request->path, O_PATH | O_DIRECTORY,
				       &status, err);
	int more = 1;

	if (fd < 0)
		return -1;

	/* A page needs an entry to go on from, so if all of them have vanished we look again. */
	while (more > 0 && sent == 0) {
		struct shortlist list = { .names = names, .wanted = wanted };
		AUTO_DIR DIR *folder = file_list_at(fd, ".");

		if (!names || !folder || collect(&list, folder, request->after) < 0)
			return error_sys(err, "cannot list %s", request->path);
		more = send_page(&list, fd, &sent, err);
	}
	return more <= 0 ? more
			 : builtin_send(&(struct builtin_record){ 0 },
					sizeof(struct builtin_record), err);
}
