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

/* A look that the host fails must not pass for "no", or images would be stored as one's files. */
struct probe {
	int root_fd;
	int trouble; /* an errno */
};

static bool worked(struct probe *probe, long result)
{
	if (result < 0 && (errno == EIO || error_is_shortage(errno)))
		probe->trouble = errno;
	return result >= 0;
}

static bool holds(struct probe *probe, const char *folder, const char *name)
{
	struct stat info;
	AUTO_CLOSE int fd = file_open_in_root(probe->root_fd, folder, O_PATH | O_DIRECTORY, 0);

	return worked(probe, fd) && worked(probe, fstatat(fd, name, &info, AT_SYMLINK_NOFOLLOW));
}

static bool is_system(struct probe *probe, const char *folder)
{
	return holds(probe, folder, "bin") || holds(probe, folder, "usr") ||
	       holds(probe, folder, "etc");
}

/* Web applications have a manifest.json too, so look inside. */
static bool has_docker_manifest(struct probe *probe, const char *folder)
{
	char text[8192] = "";
	AUTO_CLOSE int dir_fd = file_open_in_root(probe->root_fd, folder, O_PATH | O_DIRECTORY, 0);

	if (!worked(probe, dir_fd))
		return false;

	AUTO_CLOSE int fd = file_open_in_root(dir_fd, "manifest.json", O_RDONLY | O_NONBLOCK, 0);
	return worked(probe, fd) && worked(probe, read(fd, text, sizeof(text) - 1)) &&
	       strstr(text, "\"Config\"") &&
	       (strstr(text, "\"Layers\"") || strstr(text, "\"RepoTags\""));
}

static bool has_images(struct probe *probe, const char *folder)
{
	return !is_system(probe, folder) &&
	       (has_docker_manifest(probe, folder) || holds(probe, folder, "oci-layout") ||
		(holds(probe, folder, "index.json") && holds(probe, folder, "blobs")));
}

/* What the top of a tree holds. */
struct survey {
	size_t count;
	bool has_layer;
	char last[NAME_MAX + 1], system[NAME_MAX + 1];
};

static int take_survey(struct probe *probe, struct survey *survey, struct error *err)
{
	AUTO_DIR DIR *top = file_list_at(probe->root_fd, ".");

	if (!top)
		return error_sys(err, "cannot list the unpacked image");
	for (struct dirent *entry; (entry = file_next_entry(top)); survey->count++) {
		const char *name = entry->d_name;

		if (strspn(name, "0123456789abcdef") == 64 &&
		    (holds(probe, name, "layer.tar") || text_starts_with(name + 64, ".tar") ||
		     holds(probe, ".", "version")))
			survey->has_layer = true;
		if (entry->d_type == DT_DIR && is_system(probe, name))
			text_copy(survey->system, sizeof(survey->system), name);
		text_copy(survey->last, sizeof(survey->last), name);
	}
	return errno ? error_sys(err, "cannot list the unpacked image") : 0;
}

static int classify(struct probe *probe, char folder[NAME_MAX + 1], struct warnings *warnings,
		    struct error *err)
{
	struct survey survey = { 0 };

	if (is_system(probe, "."))
		return RECOGNIZED_ROOT;
	if (take_survey(probe, &survey, err) < 0)
		return -1;
	if (survey.count == 0) {
		error_set(err, ERROR_INVALID, "the archive holds no files");
		return error_remedy(err, MAKE_A_TAR);
	}

	/* `tar -c FOLDER` puts a layout one level down. */
	text_copy(folder, NAME_MAX + 1,
		  survey.count == 1 && has_images(probe, survey.last) ? survey.last : ".");
	if (has_images(probe, folder))
		return RECOGNIZED_IMAGES;
	if (survey.has_layer || holds(probe, "blobs", "sha256"))
		return recognize_no_manifest(err);
	if (*survey.system)
		warnings_add(warnings, WARNING_NESTED, survey.system);
	return RECOGNIZED_ROOT;
}

int recognize_tree(int root_fd, char folder[NAME_MAX + 1], struct warnings *warnings,
		   struct error *err)
{
	struct probe probe = { .root_fd = root_fd };
	int kind = classify(&probe, folder, warnings, err);

	errno = probe.trouble;
	return errno ? error_sys(err, "cannot examine the unpacked archive") : kind;
}

int recognize_no_manifest(struct error *err)
{
	error_set(err, ERROR_INVALID, "this is an image archive with no manifest that can be read");
	return error_remedy(err, "write it again with `docker save`, `podman save` or "
				 "`skopeo copy ... oci-archive:FILE`");
}
