# Background commands, and a session's lifetime.

load ../lib/harness

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	s=$(sessionctl create --image busybox)
}

teardown() {
	sessionctl destroy --all
}

state_is() {
	assert_json ".state == \"$2\"" "$(sessionctl inspect --json "$1")"
}

@test "attach shows recent output and then live output, and leaving kills nothing" {
	e=$(sessionctl exec -d "$s" sh -c 'echo early; until [ -e go ]; do sleep .05; done; echo late >&2; exit 3')
	for signal in TERM HUP KILL; do
		sessionctl attach "$s" "$e" >"$signal" 3>&- &
		eventually prints early cat "$signal"
		kill "-$signal" $!
		eventually gone $!
	done
	prints early eval "timeout 20 sessionctl attach $s $e | head -n 1"
	run -0 sessionctl execs "$s"
	assert_line --regexp "^$e +running +- .* sh -c echo early"

	sessionctl attach "$s" "$e" >out 2>err 3>&- &
	eventually prints early cat out
	sessionctl exec "$s" touch go
	ends_with 3 $!
	prints late cat err
	run -3 sessionctl attach "$s" "$e"
	assert_output $'early\nlate'
}

@test "wait gives the exit status, also afterwards; signal takes a name or a number" {
	for row in ':143' 'sigint:130' '9:137'; do
		e=$(sessionctl exec -d "$s" sleep 100)
		sessionctl wait "$s" "$e" 3>&- &
		signal=${row%:*}
		sessionctl signal "$s" "$e" ${signal:+"$signal"}
		ends_with "${row#*:}" $!
	done
	run -1 sessionctl signal "$s" "$e" NOSUCH
	assert_output --partial 'no signal'
	run -125 sessionctl wait "$s" nosuch
	sessionctl destroy "$s"
	run -137 sessionctl wait --json "$s" "$e"
	assert_json '.signal == 9'
}

@test "attach -i feeds a command that was started with input open" {
	e=$(sessionctl exec -di "$s" tr a-z A-Z)
	prints HELLO sessionctl attach -i "$s" "$e" <<<hello
	e=$(sessionctl exec -d "$s" sleep 100)
	run -125 sessionctl attach -i "$s" "$e"
	assert_output --partial 'takes no input'
}

@test "on a terminal, Ctrl-] leaves a shell that can be joined again" {
	e=$(sessionctl exec -dt -e 'PS1=ready> ' "$s" sh)
	on_terminal 30x100 'await:ready>' $'type:x=41; stty size\r' 'await:30 100' $'type:\x1d' -- \
		sessionctl attach -i "$s" "$e"
	run -42 on_terminal 30x100 'await:ready>' $'type:exit $((x + 1))\r' -- \
		sessionctl attach -i "$s" "$e"
}

@test "pause and resume" {
	prints "$s" sessionctl pause "$s"
	state_is "$s" paused
	run -125 sessionctl exec "$s" true
	assert_output --partial paused
	prints "$s" sessionctl resume "$s"
	sessionctl exec "$s" true
}

@test "--ttl and --idle-timeout end a session, and extend moves both" {
	short=$(sessionctl create --image busybox --ttl 100ms)
	idle=$(sessionctl create --image busybox --idle-timeout 100ms)
	sessionctl extend "$s" --ttl 2h --idle-timeout 90m
	eventually state_is "$short" ended
	eventually state_is "$idle" ended
	assert_json 'map(.end_reason)[-2:] == ["ttl", "idle_timeout"]' "$(sessionctl ls -a --json)"

	sessionctl exec "$s" sh -c 'head -c 3145728 /dev/zero >f'
	run -0 sessionctl inspect "$s"
	assert_line --regexp '^time_left: +(1h5.m|2h)$'
	assert_line --regexp '^idle_timeout: +1h30m$'
	assert_line --regexp '^  scratch_bytes: +3(\.[0-9]+)?M$'
	assert_line --regexp '^  memory_bytes: +[0-9.]+M$'
	assert_line --regexp '^  cpu_ms: +[0-9.]+s$'
	assert_line --regexp '^    bytes_sent: +[0-9]'
	assert_json '.expires_at == null' "$(sessionctl extend --json "$s" --ttl 0)"
}

@test "a repeat with an idempotency key gives the same session, from an image file too" {
	cp "$BUSYBOX_TAR" new.tar
	id=$(sessionctl create --image new.tar --idempotency-key 'order 7')
	prints "$id" sessionctl create --image new.tar --idempotency-key 'order 7'
	run -1 sessionctl create --image new.tar --idempotency-key 'order 7' --memory 64M
	assert_json 'length == 2' "$(sessionctl ls --json)"
}
