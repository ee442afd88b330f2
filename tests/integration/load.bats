#!/usr/bin/env bats
# Kills under load, and a soak: see tests/load. `make test-kills` and `make test-soak` run them long.
# Sanitized by --asan alone: it repeats what other files do once.

load ../lib/harness

setup_file() {
	:
}

# The port is fixed, so that each manager of a test has the same one.
setup() {
	reset_hosts
	new_root
	make_node_certificate
	cat >"$SESSIONCTL_ROOT/config.yaml" <<-END
		listen: 127.0.0.1:8443
		tls: {certificate: node.pem, key: node.key}
		network: {trust_store: $TESTNET/ca.pem}
	END
}

teardown() {
	sessionctl shutdown
}

# drive PROGRAM ARGUMENT...: its figures are shown even if it passes.
drive() {
	start_manager
	import_images
	set -o pipefail
	PYTHONPATH=$REPO/cli/python python3 -B "$REPO/tests/load/$1" "${@:2}" 3>&- 4>&- |
		sed -u 's/^/# /' >&3
}

@test "after each kill nothing has leaked, opened or been lost, and service resumes" {
	drive kills.py "${KILLS:-10}" "${SEED:-1}" "${FIRST_KILL:-1}"
}

@test "a soak of mixed work leaves the manager and its helpers as it found them" {
	echo 'retention: {age: 5m}' >>"$SESSIONCTL_ROOT/config.yaml"
	drive soak.py "${SESSIONS:-100}" "${SEED:-1}"
}

@test "each check of the kills and the soak fails when its fault is staged" {
	drive controls.py
}
