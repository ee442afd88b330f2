# scripts/demo and the examples, as a new user runs them.
# Plain build only: the demo builds for itself.

load ../lib/harness

setup_file() { :; }

setup() {
	needs_root "it makes a test network of its own"
	export TESTNET_PARENT=$BATS_TEST_TMPDIR/parent
	mkdir "$TESTNET_PARENT"
	before=$(leftovers)
	cd / || return
}

leftovers() {
	ls -A "$TESTNET_PARENT"
	own_v1_cgroups | xargs -rI{} find {} -mindepth 1 -type d
	ip -brief link
	cat /proc/self/mountinfo
	pgrep -l '^session' || true
}

@test "the demo shows the five steps and leaves nothing behind" {
	run -0 "$REPO/scripts/demo"
	assert_line 'hello from api.example.com'
	assert_line "sessionctl: refused collect.example.net:443: not on this session's allow list"
	assert_line --regexp 'net\.allowed.*api\.example\.com'
	assert_line --regexp 'net\.refused.*collect\.example\.net'
	assert_line --partial '$ sessionctl destroy'
	assert_line 'http 203.0.113.10:443 api.example.com GET /'

	prints "$before" leftovers
}

@test "in the invoices example the connector answers, the upload is refused, and the log shows it" {
	run -0 "$REPO/docs/examples/invoices/run"
	assert_line 'agent: the connector gave me 3 invoices'
	assert_line 'agent: the upload failed'
	assert_line --regexp 'exec\.started .*by=token:'
	assert_line --regexp 'net\.allowed api\.example\.com:443'
	assert_line --regexp 'net\.refused collect\.example\.net:443'
	refute_output --partial sdt_

	# Only the control, which comes last, reaches the collector.
	refute_regex "${output%'# 6. '*}" 'http 203\.0\.113\.11'
	assert_line 'http 203.0.113.11:443 collect.example.net POST /upload'

	prints "$before" leftovers
}
