#include "images/unpack/recognize.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"

#define MAKE_A_TAR "make one with `tar -C ROOT -czf image.tar.gz .` or `docker export`"

int recognize_other_format(const char head[RECOGNIZE_HEAD_SIZE], struct error *err)
{
	static const struct {
		const char *magic, *name;
	} formats[] = {
		{ "PK\3\4", "a zip file" },
		{ "hsqs", "a squashfs image" },
		{ "QFI\xfb", "a qcow disk image" },
		{ "07070", "a cpio archive" },
		{ "!<arch>", "a Debian package or ar archive" },
		{ "\x04\x22\x4d\x18", "lz4 data" },
		{ "\x1f\x8b", "compressed twice" },
		{ "version https://git-lfs", "a Git LFS pointer" },
		{ "<", "a web page or XML" },
		{ "{", "JSON" },
	};

	error_set(err, ERROR_INVALID, "this is not a tar archive (plain, gzip, xz, zstd or bzip2)");
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (memcmp(head, formats[i].magic, strlen(formats[i].magic)) == 0)
			error_set(err, ERROR_INVALID,
				  "this is not a tar archive; it seems to be %s", formats[i].name);
	return error_remedy(err, MAKE_A_TAR);
}

static bool holds(int root_fd, const char *folder, const char *name)
{
	struct stat info;
	AUTO_CLOSE int fd = file_open_in_root(root_fd, folder, O_PATH | O_DIRECTORY, 0);

	return fd >= 0 && fstatat(fd, name, &info, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool is_system(int root_fd, const char *folder)
{
	return holds(root_fd, folder, "bin") || holds(root_fd, folder, "usr") ||
	       holds(root_fd, folder, "etc");
}

/* Web applications have a manifest.json too, so look inside. */
static bool has_docker_manifest(int root_fd)
{
	struct stat info;
	char text[8192];

	return fstatat(root_fd, "manifest.json", &info, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISREG(info.st_mode) &&
	       file_read_at(root_fd, "manifest.json", text, sizeof(text)) > 0 &&
	       strstr(text, "\"Config\"") &&
	       (strstr(text, "\"Layers\"") || strstr(text, "\"RepoTags\""));
}

static int refuse_image(const char *kind, struct error *err)
{
	error_set(err, ERROR_INVALID,
		  "this is %s, and only root filesystem tarballs can be imported", kind);
	return error_remedy(err, "flatten the image with `docker export $(docker create IMAGE) "
				 "> image.tar`; podman has the same commands");
}

int recognize_root_filesystem(int root_fd, struct warnings *warnings, struct error *err)
{
	char folder[NAME_MAX + 1] = "";
	bool has_layer = false;
	size_t count = 0;

	if (is_system(root_fd, "."))
		return 0;

	AUTO_DIR DIR *top = file_list_at(root_fd, ".");
	if (!top)
		return error_sys(err, "cannot list the unpacked image");
	for (struct dirent *entry; (entry = file_next_entry(top)); count++) {
		const char *name = entry->d_name;

		if (strspn(name, "0123456789abcdef") == 64 && holds(root_fd, name, "layer.tar"))
			has_layer = true;
		if (entry->d_type == DT_DIR && is_system(root_fd, name))
			text_copy(folder, sizeof(folder), name);
	}

	if (count == 0) {
		error_set(err, ERROR_INVALID, "the archive holds no files");
		return error_remedy(err, MAKE_A_TAR);
	}
	if (has_docker_manifest(root_fd))
		return refuse_image("a `docker save` archive", err);
	if (holds(root_fd, ".", "oci-layout"))
		return refuse_image("an OCI image archive", err);
	if (has_layer || holds(root_fd, "blobs", "sha256"))
		return refuse_image("an image archive with no manifest", err);
	if (*folder)
		warnings_add(warnings, WARNING_NESTED, folder);
	return 0;
}
