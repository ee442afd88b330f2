/*
 * Hashing an archive would take longer than a whole session, so a file is known by its device,
 * inode, size and times. That is sound only if any change to the bytes also changes the times. Two
 * writes in one tick of the filesystem's clock get the same time, so before reading a fresh file we
 * let the tick pass; and an upload is completed only if the times still stand after the last byte.
 * A folder is known by a digest of the same facts about all that it holds.
 */
#include "cli/image_file.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>

#include "cli/client/upload.h"
#include "cli/libraries.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "runtime/base/clock.h"
#include "runtime/base/text.h"

#define FINE_TICK_MS 25
#define COARSE_TICK_MS 2100 /* FAT's is 2 s */
#define LOCK_WAIT_MS 60000
#define LOCK_RETRY_MS 20

/* A suffix comes before any that ends it. */
static const char *const file_suffixes[] = {
	".tar.gz", ".tar.xz", ".tar.zst", ".tar.zstd", ".tar.bz2", ".tar",  ".tgz",
	".txz",    ".tzst",   ".tbz2",    ".tbz",      ".gz",      ".xz",   ".zst",
	".zstd",   ".bz2",    ".zip",     ".yaml",     ".yml",     ".json",
};

static size_t suffix_length(const char *word)
{
	size_t length = strlen(word);

	for (size_t i = 0; i < COUNT_OF(file_suffixes); i++) {
		size_t n = strlen(file_suffixes[i]);

		if (length >= n && strcasecmp(word + length - n, file_suffixes[i]) == 0)
			return n;
	}
	return 0;
}

bool image_file_is_meant(const char *word)
{
	return strcmp(word, "-") == 0 || word[0] == '/' || text_starts_with(word, "./") ||
	       text_starts_with(word, "../") || suffix_length(word) > 0;
}

bool image_file_is_folder(const char *word)
{
	struct stat status;

	return stat(word, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *image_file_default_name(const char *path, char out[IMAGE_NAME_SIZE])
{
	const char *base = basename(path);
	size_t length = strlen(base) - suffix_length(base);
	size_t used = 0;

	for (size_t i = 0; i < length && used + 1 < IMAGE_NAME_SIZE; i++) {
		if (isalnum((unsigned char)base[i]) || (used > 0 && strchr("._-", base[i])))
			out[used++] = base[i];
		else if (used > 0 && out[used - 1] != '-')
			out[used++] = '-';
	}
	while (used > 0 && out[used - 1] == '-')
		used--;
	out[used] = '\0';
	return used > 0 ? out : NULL;
}

static int examine_folder(struct image_file *file, struct error *err)
{
	struct tree_survey survey;

	if (!file->call->libraries)
		return error_set(err, ERROR_INVALID, "%s is a directory, not an archive",
				 file->path);
	if (file->call->libraries->survey_tree(file->path, &survey, err) < 0)
		return -1;
	file->status.st_ctim = survey.last_change;
	file->status.st_size = 0;
	snprintf(file->reference, sizeof(file->reference), IMAGE_SOURCE_PREFIX "d1-%s", survey.key);
	return 0;
}

static int examine(struct image_file *file, struct error *err)
{
	const struct stat *status = &file->status;
	const char *platform = file->call->platform;

	if (fstat(file->fd, &file->status) < 0)
		return error_sys(err, "cannot examine %s", file->path);
	snprintf(file->reference, sizeof(file->reference),
		 IMAGE_SOURCE_PREFIX "v1-%llx-%llx-%llx-%llx.%lx-%llx.%lx",
		 (unsigned long long)status->st_dev, (unsigned long long)status->st_ino,
		 (unsigned long long)status->st_size, (unsigned long long)status->st_mtim.tv_sec,
		 status->st_mtim.tv_nsec, (unsigned long long)status->st_ctim.tv_sec,
		 status->st_ctim.tv_nsec);
	if (S_ISDIR(status->st_mode) && examine_folder(file, err) < 0)
		return -1;

	/* One file holds a different image for each platform. */
	size_t used = strlen(file->reference);
	if (platform)
		snprintf(file->reference + used, sizeof(file->reference) - used, "-%s", platform);
	return 0;
}

int image_file_open(struct image_file *file, const struct invocation *call, const char *path,
		    struct error *err)
{
	bool is_stdin = strcmp(path, "-") == 0;

	*file = (struct image_file){
		.call = call,
		.path = is_stdin ? "standard input" : path,
		.fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			       : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC),
	};
	if (file->fd < 0)
		return error_sys(err, "cannot open image %s", file->path);
	if (examine(file, err) < 0)
		return -1;
	if ((S_ISREG(file->status.st_mode) || S_ISDIR(file->status.st_mode)) && !is_stdin)
		return 0;
	file->reference[0] = '\0';
	if (isatty(file->fd)) {
		error_set(err, ERROR_INVALID, "%s is a terminal, not an archive", file->path);
		return error_remedy(err, "pipe the archive in, or name its file");
	}
	return 0;
}

void image_file_close(struct image_file *file)
{
	close_fd(&file->fd);
}

static void let_tick_pass(const struct image_file *file)
{
	const struct timespec *changed = &file->status.st_ctim;
	int tick = changed->tv_nsec % 10000000 ? FINE_TICK_MS : COARSE_TICK_MS;

	if (clock_wall_ms() - (changed->tv_sec * 1000 + changed->tv_nsec / 1000000) < tick)
		poll(NULL, 0, tick);
}

struct sending {
	const struct image_file *file;
	struct progress progress;

	/* For a folder. */
	struct exchange *exchange;
	uint64_t sent;
	size_t left_out;
};

static int observe(void *context, uint64_t sent, bool at_end, struct error *err)
{
	struct sending *sending = context;
	struct image_file now = *sending->file;

	progress_update(&sending->progress, sent);
	if (!at_end || !now.reference[0])
		return 0;
	if (examine(&now, err) < 0)
		return -1;
	if (strcmp(now.reference, sending->file->reference) == 0)
		return 0;
	error_set(err, ERROR_CONFLICT, "it changed while it was being read");
	return error_remedy(err, "try again once it is completely written");
}

static int send_piece(void *context, const void *data, size_t length, struct error *err)
{
	struct sending *sending = context;

	sending->sent += length;
	progress_update(&sending->progress, sending->sent);
	return upload_write(sending->exchange, data, length, err);
}

static json_t *send_folder(struct sending *sending, const struct url *url, struct error *err)
{
	const struct invocation *call = sending->file->call;
	AUTO_EXCHANGE struct exchange *exchange = upload_begin(&call->client, "POST", url, err);
	struct tree_stream stream = { .write = send_piece, .context = sending, .as_image = true };

	sending->exchange = exchange;
	if (!exchange || call->libraries->pack_tree(sending->file->path, &stream, err) < 0 ||
	    observe(sending, sending->sent, true, err) < 0)
		return NULL;
	sending->left_out = stream.left_out;
	return upload_finish(exchange, err);
}

json_t *image_file_upload(struct image_file *file, const struct image_upload *settings,
			  struct error *err)
{
	const struct invocation *call = file->call;
	struct sending sending = { .file = file };
	struct upload upload = {
		.method = "POST", .fd = file->fd, .observe = observe, .context = &sending
	};
	struct url url;

	url_init(&url, "/v1/images", NULL);
	url_add_query(&url, "name", settings->name);
	url_add_query(&url, "digest", settings->digest);
	url_add_query(&url, "platform", call->platform);
	url_add_query(&url, "tags", settings->take_tags ? NULL : "false");
	if (file->reference[0]) {
		let_tick_pass(file);
		url_add_query(&url, "source", file->reference + strlen(IMAGE_SOURCE_PREFIX));
	}
	if (!call->quiet)
		progress_begin(&sending.progress, "importing", basename(file->path),
			       file->status.st_size);

	json_t *image = S_ISDIR(file->status.st_mode) && file->reference[0]
				? send_folder(&sending, &url, err)
				: upload_send(&call->client, &url, &upload, err);
	progress_end(&sending.progress);
	if (!image)
		error_prefix(err, "cannot import %s", file->path);
	else if (!call->quiet)
		print_warnings(json_object_get(image, "warnings"));
	if (sending.left_out > 0 && !call->quiet)
		print_note("warning: sockets and mounts' contents left out: %zu", sending.left_out);
	return image;
}

/*
 * The lock only saves work, so there is no harm in going on without it: a filesystem may have no
 * locks, and anyone who can read the file can hold it for ever.
 */
static void await_turn(int fd)
{
	int64_t end = clock_monotonic_ms() + LOCK_WAIT_MS;

	while (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK &&
	       clock_monotonic_ms() < end)
		poll(NULL, 0, LOCK_RETRY_MS);
}

json_t *image_file_upload_once(struct image_file *file, struct error *err)
{
	const struct image_upload settings = { 0 };
	struct url url;

	if (!file->reference[0])
		return image_file_upload(file, &settings, err);

	await_turn(file->fd);
	url_init(&url, "/v1/images/*", file->reference);
	json_t *image = client_call(&file->call->client, "GET", &url, NULL, err);
	if (!image && (err->code == ERROR_IMAGE_NOT_FOUND || err->code == ERROR_NOT_FOUND))
		image = image_file_upload(file, &settings, err);
	flock(file->fd, LOCK_UN);
	return image;
}

int image_file_store(const struct invocation *call, const char *path, json_t *document,
		     struct error *err)
{
	CLEANUP(image_file_close) struct image_file file;

	if (image_file_open(&file, call, path, err) < 0)
		return -1;

	AUTO_JSON json_t *image = image_file_upload_once(&file, err);
	if (!image)
		return -1;
	if (json_object_set(document, "image", json_object_get(image, "digest")) < 0)
		return error_set(err, ERROR_INTERNAL, "the manager sent an image with no digest");
	return 0;
}

int image_file_check_platform(const struct invocation *call, struct error *err)
{
	if (!call->platform || (call->image && image_file_is_meant(call->image)))
		return 0;
	error_set(err, ERROR_INVALID, "--platform needs --image FILE: a stored image has only one");
	return error_remedy(err, "give it to \"image import\" or \"image pull\"");
}
