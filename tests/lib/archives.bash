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
