#!/usr/bin/env bats
# The host runs out of something, or loses it. The answer is clear, nothing is left or lost,
# nothing opens, and service resumes. faults_steps.bats fails single system calls.

load ../lib/harness
load ../lib/holdings

ALLOW=(--allow 'api.example.com,203.0.113.12/32')

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	reset_hosts
}

teardown() {
	echo 'nameserver 203.0.113.53' >"$TESTNET/etc/resolv.conf"
	[[ -z ${cgroup-} ]] || echo max >"$cgroup/pids.max"
	sessionctl destroy --all >/dev/null
}

# note_start SESSIONS: once only that many are left.
note_start() {
	eventually has_links "$1"
	eventually note_holdings start
}

fetch() {
	sessionctl exec -n -q "$1" -- wget -qO- "http://$2/"
}

# serves_as_listed SESSION
serves_as_listed() {
	eventually prints 'hello from api.example.com' fetch "$1" api.example.com
	not fetch "$1" collect.example.net
	not fetch "$1" 203.0.113.11
	refute_hosts_saw 203.0.113.11
}

# create_fails_cleanly CAUSE OPTION...
create_fails_cleanly() {
	note_start 0
	run -1 sessionctl create --image busybox "${ALLOW[@]}" "${@:2}"
	assert_output --partial "$1"
	eventually holds_as_noted start
	prints '[]' sessionctl ls --json
}

# starve SET-ROOM CAUSE ARGUMENT...: runs sessionctl with room for 0, 1, 2... more of something,
# until it succeeds. SET-ROOM takes that number, or none to lift the limit.
starve() {
	local room
	for ((room = 0; room < 40; room++)); do
		"$1" "$room"
		run sessionctl "${@:3}"
		"$1"
		((status != 0)) || break
		assert_output --regexp "^sessionctl: .*($2)"
	done
	assert_success
	((room > 0))
}

# leave_descriptors PID [COUNT]
leave_descriptors() {
	local limit=1024
	if (($# > 1)); then
		limit=$(comm -23 <(seq 0 200 | sort) <(find "/proc/$1/fd" -printf '%f\n' | sort) |
			sort -n | sed -n "$(($2 + 1))p")
	fi
	# As its own user, who needs no capability for that.
	setpriv --reuid "$(($(ps -o uid= -p "$1")))" --regid "$(($(ps -o gid= -p "$1")))" \
		--keep-groups prlimit --pid "$1" --nofile="$limit:"
}

# One more, for the caller's connection.
leave_manager_descriptors() {
	leave_descriptors "$(manager_pid)" ${1:+$(($1 + 1))}
}

@test "a mount that fails in the sandbox" {
	create_fails_cleanly /bin/busybox/x --mount "$BATS_TEST_TMPDIR:/bin/busybox/x"
	prints '[]' sessionctl ls -a --json
}

@test "an image whose files have gone" {
	local trees=$SESSIONCTL_ROOT/images/v1/trees
	mkdir away
	mv "$trees"/* away
	create_fails_cleanly 'import it again'
	mv away/* "$trees"
}

@test "a manager that runs out of descriptors, at every step of a run and of an import" {
	local id
	id=$(sessionctl create --image busybox "${ALLOW[@]}")
	note_start 1
	starve leave_manager_descriptors 'open files' run --image busybox "${ALLOW[@]}" true
	eventually holds_as_noted start
	echo text >file
	tar -cf small.tar file
	starve leave_manager_descriptors 'open files' image import small.tar --name small
	sessionctl image rm small
	eventually holds_as_noted start
	serves_as_listed "$id"
}

@test "with no descriptor to spare a session is destroyed, and a caller waits its turn" {
	local id
	note_start 0
	id=$(sessionctl create --image busybox "${ALLOW[@]}")
	leave_manager_descriptors 0
	sessionctl destroy "$id"
	leave_manager_descriptors
	eventually holds_as_noted start

	leave_descriptors "$(manager_pid)" 0
	sessionctl run --image busybox echo served >said 3>&- &
	eventually prints 1 sh -c "ss -Hxl src '*/sessiond.sock' | awk '{ n += \$3 } END { print n }'"
	leave_manager_descriptors
	ends_with 0 $!
	prints served cat said
}

@test "an inspected connection that finds the manager with no descriptors ends alone" {
	local id gateway room
	echo 'network: {allow: [{host: api.example.com, methods: [GET]}]}' >rules.yaml
	id=$(sessionctl create --image busybox --environment rules.yaml)
	eventually has_links 1 # until then, earlier sessions may yet free a descriptor
	gateway=$(gateway_pid)
	mkfifo turns
	# shellcheck disable=SC2016 # the session expands it
	sessionctl exec -q "$id" sh -c 'while read -r turn; do
		echo "$turn $(wget -qO- http://api.example.com/ || echo failed)"; done' <>turns >said 3>&- &
	echo before >turns
	eventually grep -x 'before hello from api.example.com' said
	for room in 0 1; do
		reset_hosts
		leave_descriptors "$(manager_pid)" $room
		echo $room >turns
		eventually grep -x "$room failed" said
		leave_manager_descriptors
		eventually assert_hosts_saw '^tcp 203.0.113.10:80'
	done
	echo after >turns
	eventually grep -x 'after hello from api.example.com' said
	prints "$gateway" gateway_pid
	sessionctl destroy "$id"
	wait $! || true
}

@test "a gateway that runs out of descriptors lets nothing through, and then serves again" {
	local id
	id=$(sessionctl create --image busybox "${ALLOW[@]}")
	sessionctl exec -n "$id" true # by its end, the gateway has taken the session in
	leave_descriptors "$(gateway_pid)" 0
	not sessionctl exec -n --timeout 1s "$id" -- wget -qO- http://api.example.com/
	not fetch "$id" 203.0.113.11
	refute_hosts_saw
	leave_descriptors "$(gateway_pid)"
	serves_as_listed "$id"
}

# leave_processes [COUNT]: others take the rest of $cgroup's 60. A lower limit would not do, as the
# manager would refuse sessions before it tried.
leave_processes() {
	while (($# && $(<"$cgroup/pids.current") < 60 - ${1-0})); do
		sleep 1000 3>&- &
		hogs+=($!)
		echo $! >"$cgroup/members/cgroup.procs"
	done
	while (($(<"$cgroup/pids.current") > 60 - ${1-5})); do
		# Until its exec it is a copy of this shell, which would take TERM for the end of the test.
		kill -KILL "${hogs[-1]}"
		wait "${hogs[-1]}" || true
		unset 'hogs[-1]'
	done
}

@test "a host that runs out of processes, at every step of a run and of an import" {
	local id gateway hogs=()
	start_manager_with_pids 60
	id=$(sessionctl create --image busybox "${ALLOW[@]}")
	note_start 1
	starve leave_processes 'processes' run --image busybox "${ALLOW[@]}" true
	eventually holds_as_noted start
	starve leave_processes 'processes' image import "$TOOLS_TAR" --name tools
	sessionctl image rm tools
	eventually holds_as_noted start

	# No gateway can replace this one until there is room.
	gateway=$(gateway_pid)
	echo 0 >"$cgroup/pids.max"
	kill -KILL "$gateway"
	eventually grep -q 'cannot start .*session-gateway' "$SESSIONCTL_ROOT/sessiond.log"
	not nsenter -n -t "$(init_of "$id")" curl -m 1 http://203.0.113.12/
	refute_hosts_saw
	echo max >"$cgroup/pids.max"
	serves_as_listed "$id"
	kill "${hogs[@]}"
}

# Twice, since ext4 gives back what it had only reserved once it has written the rest.
fill_state_disk() {
	for _ in 1 2; do
		not dd if=/dev/zero of="$SESSIONCTL_ROOT/filler" bs=1k oflag=append conv=notrunc
		sync -f "$SESSIONCTL_ROOT"
	done
}

@test "a full state disk refuses new work, loses no record, and still lets sessions be destroyed" {
	local kept doomed pid
	new_root
	truncate -s 32M disk
	mkfs.ext4 -q -m 0 -b 4096 disk
	mount -o loop disk "$SESSIONCTL_ROOT"
	give_to_user "$SESSIONCTL_ROOT"
	sessionctl image import "$BUSYBOX_TAR" --name busybox
	kept=$(sessionctl create --image busybox "${ALLOW[@]}")
	doomed=$(sessionctl create --image busybox)
	pid=$(init_of "$doomed")
	sessionctl exec "$kept" touch recorded
	note_start 2
	fill_state_disk

	run -1 sessionctl create --image busybox
	assert_output --partial 'free some space'
	run -1 sessionctl image import "$TOOLS_TAR" --name tools
	assert_output --regexp 'space|full'
	run -125 sessionctl exec "$kept" touch unrecorded
	assert_output --partial 'cannot record'
	run -1 sessionctl allow "$kept" collect.example.net
	assert_output --partial 'free some space'
	eventually holds_as_noted start
	sessionctl destroy "$doomed"
	gone "$pid"

	rm "$SESSIONCTL_ROOT/filler"
	serves_as_listed "$kept"
	eventually sh -c "sessionctl events $doomed | grep session.ended"
	fill_state_disk
	kill_manager
	run sessionctl ls
	((status == 0)) || assert_output --regexp 'space|full'

	rm "$SESSIONCTL_ROOT/filler"
	prints recorded sessionctl exec "$kept" ls
	sessionctl events --json "$kept" | grep -F '["touch","recorded"]'
	serves_as_listed "$kept"
	sessionctl run --image busybox true
	prints "$kept" jq -r '.[].id' < <(sessionctl ls --json)
	sessionctl shutdown
	eventually umount "$SESSIONCTL_ROOT"
	new_root
}

@test "without DNS, names fail with a reason, and addresses and open connections go on" {
	local id servers
	id=$(sessionctl create --image busybox "${ALLOW[@]}")
	sessionctl exec -d "$id" -- sh -c 'mkfifo in; nc api.example.com 25 <>in >out'
	eventually sessionctl exec -n "$id" test -s out

	for servers in 'nameserver 203.0.113.127' '' 'nameserver nonsense'; do
		echo "$servers" >"$TESTNET/etc/resolv.conf"
		: >"$TESTNET/hosts.log"
		run -1 fetch "$id" api.example.com
		assert_output --regexp '502 cannot reach api.example.com:80: .*(resolve|no answer)'
		not fetch "$id" collect.example.net
		refute_hosts_saw '^(tcp|http) .*:80'
		prints 'hello from 203.0.113.12' \
			sessionctl run --image busybox "${ALLOW[@]}" -- wget -qO- http://203.0.113.12/
	done
	sessionctl exec -n "$id" -- sh -c 'echo still open >in'
	eventually sessionctl exec -n "$id" grep 'still open' out
	assert_json 'map(select(.type == "net.failed")) | length == 3' \
		"$(sessionctl events --json "$id" | jq -s .)"

	echo 'nameserver 203.0.113.53' >"$TESTNET/etc/resolv.conf"
	serves_as_listed "$id"
}
