#!/usr/bin/env bats
# Each step of create fails in turn. The answer is clear, and nothing is left.

load ../lib/harness

# What the manager holds, on the host and in itself.
holdings() {
	local pid
	pid=$(manager_pid)
	sessionctl ls --json | jq length
	pgrep -c -P "$pid"
	find "$SESSIONCTL_ROOT/run" | wc -l
	find /sys/fs/cgroup -type d -path "*/${TESTNET##*/}*/sessiond-*/*" 2>/dev/null | wc -l
	in_gateway ip -o link | wc -l
	in_gateway nft list ruleset | md5sum
	find "/proc/$pid/fd" | wc -l
}

# create_fails_cleanly CAUSE OPTION...
create_fails_cleanly() {
	local before
	before=$(holdings)
	run -1 sessionctl create --image busybox --allow api.example.com,203.0.113.0/28 "${@:2}"
	assert_output --partial "$1"
	eventually prints "$before" holdings
}

@test "a mount that fails in the sandbox" {
	create_fails_cleanly /bin/busybox/x --mount "$BATS_TEST_TMPDIR:/bin/busybox/x"
	prints 0 jq length < <(sessionctl ls -a --json)
}

@test "an image whose files have gone" {
	local trees=$SESSIONCTL_ROOT/images/v1/trees
	mv "$trees"/* "$BATS_TEST_TMPDIR"
	create_fails_cleanly 'import it again'
	mv "$BATS_TEST_TMPDIR"/* "$trees"
}

@test "a manager that runs out of descriptors, at every step in turn" {
	local before limit failures=0 pid
	pid=$(manager_pid)
	sessionctl run --image busybox true
	before=$(holdings)
	for ((limit = $(tail -1 <<<"$before"); ; limit++)); do
		prlimit --pid "$pid" --nofile="$limit:"
		run sessionctl run --image busybox --allow api.example.com true
		prlimit --pid "$pid" --nofile=1024:
		((status != 0)) || break
		assert_equal "$status" 125
		assert_output --partial 'sessionctl: '
		eventually prints "$before" holdings
		((++failures < 40))
	done
	((failures >= 5))
}

@test "a full state disk refuses new work, and still lets sessions be destroyed" {
	local disk=$BATS_TEST_TMPDIR/disk id pid
	new_root
	truncate -s 32M "$disk"
	mkfs.ext4 -q -m 0 "$disk"
	mount -o loop "$disk" "$SESSIONCTL_ROOT"
	give_to_user "$SESSIONCTL_ROOT"
	sessionctl image import "$BUSYBOX_TAR" --name busybox
	id=$(sessionctl create --image busybox)
	pid=$(sessionctl inspect --json "$id" | jq .pid)
	not dd if=/dev/zero of="$SESSIONCTL_ROOT/filler" bs=1k

	run -1 sessionctl create --image busybox
	assert_output --partial 'free some space'
	run -125 sessionctl exec "$id" touch unrecorded
	assert_output --partial 'cannot record'
	sessionctl destroy "$id"
	gone "$pid"

	rm "$SESSIONCTL_ROOT/filler"
	sessionctl run --image busybox true
	eventually prints '[]' sessionctl ls --json
	sessionctl shutdown
	umount "$SESSIONCTL_ROOT"
}
