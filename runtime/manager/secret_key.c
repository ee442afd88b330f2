#include "runtime/manager/secret_key.h"

#include <ctype.h>
#include <fcntl.h>
#include <openssl/crypto.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"

#define VALUES_FILE "secrets.key"
#define AUTHORITIES_FILE "authority.key"
#define DRAFT_FILE "new.key"

struct key_text {
	char text[128];
};

static void wipe_text(struct key_text *text)
{
	explicit_bzero(text, sizeof(*text));
}

/* The key must be on the disk, whole, before anything is sealed with it. */
static int create(int dir_fd, const char *name, struct error *err)
{
	AUTO_KEY struct secret_key key;
	CLEANUP(wipe_text) struct key_text hex = { 0 };
	AUTO_CLOSE int fd = openat(dir_fd, DRAFT_FILE,
				   O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0 || getrandom(key.bytes, sizeof(key.bytes), 0) != sizeof(key.bytes))
		return error_sys(err, "cannot make %s in the state directory", name);
	text_hex(hex.text, key.bytes, sizeof(key.bytes));
	hex.text[2 * sizeof(key.bytes)] = '\n';
	if (file_write_all(fd, hex.text, strlen(hex.text)) == 0 && fsync(fd) == 0 &&
	    renameat2(dir_fd, DRAFT_FILE, dir_fd, name, RENAME_NOREPLACE) == 0 &&
	    fsync(dir_fd) == 0)
		return 0;
	error_sys(err, "cannot write %s in the state directory", name);
	unlinkat(dir_fd, DRAFT_FILE, 0);
	return -1;
}

static bool decode(char *text, size_t length, struct secret_key *key)
{
	size_t decoded = 0;

	while (length > 0 && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return OPENSSL_hexstr2buf_ex(key->bytes, sizeof(key->bytes), &decoded, text, '\0') &&
	       decoded == sizeof(key->bytes);
}

static int load(int dir_fd, const char *path, struct secret_key *key, struct error *err)
{
	CLEANUP(wipe_text) struct key_text hex = { 0 };
	AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, hex.text, sizeof(hex.text) - 1);
	struct stat status;

	if (length < 0 || fstat(fd, &status) < 0)
		error_set(err, ERROR_INTERNAL, "cannot read the key %s: %s", path, strerror(errno));
	else if (status.st_mode & (S_IRWXG | S_IRWXO))
		error_set(err, ERROR_INTERNAL, "other users can read or change the key %s", path);
	else if (!decode(hex.text, length, key))
		error_set(err, ERROR_INTERNAL, "the key %s is not 64 hexadecimal digits", path);
	else
		return 0;
	return error_remedy(err,
			    "the operator can restore it with mode 600, or make a new one with "
			    "`openssl rand -hex 32`");
}

static int load_own(const struct manager *manager, const char *name, struct secret_key *key,
		    struct error *err)
{
	int dir_fd = manager->state->fd;

	if (faccessat(dir_fd, name, F_OK, AT_SYMLINK_NOFOLLOW) < 0 && errno == ENOENT &&
	    create(dir_fd, name, err) < 0)
		return -1;
	return load(dir_fd, name, key, err);
}

int secret_key_for_values(const struct manager *manager, struct secret_key *key, struct error *err)
{
	const char *named = manager->config->secrets_key_file;

	return named ? load(AT_FDCWD, named, key, err) : load_own(manager, VALUES_FILE, key, err);
}

int secret_key_for_authorities(const struct manager *manager, struct secret_key *key,
			       struct error *err)
{
	return load_own(manager, AUTHORITIES_FILE, key, err);
}
