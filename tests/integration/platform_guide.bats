# The example of docs/platform.md.
# Sanitized by --asan

load ../lib/harness

setup_file() {
	new_root
	start_tls_manager 127.0.0.1
}

@test "the platform's backend serves a customer, whose agent cannot widen its session" {
	cd "$BATS_TEST_TMPDIR"
	repo=$REPO bash -ec '. "$repo/scripts/show.bash"; make_image'
	sessionctl image import rootfs.tar.gz
	use_token "$OPERATOR_TOKEN"

	run -0 "$REPO/docs/examples/platform/backend" rootfs
	assert_line "tell the model: collect.example.net:443 is not on this session's allow list"
	assert_line 'result: hello from api.example.com'
	assert_line 'the agent adds a host: forbidden'
	assert_line --regexp '^usage: [0-9]+ ms of CPU, [1-9][0-9]* bytes sent$'
	assert_line 'log: net.allowed api.example.com'
	assert_line 'log: net.refused collect.example.net'
	assert_hosts_saw '^tls 203.0.113.10:443 api.example.com$'
	refute_hosts_saw '203\.0\.113\.11'
	run -0 sessionctl tenant ls
	refute_output --partial customer-
}
