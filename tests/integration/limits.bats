#!/usr/bin/env bats
# Scratch, memory, process and CPU limits, and what happens where they cannot be enforced.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness

# Holds about $1 MiB in a variable.
hog() {
	printf 'x=$(yes | head -c %dm); echo survived' "$1"
}

@test "scratch full of bytes gives ENOSPC, says so, and rm still runs" {
	local id
	id=$(sessionctl create --image busybox --memory 64M --scratch 16M)
	sessionctl exec "$id" sh -c 'head -c 10m /dev/zero >/tmp/a'
	run -1 sessionctl exec "$id" sh -c 'cat /dev/zero >"$HOME/b"'
	assert_output --partial 'No space left on device'
	assert_output --partial 'scratch space of 16M is full'
	sessionctl exec "$id" rm /tmp/a /root/b
	prints '' sessionctl exec "$id" sh -c 'head -c 10m /dev/zero >/dev/shm/c 2>&1'
	sessionctl destroy "$id"
}

@test "scratch full of inodes gives ENOSPC, and rm still runs" {
	local id
	id=$(sessionctl create --image busybox --memory 32M)
	run sessionctl exec "$id" sh -c 'mkdir d; i=0; while true >d/$i; do i=$((i + 1)); done'
	assert_output --partial 'No space left on device'
	refute_output --partial 'out of memory'
	sessionctl exec "$id" rm -r d
	sessionctl exec "$id" touch again
	sessionctl destroy "$id"
}

@test "a memory hog is killed and reported, and the session lives on" {
	local id
	id=$(sessionctl create --image busybox --memory 32M)
	prints survived sessionctl exec "$id" sh -c "$(hog 2)"
	run -137 sessionctl exec "$id" sh -c "$(hog 64)"
	assert_output --partial 'memory limit of 32M'
	run -0 api POST "/v1/sessions/$id/exec" -d "$(jq -n --arg s "$(hog 64)" '{argv: ["sh", "-c", $s]}')"
	assert_json '.oom_killed and .exit_code == 137 and .notices[0].cause == "memory"'

	run -0 api POST "/v1/sessions/$id/exec" -d '{"argv": ["sh", "-c", "kill -9 $$"]}'
	assert_json '(.oom_killed | not) and .exit_code == 137 and .notices == []'
	sessionctl destroy "$id"
}

@test "a command that offers init to the kernel ends its own session, as out of memory" {
	local id
	id=$(sessionctl create --image busybox --memory 32M)
	not sessionctl exec "$id" sh -c 'echo 1000 >/proc/1/oom_score_adj; echo 0 >/proc/self/oom_score_adj
		for i in $(seq 12); do dd if=/dev/zero bs=4M count=1 | sleep 20 & done; wait'
	end_reason() { sessionctl inspect --json "$id" | jq -r .end_reason; }
	eventually prints out_of_memory end_reason
}

@test "a fork bomb stays within its limit, spares its neighbour, and can be destroyed" {
	needs_root "it counts processes by the session's own uid"
	local id neighbour uid
	id=$(sessionctl create --image busybox --pids 32 --cpus 0.2 --memory 64M)
	neighbour=$(sessionctl create --image busybox)
	uid=$(sessionctl inspect --json "$id" | jq .first_uid)

	run sessionctl exec "$id" sh -c 'for i in $(seq 100); do sleep 1000 & done'
	assert_output --partial 'limit of 32 processes'
	(($(pgrep -c -u "$uid") <= 32))
	sessionctl destroy "$id"

	id=$(sessionctl create --image busybox --pids 32 --cpus 0.2 --memory 64M)
	uid=$(sessionctl inspect --json "$id" | jq .first_uid)
	sessionctl exec -d "$id" sh -c 'f() { while true; do (f &) 2>/dev/null; done; }; f'
	eventually bash -c "((\$(pgrep -c -u $uid) > 10))"
	prints fine sessionctl exec "$neighbour" echo fine
	sessionctl destroy "$id" "$neighbour"
	not pgrep -u "$uid"
}

@test "a CPU limit reaches the kernel" {
	local id quota
	id=$(sessionctl create --image busybox --cpus 0.25)
	quota=$(find /sys/fs/cgroup -path "*/$id/cpu.max" -o -path "*/$id/cpu.cfs_quota_us" 2>/dev/null) || :
	run -0 cat "$quota"
	assert_output --regexp '^25000( 100000)?$'
	sessionctl exec -d "$id" sh -c 'while true; do true; done'
	eventually grep -q '^nr_throttled [1-9]' "${quota%/*}/cpu.stat"
	sessionctl destroy "$id"
	[[ ! -e ${quota%/*} ]]
}

@test "without cgroups, a limit that is asked for is an error and a default one a warning" {
	new_root
	unshare --mount env -u SESSIOND_CGROUP_PARENT sh -c \
		'mount -o remount,bind,ro /sys/fs/cgroup
		for m in /sys/fs/cgroup/*/; do ! mountpoint -q "$m" || mount -o remount,bind,ro "$m"; done
		sessiond --root "$SESSIONCTL_ROOT" --daemon' 3>&- 4>&-
	sessionctl image import "$BUSYBOX_TAR" --name busybox

	local limit
	for limit in --memory=64M --pids=64 --cpus=1; do
		run -1 sessionctl create --image busybox "$limit"
		assert_output --partial 'cannot enforce'
	done
	prints '[]' sessionctl ls -a --json

	run -0 --separate-stderr sessionctl create --image busybox
	assert_stderr --partial 'default memory limit is not enforced'
	assert_json '.warnings | any(contains("memory limit is not enforced"))' \
		"$(sessionctl inspect --json "$output")"
	assert_json '.checks | any(.name == "memory limit" and .status == "warning" and .remedy != "")' \
		"$(sessionctl doctor --json)"
}

@test "a timeout ends hundreds of busy processes under a small CPU limit" {
	local id
	id=$(sessionctl create --image busybox --cpus 0.3)
	run -124 sessionctl exec --timeout 2s "$id" sh -c \
		'for i in $(seq 200); do setsid sh -c "sleep 1; while true; do true; done" & done; wait'
	refute_output --partial 'may still be running'
	prints 0 running_in "$id" -x sh
	# Only real root's manager can raise a priority, so only there is it reset.
	prints "$((EUID == 0 ? 0 : $(nice)))" sessionctl exec "$id" awk '{ print $19 }' /proc/self/stat
}

@test "TCP buffers count against memory" {
	run sessionctl run "${TOOLS[@]}" --memory 32M python3 -c '
import socket
server = socket.create_server(("127.0.0.1", 0), backlog=200)
held, total = [], 0
for _ in range(60):
    held.append(socket.create_connection(server.getsockname()))
    held[-1].setblocking(False)
    try:
        while True:
            total += held[-1].send(bytes(65536))
    except BlockingIOError:
        print(total >> 20, flush=True)'
	(($(grep -x '[0-9]*' <<<"$output" | tail -1) < 64))
}
