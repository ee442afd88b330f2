# What every integration test loads: `load ../lib/harness`. See docs/development.md.

if [[ -z ${TESTNET-} || -z ${BUILD-} ]]; then
	echo "run this file with: tests/integration/run $BATS_TEST_FILENAME" >&2
	exit 1
fi

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert

# shellcheck source=tests/lib/cgroups.bash
. "$REPO/tests/lib/cgroups.bash"
# shellcheck source=tests/lib/checks.bash
. "$REPO/tests/lib/checks.bash"
# shellcheck source=tests/lib/commands.bash
. "$REPO/tests/lib/commands.bash"
# shellcheck source=tests/lib/hosts.bash
. "$REPO/tests/lib/hosts.bash"
# shellcheck source=tests/lib/images.bash
. "$REPO/tests/lib/images.bash"
# shellcheck source=tests/lib/manager.bash
. "$REPO/tests/lib/manager.bash"
# shellcheck source=tests/lib/node.bash
. "$REPO/tests/lib/node.bash"
# shellcheck source=tests/lib/tls.bash
. "$REPO/tests/lib/tls.bash"
# shellcheck source=tests/lib/users.bash
. "$REPO/tests/lib/users.bash"

export PROMTOOL=$REPO/build/test-tools/promtool # fetched if a test file names this variable

# A file that needs more, or less, defines its own. A link named NAME_tls.bats runs the tests of
# NAME.bats again, with sessionctl going through TLS.
# shellcheck disable=SC2119 # no options are meant
setup_file() {
	if [[ $BATS_TEST_FILENAME == *_tls.bats ]]; then
		start_tls_manager
		use_token "$OPERATOR_TOKEN"
	else
		start_manager
	fi
	import_images
}

setup() {
	reset_hosts
}
