# A command's input and output behave as a local command's do.
# shellcheck disable=SC2016 # the sessions' shells expand these

load ../lib/harness

setup_file() {
	start_manager
	import_images
	sessionctl create --image busybox --name box
	head -c 64M /dev/urandom >"$BATS_FILE_TMPDIR/random"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	random=$BATS_FILE_TMPDIR/random
}

# read_offset PID: how far it has read its standard input.
read_offset() {
	awk '$1 == "pos:" { print $2 }' "/proc/$1/fdinfo/0"
}

has_stalled() {
	local before
	before=$(read_offset "$1")
	sleep 0.3
	((before > 0 && before == $(read_offset "$1")))
}

@test "output and errors stay apart, byte for byte" {
	sessionctl exec box -- sh -c 'printf "a\r\n\0\377"; printf "\033b" >&2' >out 2>err
	cmp out <(printf 'a\r\n\0\377')
	cmp err <(printf '\033b')
}

@test "64 MiB pass through cat to a slow reader, unchanged and in bounded memory" {
	mkfifo slow
	sessionctl exec box -- cat <"$random" >slow 3>&- &
	client=$!
	exec {reader}<slow

	# Whatever has been read and not delivered is in somebody's memory.
	eventually has_stalled "$client"
	assert [ "$(read_offset "$client")" -lt $((8 << 20)) ]

	{
		for _ in {1..32}; do
			dd bs=64K count=3 iflag=fullblock status=none
			sleep 0.01
		done
		cat
	} <&"$reader" | cmp - "$random"
	ends_with 0 "$client"
}

write_then_exit() {
	local i
	for ((i = 0; i < 125; i++)); do
		sessionctl exec -n box -- sh -c 'echo $0; echo $0 >&2' "$i" || return
	done >"out.$1" 2>"err.$1"
}

@test "500 runs of write-then-exit lose nothing" {
	for lane in 1 2 3 4; do
		write_then_exit "$lane" 3>&- &
		lanes+=($!)
	done
	for job in "${lanes[@]}"; do
		wait "$job"
	done
	for file in {out,err}.{1..4}; do
		seq 0 124 | cmp - "$file"
	done
}

@test "a large write just before the exit arrives whole" {
	sessionctl exec box -- sh -c 'seq 300000; seq 200000 >&2; exit 3' >out 2>err || code=$?
	assert_equal "${code-0}" 3
	seq 300000 | cmp - out
	seq 200000 | cmp - err
}

@test "output streams while the command runs, and input while it reads" {
	mkfifo in
	sessionctl exec box -- sh -c 'echo first; read -r line; echo "got $line"' <in >out 3>&- &
	client=$!
	exec {writer}>in
	eventually prints first cat out
	echo second >&"$writer"
	ends_with 0 "$client"
	prints $'first\ngot second' cat out
}

@test "true returns with standard input open and silent" {
	mkfifo silent
	timeout 20 sessionctl exec box -- true <>silent
	timeout 20 sessionctl run --image busybox -- true <>silent
}

@test "-n leaves the caller's input unread" {
	prints $'one\ntwo' sh -c 'while read -r word; do sessionctl exec -n box -- sh -c "cat; echo $word"; done' \
		<<<$'one\ntwo'
}

@test "input that cannot be read does not pass for its end, unless it never was an input" {
	run -125 sessionctl exec box -- wc -c </etc
	assert_output --partial 'cannot read standard input'
	prints 0 sessionctl exec box -- wc -c 0>/dev/null
}

@test "a command that stops reading is not held up by endless input" {
	prints y sh -c 'yes | timeout 20 sessionctl exec box -- head -n 1'
}

@test "a reader that goes away gives the command SIGPIPE" {
	run -0 bash -c 'timeout 20 sessionctl exec box -- yes | head -n 1; echo "${PIPESTATUS[0]}"'
	assert_output $'y\n141'
}

@test "output that cannot be written is a failure, not a silent loss" {
	run -125 sh -c 'sessionctl exec box -- echo lost >/dev/full'
	assert_output --partial 'No space left on device'
}

@test "closed standard streams do no harm" {
	sessionctl exec box -- sh -c 'cat; echo out; echo err >&2' <&- >&- 2>&-
}

@test "/dev/stdin, /dev/stdout and /dev/stderr work for any user" {
	for user in root nobody 1234; do
		run -0 --separate-stderr sessionctl exec -u "$user" box -- \
			sh -c 'cat /dev/stdin >/dev/stdout; echo err >/dev/stderr' <<<in
		assert_output in
		assert_stderr err
	done
}

@test "the caller's descriptors never enter the session" {
	touch in
	sessionctl exec box -- sh -c 'for fd in /proc/$$/fd/*; do readlink $fd; done; :' <in >out 7>extra
	run -0 sed 's/\[.*//' out
	assert_output $'pipe:\npipe:\npipe:'

	# The caller's pipe is not passed along either.
	sessionctl exec box -- stat -Lc %i /dev/stdout | { cat && stat -Lc %i /dev/stdin; } >inodes
	prints 2 sh -c 'sort -u inodes | wc -l'
}

@test "50 commands run at once, each with its own streams" {
	for i in {1..50}; do
		sessionctl exec box -- sh -c 'touch /tmp/up.$0; until [ -e /tmp/go ]; do sleep 0.2; done; cat' \
			"$i" <<<"text $i" >"out.$i" 3>&- &
		clients+=($!)
	done
	eventually prints 50 sessionctl exec box -- sh -c 'ls /tmp/up.* | wc -l'
	sessionctl exec box -- touch /tmp/go
	for i in {1..50}; do
		wait "${clients[i - 1]}"
		assert_equal "$(<"out.$i")" "text $i"
	done
}
