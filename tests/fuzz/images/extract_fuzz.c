/* Any input, as an archive to import. If it holds images, the first is unpacked too. */
#include "images/unpack/extract.h"
#include "tests/fuzz/images/unpacking.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct unpack_request request = { .limits = { .bytes = 1 << 20, .entries = 500 },
						.platform = { "linux", "amd64", "" } };
	struct unpack_report report = { 0 };
	struct error err = { 0 };
	AUTO_CLOSE int fd = archive_from(data, size);
	AUTO_CLOSE int plan_fd = memfd_create("plan", 0);

	private_root_enter();
	int result = extract_archive(fd, plan_fd, &request, &report, &err);
	if (result == 0 && lseek(plan_fd, 0, SEEK_END) > 0)
		result = extract_image(plan_fd, &request, &report, &err);
	erase_and_leave((const char *[]){ UNPACK_TREE, UNPACK_ROOT, NULL });

	REQUIRE(result < 0 ? err.message[0] != '\0'
			   : report.bytes <= request.limits.bytes &&
				     report.entries <= request.limits.entries);
	return 0;
}
