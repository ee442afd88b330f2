# For tests of an installed copy: `load ../lib/installed`, after the harness.

# main_job COMMAND...: create, reach, be refused, read the events, destroy. COMMAND is an installed
# sessionctl, which starts its own manager.
main_job() {
	local id
	id=$("$@" create --image "$TESTNET/busybox.tar" --allow api.example.com 3>&-)
	prints 'hello from api.example.com' "$@" exec "$id" -- wget -qO- http://api.example.com/
	run -1 "$@" exec "$id" -- wget -qO- http://collect.example.net/
	assert_line "sessionctl: refused collect.example.net:80: not on this session's allow list"
	assert_hosts_saw '^http 203.0.113.10:80 api.example.com GET /$'
	refute_hosts_saw 203.0.113.11

	run -0 "$@" events "$id"
	assert_line --regexp 'net\.allowed.*api\.example\.com'
	assert_line --regexp 'net\.refused.*collect\.example\.net'
	prints "$id" "$@" destroy "$id"
	run -125 "$@" exec "$id" -- true
}

# Runs the command that follows with an empty folder in place of the checkout.
# shellcheck disable=SC2016,SC2034 # sh expands these, and the tests use it
WITHOUT_CHECKOUT=(unshare --mount --wd=/ sh -ec 'mount -t tmpfs none "$REPO"; exec "$@"' -)
