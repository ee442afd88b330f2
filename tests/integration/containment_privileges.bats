#!/usr/bin/env bats
# Who a session's processes are: their namespaces, ids and capabilities.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness
load containment

@test "a session has all seven namespaces to itself" {
	local kind first second
	first=$(sessionctl create --image busybox)
	second=$(sessionctl create --image busybox)
	for kind in user mnt pid ipc uts cgroup net; do
		run sort -u < <(
			readlink "/proc/self/ns/$kind"
			sessionctl exec -n "$first" readlink "/proc/self/ns/$kind"
			sessionctl exec -n "$second" readlink "/proc/self/ns/$kind"
		)
		assert_equal "$kind ${#lines[@]}" "$kind 3"
	done
	prints "$first" sessionctl exec "$first" hostname
	prints / sessionctl exec "$first" sh -c 'cut -d: -f3 /proc/self/cgroup | sort -u'
}

@test "each session has its own 65,536 host ids, also under another manager" {
	needs_root "an ordinary user has one range"
	local ids=() id first
	for id in 1 2 3; do
		if ((id == 3)); then
			new_root
			import_images
		fi
		id=$(sessionctl create --image busybox)
		first=$(sessionctl inspect --json "$id" | jq .first_uid)
		prints "0 $first 65536" sessionctl exec "$id" sh -c 'echo $(cat /proc/self/uid_map)'
		prints "$first" stat -c %u "/proc/$(init_of "$id")/task"
		prints "0 $first 65536" sessionctl exec "$id" sh -c 'echo $(cat /proc/self/gid_map)'
		((first >= 65536 && first % 65536 == 0))
		ids+=("$first")
	done
	prints 3 sh -c 'printf "%s\n" "$@" | sort -u | wc -l' sh "${ids[@]}"
}

@test "root keeps eight capabilities, other users only the low ports, and none can be regained" {
	run -0 inside 'cat /proc/self/status'
	assert_line $'CapEff:\t00000000000004fb'
	assert_line $'CapBnd:\t00000000000004fb'
	assert_line $'NoNewPrivs:\t1'
	assert_line $'Seccomp:\t2'
	run -0 inside 'cat /proc/self/status' -u 1000
	assert_line $'CapEff:\t0000000000000400'
	assert_line $'CapPrm:\t0000000000000400'
}

@test "a setuid program gives nothing, wherever it is, and no file takes capabilities" {
	local id
	id=$(sessionctl create "${TOOLS[@]}" --rootfs ephemeral)
	sessionctl exec "$id" sh -ec 'for d in /etc /scratch /tmp /dev/shm /run; do
		install -m 6755 /usr/bin/grep $d/grep; test -u $d/grep; done'
	run -0 sessionctl exec -u 1000 "$id" sh -c 'for d in /etc /scratch /tmp /dev/shm /run; do
		$d/grep -E "^(Uid|Gid|CapPrm)" /proc/self/status; done | sort -u | xargs'
	assert_output 'CapPrm: 0000000000000400 Gid: 1000 1000 1000 1000 Uid: 1000 1000 1000 1000'

	run -1 sessionctl exec "$id" python3 -c 'import os, struct
os.setxattr("/tmp/grep", "security.capability", struct.pack("<5I", 0x2000001, 1 << 21, 0, 0, 0))'
	assert_output --partial PermissionError
}

@test "none of the manager's groups comes along, and no priority can be raised" {
	needs_root "it gives the manager groups"
	new_root
	setpriv --groups 4,6 sessiond --root "$SESSIONCTL_ROOT" --daemon 3>&- 4>&-
	grep -q '^Groups:.4 6' "/proc/$(manager_pid)/status"
	local id
	id=$(sessionctl create --image "$TOOLS_TAR" --mount /usr:/usr)
	grep -qx 'Groups:\s*' "/proc/$(init_of "$id")/status"
	prints 0 sessionctl exec "$id" id -G

	sessionctl exec "$id" sh -ec 'renice -n 1 $$; chrt --batch 0 true'
	not sessionctl exec "$id" sh -c 'renice -n -1 $$'
	not sessionctl exec "$id" chrt --fifo 1 true
	not sessionctl exec "$id" ionice -c realtime true
}
