# Making archives, and looking at what the image store made of them.

# make_tar [--gnu] ENTRY...: see tests/lib/make-tar.
make_tar() {
	"$REPO/tests/lib/make-tar" "$@"
}

digest_of() {
	sha256sum "$1" | sed 's/ .*//; s/^/sha256:/'
}

# tree_of FILE: prints where the store keeps that archive's files.
tree_of() {
	local digest
	digest=$(digest_of "$1")
	echo "$SESSIONCTL_ROOT/images/v1/trees/${digest#sha256:}"
}

# import_entries [--gnu] ENTRY...: imports them as image.tar, and sets $tree, $stderr and $output.
import_entries() {
	make_tar "$@" >image.tar
	run -0 --separate-stderr sessionctl image import image.tar --name image
	tree=$(tree_of image.tar)
	assert [ -d "$tree" ]
}

# Prints the stored images, and all that the store's folders hold.
store_state() {
	sessionctl image ls --json
	find "$SESSIONCTL_ROOT/images" -maxdepth 3 | sort
}

# refused FILE TEXT [OPTION...]: the import fails, says TEXT, and leaves the store as it was.
refused() {
	local before
	before=$(store_state)
	run -1 --separate-stderr sessionctl image import "$1" "${@:3}"
	assert_stderr --partial "$2"
	assert_output ''
	prints "$before" store_state
}

# make_image [OPTION...] FOLDER LAYER...: see tests/lib/make-image.
make_image() {
	"$REPO/tests/lib/make-image" "$@"
}

# import_folder FOLDER [QUERY]: sends it as a tar, and prints the image. An error is status 22.
import_folder() {
	tar -cf "$1.tar" -C "$1" .
	api POST "/v1/images${2:+?$2}" --fail-with-body -T - <"$1.tar"
}

# folder_refused FOLDER TEXT: as `refused`, for an archive of the folder.
folder_refused() {
	tar -cf "$1.tar" -C "$1" .
	refused "$1.tar" "$2"
}

# in_image IMAGE SCRIPT: runs it at the root of a session, with a busybox that is not the image's.
in_image() {
	if [[ ! -e $TESTNET/busybox ]]; then
		mkdir "$TESTNET/busybox"
		cp "$(command -v busybox)" "$TESTNET/busybox/"
	fi
	sessionctl run -q --image "$1" --mount "$TESTNET/busybox:/.busybox" -w / -u 0 -- \
		/.busybox/busybox sh -ec "$2"
}

# listing PATH...: a script that describes all under these paths. A directory's time is left out,
# since one that no entry describes has the time of its making.
listing() {
	echo "for top in $*; do if [ -e \$top ] || [ -L \$top ]; then
		find \$top -type d -exec stat -c '%n %f %u:%g' {} +
		find \$top ! -type d -exec stat -c '%N %f %u:%g %h %Y %s' {} +
		find \$top -type f -exec md5sum {} +
	fi; done | sort"
}

work_in_progress() {
	find "$SESSIONCTL_ROOT/images/v1/work" -mindepth 1
}
