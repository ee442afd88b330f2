#include "runtime/sandbox/trust_files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/sandbox/mount_point.h"

#define LARGEST_BUNDLE (4 * 1024 * 1024)

/* Debian, Red Hat, SUSE and Alpine. */
static const char *const system_bundles[] = {
	"/etc/ssl/certs/ca-certificates.crt",
	"/etc/pki/tls/certs/ca-bundle.crt",
	"/etc/ssl/ca-bundle.pem",
	"/etc/ssl/cert.pem",
};

/* The image chooses what is there: a FIFO must not stall us, nor a huge file be copied up. */
static char *read_bundle(int root_fd, const char *path)
{
	AUTO_CLOSE int fd = file_open_in_root(root_fd, path, O_RDONLY | O_NONBLOCK, 0);
	struct stat status;
	size_t length;

	if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return NULL;
	return file_slurp(fd, LARGEST_BUNDLE, &length);
}

static char *read_authorities(const struct trust_files *trust, int root_fd)
{
	size_t length;

	for (size_t i = 0; i < COUNT_OF(system_bundles); i++) {
		char *text = read_bundle(root_fd, system_bundles[i]);

		if (text)
			return text;
	}

	AUTO_CLOSE int fd = open(trust->fallback, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? NULL : file_slurp(fd, LARGEST_BUNDLE, &length);
}

/* Only certificates: the operator's file may hold other things. */
static int write_certificates(int fd, const char *text)
{
	static const char last[] = "-----END CERTIFICATE-----";
	const char *start, *end;

	while (text && (start = strstr(text, "-----BEGIN CERTIFICATE-----")) &&
	       (end = strstr(start, last))) {
		text = end + strlen(last);
		if (dprintf(fd, "%.*s\n", (int)(text - start), start) < 0)
			return -1;
	}
	return 0;
}

static int create(int folder_fd, const char *path, const char *others, const char *authority)
{
	const char *name = strrchr(path, '/') + 1;

	if (unlinkat(folder_fd, name, 0) < 0 && errno != ENOENT)
		return -1;

	AUTO_CLOSE int fd = openat(folder_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	return fd < 0 || write_certificates(fd, others) < 0 ? -1
							    : write_certificates(fd, authority);
}

static int write_own_files(const struct trust_files *trust, int root_fd)
{
	AUTO_FREE char *others = read_authorities(trust, root_fd);

	if (mount_point_force_folder(root_fd, "run", 0755) < 0 ||
	    mount_point_force_folder(root_fd, &TRUST_FOLDER[1], 0755) < 0)
		return -1;

	AUTO_CLOSE int folder_fd =
		file_open_in_root(root_fd, TRUST_FOLDER, O_PATH | O_DIRECTORY, 0);
	if (folder_fd < 0 || create(folder_fd, TRUST_AUTHORITY_FILE, NULL, trust->authority) < 0)
		return -1;
	return create(folder_fd, TRUST_BUNDLE_FILE, others, trust->authority);
}

/* For programs that are run without our variables. A bundle that is not there is no fault. */
static int extend(int root_fd, const char *path, const char *authority)
{
	AUTO_FREE char *text = read_bundle(root_fd, path);

	if (!text || strstr(text, authority))
		return 0;

	AUTO_CLOSE int fd = file_open_in_root(root_fd, path, O_WRONLY | O_APPEND, 0);
	return fd < 0 || dprintf(fd, "\n%s", authority) < 0 ? -1 : 0;
}

int trust_files_write(const struct trust_files *trust, int root_fd, struct error *err)
{
	if (!trust || !trust->authority)
		return 0;

	int failed = write_own_files(trust, root_fd);
	for (size_t i = 0; !failed && i < COUNT_OF(system_bundles); i++)
		failed = extend(root_fd, system_bundles[i], trust->authority);
	for (size_t i = 0; !failed && i < trust->named_count; i++)
		failed = extend(root_fd, trust->named[i], trust->authority);
	return failed ? error_sys(err,
				  "cannot add the session's certificate authority to its files")
		      : 0;
}
