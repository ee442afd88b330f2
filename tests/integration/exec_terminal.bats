# Commands on a terminal. on_terminal also checks that the caller's modes are put back.
# shellcheck disable=SC2016 # the sessions' shells expand these

load ../lib/harness

setup_file() {
	start_manager
	import_images
	sessionctl create --image busybox --name box
}

@test "the size is right at the first read" {
	for _ in {1..5}; do
		prints '50 132' on_terminal 50x132 -- sessionctl exec -t box -- stty size
	done
	prints '50 132' on_terminal 50x132 -- sessionctl run -it --image busybox -- stty size
}

@test "a resize arrives" {
	run -0 on_terminal 50x132 await:ready resize:40x100 'await:40 100' -- \
		sessionctl exec -t box -- sh -c 'trap "stty size; exit" WINCH; echo ready; while sleep 0.05; do :; done'
}

@test "Ctrl-C arrives, with -t and without" {
	for flag in -t -i; do
		run -130 on_terminal 24x80 await:ready type:$'\003' -- \
			sessionctl exec "$flag" box -- sh -c 'echo ready; exec sleep 40'
	done
	prints 0 running 'sleep 40'
}

@test "an interactive shell has job control, and survives Ctrl-C" {
	run -5 on_terminal 24x80 'await:# ' type:$'sh -c "echo $((6 * 7)); exec sleep 41"\r' await:42 \
		type:$'\003' 'await:# ' type:$'exit 5\r' -- sessionctl exec -t box sh
	refute_output --partial 'job control'
	prints 0 running 'sleep 41'
}

@test "what is typed is echoed once, and Ctrl-D ends the input" {
	prints $'ready\nhello\n6' on_terminal 24x80 await:ready type:$'hello\r' await:hello type:$'\004' -- \
		sessionctl exec -t box -- sh -c 'echo ready; wc -c'
}

@test "the terminal is the session's own, and any user can open it" {
	run -0 on_terminal 24x80 -- sh -c 'stat -Lc %d /dev/stdin
		sessionctl exec -t -u 1234 box -- sh -ec "stat -Lc %d /dev/stdin >/dev/tty; echo \$TERM >/dev/stdout"'
	assert_not_equal "${lines[0]}" "${lines[1]}"
	assert_line --index 2 xterm
}

@test "without -t the caller's terminal is out of reach" {
	run -0 on_terminal 24x80 -- sessionctl exec box -- \
		sh -c 'for fd in 0 1 2; do test -t $fd && echo terminal; done; (: >/dev/tty) || echo none'
	assert_line none
	refute_line terminal
}

@test "the caller's modes are put back after a signal, a timeout and a failure" {
	run -143 on_terminal 24x80 await:ready signal:TERM -- \
		sessionctl exec -t box -- sh -c 'echo ready; exec sleep 42'
	run -142 on_terminal 24x80 await:ready signal:ALRM -- \
		sessionctl exec -t box -- sh -c 'echo ready; exec sleep 42'
	run -124 on_terminal 24x80 -- sessionctl exec -t --timeout 200ms box -- sleep 42
	run -127 on_terminal 24x80 -- sessionctl exec -t box -- nosuch
}

@test "-t works with no terminal at the caller's end, and loses no output" {
	prints $'24 80\r' sessionctl exec -t box -- stty size </dev/null
	sessionctl exec -t box -- seq 50000 </dev/null | tr -d '\r' | cmp - <(seq 50000)
	run -0 timeout 20 sessionctl exec -t box -- wc -c < <(printf 'no newline')
	assert_output --partial 10
}
