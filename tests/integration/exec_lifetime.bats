# When a command ends, what ends with it, and the status that says why.
# shellcheck disable=SC2016 # the sessions' shells expand these

load ../lib/harness

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	id=$(sessionctl create --image busybox)
}

teardown() {
	sessionctl destroy --all >/dev/null
}

@test "the status is the command's, or 128+N for signal N" {
	for code in 0 1 42 124 125 127 255; do
		run "-$code" sessionctl exec "$id" -- sh -c "exit $code"
		refute_output
	done
	run -143 sessionctl exec "$id" -- sh -c 'kill -TERM $$'
	run -137 sessionctl exec "$id" -- sh -c 'kill -KILL $$'
	refute_output --partial memory
	run -42 sessionctl run --image busybox -- sh -c 'exit 42'
}

@test "a program that cannot start gives 127, 126 or 125, and the cause" {
	run -127 sessionctl exec "$id" -- nosuch
	assert_output 'sessionctl: nosuch: command not found'
	run -127 sessionctl exec "$id" -- 'echo hi'
	assert_output --partial 'sh -c'
	run -126 sessionctl exec "$id" -- /etc/passwd
	assert_output --partial 'cannot run /etc/passwd: Permission denied'
	run -125 sessionctl exec -w /nowhere "$id" -- true
	assert_output --partial 'cannot start in /nowhere'

	printf '#!/bin/sh\r\necho hi\r\n' | sessionctl exec "$id" -- sh -c 'cat >crlf; chmod +x crlf'
	run -127 sessionctl exec "$id" -- ./crlf
	assert_output --partial CRLF
	run -127 sessionctl run --image busybox -- nosuch
}

@test "a background child does not hold up the exit, and lives on until destroy" {
	prints hi timeout 20 sessionctl exec "$id" -- sh -c 'sleep 100 & echo hi'
	sessionctl exec "$id" -- sh -c '(while echo tick; do touch /tmp/alive; sleep 0.01; done) &' >/dev/null
	sessionctl exec "$id" -- rm -f /tmp/alive
	eventually sessionctl exec "$id" -- test -e /tmp/alive
	eventually prints 1 running 'sleep 100'

	sessionctl destroy "$id"
	prints 0 running 'sleep 100'
}

@test "a timeout ends the whole tree, children that called setsid too, and no other" {
	sessionctl exec "$id" -- sh -c 'sleep 300 &'
	run -124 timeout -s KILL 20 sessionctl exec --timeout 1s "$id" -- sh -c '
		trap "" TERM
		setsid sleep 30 &
		(setsid sh -c "sleep 30 & exit" &)
		sleep 30 &
		until [ "$(ps -o args | grep -c "^sleep 30$")" = 3 ]; do sleep 0.01; done
		echo all three run
		wait'
	assert_line --index 0 'all three run'
	assert_line --index 1 --regexp '^sessionctl: .*(timed out|time limit|timeout)'
	prints 0 running 'sleep 30'
	prints 1 running 'sleep 300'
}

@test "a timeout holds against a command that stops its parent, or whose output nobody reads" {
	run -124 timeout -s KILL 20 sessionctl exec --timeout 300ms "$id" -- \
		sh -c 'kill -STOP $PPID; sleep 31'
	prints 0 running 'sleep 31'

	mkfifo unread
	sessionctl exec --timeout 1s "$id" -- yes stuck >unread 3>&- &
	client=$!
	exec {reader}<unread
	read -r -u "$reader"
	eventually prints 0 running 'yes stuck'
	cat <&"$reader" >/dev/null
	ends_with 124 "$client"
}

@test "a command that ends in time is untouched by its timeout" {
	sessionctl exec --timeout 1s "$id" -- sh -c 'sleep 32 &'
	sleep 1.2
	prints 1 running 'sleep 32'
}

@test "a signal to the client reaches the command" {
	for signal in TERM INT HUP QUIT USR1 USR2; do
		sessionctl exec "$id" -- sh -c 'trap "echo got $0; exit 7" $0; echo ready; sleep 33 & wait' \
			"$signal" >"$signal.out" 3>&- &
		client=$!
		eventually grep -q ready "$signal.out"
		kill "-$signal" "$client"
		ends_with 7 "$client"
		grep -qx "got $signal" "$signal.out"
	done
}

@test "a signal gets past input and output that nobody reads" {
	mkfifo unread
	sessionctl exec "$id" -- yes blocked </dev/zero >unread 3>&- &
	client=$!
	exec {reader}<unread
	read -r -u "$reader"
	sleep 0.2
	kill -TERM "$client"
	ends_with 143 "$client"
}

@test "KILL to the client ends that exec, and others live" {
	sessionctl exec "$id" -- sleep 34 3>&- &
	other=$!
	sessionctl exec "$id" -- sh -c 'setsid sleep 35 & sleep 35; :' 3>&- &
	client=$!
	eventually prints 2 running 'sleep 35'
	eventually prints 1 running 'sleep 34'

	kill -KILL "$client"
	eventually prints 0 running 'sleep 35'
	prints 1 running 'sleep 34'
	kill -TERM "$other"
	ends_with 143 "$other"
}

@test "destroy ends a running command, and its caller is told" {
	sessionctl exec "$id" -- sleep 36 2>err 3>&- &
	client=$!
	eventually prints 1 running 'sleep 36'
	sessionctl destroy "$id"
	ends_with 137 "$client"
	grep -q '^sessionctl: .*session' err
}

@test "-d returns once the command has started, and the command outlives its caller" {
	exec_id=$(sessionctl exec -d "$id" -- sh -c 'until [ -e go ]; do sleep 0.02; done; seq 2000000; exit 9')
	sessionctl exec "$id" -- touch go
	eventually sh -c 'sessionctl events "$0" | grep "exec.exited.*$1.*exit_code=9"' "$id" "$exec_id"
	run -127 sessionctl exec -d "$id" -- nosuch
	assert_output --partial 'command not found'
}

@test "1,000 orphans under a pids limit of 64 leave no zombies, and fork still works" {
	sessionctl create --image busybox --pids 64 --name small

	# In batches: on a busy host, orphans that have yet to get the CPU could fill the limit.
	run -0 sessionctl exec --timeout 60s small -- sh -ec '
		for batch in $(seq 25); do
			for i in $(seq 40); do (true &); done
			until set -- /proc/[0-9]* && [ $# = 3 ]; do sleep 0.01; done
		done
		echo forked'
	assert_output forked

	# These are orphans of a command that is over, and so fall to pid 1.
	sessionctl exec small -- sh -c 'for i in $(seq 40); do sleep 0.2 >&- 2>&- & done'
	eventually prints $'session-init\nsession-monitor\nps' \
		sh -c 'sessionctl exec small -- ps -o comm | sed 1d'
}

no_sessions() {
	prints '[]' sessionctl ls --json && ! pgrep -x session-init
}

@test "run ends its session, with whatever the command left running" {
	sessionctl destroy "$id"
	sessionctl run --image busybox -- sh -c 'setsid sleep 37 & echo started'
	prints 0 running 'sleep 37'
	no_sessions
}

@test "KILL to run, 0 to 50 ms after its start, ends the session" {
	sessionctl destroy "$id"
	for ms in {0..20} 25 30 40 50; do
		sessionctl run --image busybox --label killed=yes -- sleep 38 3>&- &
		((ms == 0)) || sleep "${ms}e-3"
		kill -KILL $!
		wait $! || true
	done
	sessionctl run --image busybox --label killed=yes -- sleep 39 3>&- &
	eventually prints 1 running 'sleep 39'
	kill -KILL $!

	eventually no_sessions
	prints 0 running 'sleep 3[89]'
	assert_json 'length > 0' "$(sessionctl ls --all --label killed=yes --json)"
}
