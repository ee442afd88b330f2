#!/usr/bin/env bats
# What a command can do to its session's init, and what it gets of the manager's.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness
load containment

@test "a session sees only its own processes" {
	prints 'session-init session-monitor sh' inside 'set -- /proc/[0-9]*/comm; echo $(cat "$@" | sort)'
}

@test "a command can neither read nor kill init" {
	local id
	id=$(sessionctl create --image busybox -e TOKEN=hidden)
	not sessionctl exec "$id" cat /proc/1/environ
	not sessionctl exec "$id" readlink /proc/1/fd/3
	not sessionctl exec "$id" cat /proc/1/exe
	not sessionctl exec "$id" sh -c 'true </proc/1/mem'
	not sessionctl exec "$id" sh -c 'readlink /proc/$PPID/fd/* || true </proc/$PPID/mem'
	sessionctl exec "$id" sh -c 'kill -TERM 1; kill -KILL 1; kill -STOP 1'
	prints alive sessionctl exec "$id" echo alive
}

@test "a command cannot starve init, and so outlast its CPU budget" {
	local id change
	echo 'budget: {cpu: 1s}' >"$BATS_TEST_TMPDIR/budget.yaml"
	id=$(sessionctl create "${TOOLS[@]}")
	for change in 'prlimit --nofile=0 --pid' 'renice -n 19 -p' 'renice -n 19 -g' 'chrt --idle -p 0' \
		'taskset -p $(taskset -p $$ | sed "s/.* //")'; do
		sessionctl exec "$id" sh -c "$change \$\$"
		not sessionctl exec "$id" sh -c "$change 1"
	done
	not sessionctl exec "$id" renice -n 19 -u 0

	# The signal wakes init, whose next poll() would then fail.
	run -137 sessionctl run "${TOOLS[@]}" --environment "$BATS_TEST_TMPDIR/budget.yaml" --timeout 60s \
		sh -c 'prlimit --nofile=0 --pid 1; kill -CHLD 1; while true; do true; done'
	assert_output --partial 'budget of CPU time is spent'
}

@test "init's program is a sealed copy, and init holds no folder of the host's" {
	local init
	init=$(init_of "$(sessionctl create --image busybox --mount "$BATS_TEST_TMPDIR:/m")")
	prints '/memfd:session-init (deleted)' readlink "/proc/$init/exe"
	prints 555 stat -Lc %a "/proc/$init/exe"
	run -0 python3 -c 'import fcntl, sys; print(fcntl.fcntl(open(sys.argv[1]), fcntl.F_GET_SEALS) & 15)' \
		"/proc/$init/exe"
	assert_output 15
	folders() { find -L "/proc/$init/"{fd/*,cwd} -maxdepth 0 -type d; }
	eventually prints "/proc/$init/cwd" folders
	assert [ "/proc/$init/cwd" -ef "/proc/$init/root" ]
}

@test "a command inherits nothing from a manager that was started carelessly" {
	new_root
	(
		trap '' HUP INT QUIT TERM PIPE USR1 CHLD
		ulimit -n "$(ulimit -Hn)"
		umask 077
		SECRET=hunter2 env --block-signal=USR2,ALRM sessiond --root "$SESSIONCTL_ROOT" --daemon \
			3>&- 4>&- 7>"$BATS_TEST_TMPDIR/extra" 200</
	)
	id=$(CALLER=hunter2 sessionctl create --image "$BUSYBOX_TAR")

	run -0 sessionctl exec "$id" -- cat /proc/self/status
	assert_line $'SigIgn:\t0000000000000000'
	assert_line $'SigBlk:\t0000000000000000'
	assert_line $'Umask:\t0022'
	prints 1024 sessionctl exec "$id" -- sh -c 'ulimit -n'
	prints $'0\n1\n2' sessionctl exec "$id" -- sh -c 'ls /proc/$$/fd; :'
	prints $'HOME\nPATH' sh -c 'CALLER=hunter2 sessionctl exec "$0" -- env | cut -d= -f1 | sort' "$id"

	# Nor does its init hold them.
	init=$(init_of "$id")
	not grep -q hunter2 "/proc/$init/environ"
	run readlink "/proc/$init/fd/"* # it may just be closing the last command's
	assert_line --partial socket:
	refute_line --regexp '^/$|extra'
}

# The kernel starts no piped handler for a process whose limit is exactly 1.
@test "the core limit stays 1, and programs that lower it go on" {
	[[ $(ulimit -Hc) != 0 ]] || skip "the hard core limit is 0 here"
	new_root
	(ulimit -Sc 0 && start_manager)
	import_images
	run -0 inside 'ulimit -c 0 && grep core /proc/self/limits'
	assert_output --regexp 'size +1 +1 +bytes'
	run -0 sessionctl run "${TOOLS[@]}" ssh-agent grep core /proc/self/limits
	assert_output --regexp 'size +1 +1 +bytes'
}

@test "a manager whose hard core limit is 0 raises it for its sessions" {
	needs_root "only root can raise a hard limit"
	(ulimit -c 0 && ulimit -c 1) || skip "root lacks CAP_SYS_RESOURCE here"
	new_root
	(ulimit -c 0 && start_manager)
	run -0 sessionctl run --image "$BUSYBOX_TAR" grep core /proc/self/limits
	assert_output --regexp 'size +1 +1 +bytes'
}

@test "a variable's value never reaches the disk" {
	local id
	id=$(sessionctl create --image busybox -e KEY=v4lue-one)
	prints v4lue-one sessionctl exec -e OTHER=v4lue-two "$id" sh -c 'echo $KEY'
	grep -rqF 'echo $KEY' "$SESSIONCTL_ROOT"
	not grep -rq v4lue "$SESSIONCTL_ROOT"
}
