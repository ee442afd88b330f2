# Finding, starting, examining and stopping the manager.

load ../lib/harness

setup_file() { :; }

setup() {
	new_root
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	sessionctl shutdown
}

@test "20 callers that race start one manager and unpack one image" {
	rmdir "$SESSIONCTL_ROOT"
	for i in {1..20}; do
		sessionctl create --image "$BUSYBOX_TAR" >"id.$i" 3>&- &
		callers+=($!)
	done
	for caller in "${callers[@]}"; do
		wait "$caller"
	done
	eventually prints "$(manager_pid)" pgrep -x -r D,R,S sessiond
	prints "$(sort id.*)" sh -c 'sessionctl ls --json | jq -r ".[].id" | sort'
	assert_json 'length == 1' "$(sessionctl image ls --json)"
}

@test "the manager keeps nothing of the caller that started it" {
	# The pipe would never end if the manager held it.
	SECRET=hunter2 timeout 20 sh -c 'sessionctl ls 2>&1 7>&1 | cat'
	pid=$(manager_pid)
	not grep -q hunter2 "/proc/$pid/environ"
	assert_not_equal "$(readlink "/proc/$pid/cwd")" "$PWD"
	assert_not_equal "$(ps -o sid= -p "$pid")" "$(ps -o sid= -p $$)"
}

@test "after a crash, the next call starts a manager" {
	sessionctl ls
	old=$(manager_pid)
	kill_manager
	sessionctl run --image "$BUSYBOX_TAR" -- true
	assert_not_equal "$(manager_pid)" "$old"
}

@test "that manager has the options of the last one, or does not start" {
	echo 'defaults: {limits: {pids: 77}}' >own.yaml
	start_manager --config own.yaml --listen 127.0.0.1:7071
	run -1 start_manager --listen 127.0.0.1:7072
	assert_output --partial 'already running'
	kill_manager
	cd /
	assert_json '.limits.pids == 77' "$(sessionctl inspect --json "$(sessionctl create --image "$BUSYBOX_TAR")")"
	curl -fsS http://127.0.0.1:7071/healthz

	kill_manager
	rm "$BATS_TEST_TMPDIR/own.yaml"
	run ! sessionctl ls
	assert_output --regexp "the last manager's --config.*own.yaml"

	start_manager --config <(echo 'retention: {age: 90d}')
	kill_manager
	run ! sessionctl ls
	assert_output --partial 'start sessiond yourself'

	start_manager
	kill_manager
	sessionctl ls
	not curl -fsS http://127.0.0.1:7071/healthz
}

@test "--root beats SESSIONCTL_ROOT, and managers do not share sessions or uids" {
	needs_root "an ordinary user has one range of ids"
	first=$SESSIONCTL_ROOT
	new_root
	one=$(sessionctl --root "$first" create --json --image "$BUSYBOX_TAR" --name same)
	two=$(sessionctl create --json --image "$BUSYBOX_TAR" --name same)
	assert_not_equal "$(jq .first_uid <<<"$one")" "$(jq .first_uid <<<"$two")"

	cd "$first/.."
	sessionctl shutdown --root "${first##*/}"
	sessionctl exec same -- true
}

@test "a state directory may have a long path, with spaces" {
	root="$SESSIONCTL_ROOT/a b:c,$(printf '%0200d' 0)"
	prints hi sessionctl --root "$root" run --image "$BUSYBOX_TAR" -- echo hi
	sessionctl --root "$root" shutdown
}

@test "a manager that cannot start gives its reason" {
	touch file
	run -1 sessionctl --root file/state ls
	assert_output --partial 'Not a directory'
	run -125 sessionctl --root /proc/nowhere run --image busybox true
	assert_output --regexp 'cannot start the manager: .*/proc/nowhere'
}

@test "doctor reports with or without a manager, and starts none" {
	run -0 sessionctl doctor
	assert_line --regexp '^ok +[^ ].*: '
	assert [ ! -e "$SESSIONCTL_ROOT/sessiond.sock" ]
	alone=$(sessionctl doctor --json | jq -c '.checks | map(.name)')

	sessionctl ls
	run -0 sessionctl doctor --json
	assert_json "$alone - (.checks | map(.name)) == []"
	assert_json '.checks | all(.status == "ok" or .remedy != "")'
}

@test "shutdown destroys the sessions, stops the manager and keeps the images" {
	sessionctl image import "$BUSYBOX_TAR"
	init=$(sessionctl create --json --image busybox | jq .pid)
	manager=$(manager_pid) gateway=$(gateway_pid)

	assert_json '. == {destroyed: 1}' "$(sessionctl shutdown --json)"
	gone "$init"
	gone "$manager"
	gone "$gateway"
	prints '' find "$SESSIONCTL_ROOT" -type s -o -name sessiond.pid

	prints '[]' sessionctl ls --json
	sessionctl run --image busybox -- true
}

@test "shutdown with no manager starts none, unless a crash left sessions" {
	prints '' sessionctl shutdown
	prints '' ls -A "$SESSIONCTL_ROOT"

	init=$(sessionctl create --json --image "$BUSYBOX_TAR" | jq .pid)
	kill_manager
	sessionctl shutdown
	gone "$init"
}
