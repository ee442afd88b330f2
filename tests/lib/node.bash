# For tests that drive clients from npm. Their scripts go in tests/node, beside the packages.

export NODE_TESTS=$REPO/tests/node # the packages are installed if a test file names this variable

# Debian 12's own Node.js is 18.
has_node() {
	local version
	version=$(node --version)
	version=${version#v}
	((${version%%.*} >= $1))
}

# Not in setup_file, where Debian 12's bats takes a skip for a failure.
need_node() {
	has_node "$1" || skip "this client needs Node.js $1, and the host has $(node --version)"
}
