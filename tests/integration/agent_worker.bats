# The worker for Claude Managed Agents: the real SDK, against a stand-in for the service.
# Plain build only: what is under test is JavaScript.
# shellcheck disable=SC2016 # the session's shell expands the commands

load ../lib/harness

WORKER=$REPO/cli/agent-worker/src/main.js

setup_file() {
	[[ $(node --version) != v1?.* ]] || return 0 # each test skips itself
	new_root
	start_tls_manager 127.0.0.1
	import_images
	cd "$BATS_FILE_TMPDIR" || return
	cat >agents.yaml <<-EOF
		name: agents
		image: tools
		mounts: [{source: /usr, target: /usr}]
		network: {allow: [api.example.com]}
	EOF
	sessionctl environment apply agents.yaml
	sessionctl tenant add acme

	mkdir greet
	printf '#!/bin/sh\necho hello from a skill\n' >greet/run
	chmod +x greet/run
	python3 -m zipfile -c skill.zip greet

	export ANTHROPIC_ENVIRONMENT_ID=env_test ANTHROPIC_ENVIRONMENT_KEY=canary-environment-key
	export ANTHROPIC_API_KEY=canary-api-key SKILL_ZIP=$PWD/skill.zip TMPDIR=$BATS_FILE_TMPDIR
	start_service 8701
	start_worker
	export FIRST_JOBS="$service $worker"
}

teardown_file() {
	# shellcheck disable=SC2086 # two pids
	[[ -z ${FIRST_JOBS-} ]] || kill $FIRST_JOBS
}

setup() {
	need_node 20
	reset_hosts
	conversation=c$BATS_TEST_NUMBER service='' worker=''
}

teardown() {
	tail -n 20 "$BATS_FILE_TMPDIR"/worker-*.log || true
	# shellcheck disable=SC2086 # either may be empty
	kill $service $worker 2>/dev/null || true
}

start_service() {
	export ANTHROPIC_BASE_URL=http://127.0.0.1:$1 SERVICE_LOG=$BATS_FILE_TMPDIR/service-$1.log
	node "$NODE_TESTS/agent-service.js" "$1" &>"$SERVICE_LOG" 3>&- 4>&- &
	service=$!
	eventually -t 60 service_saw listening
}

service_saw() {
	grep -qx "$1" "$SERVICE_LOG"
}

start_worker() {
	"$WORKER" --environment agents "$@" &>>"$BATS_FILE_TMPDIR/worker-${ANTHROPIC_BASE_URL##*:}.log" 3>&- 4>&- &
	worker=$!
}

# tool NAME INPUT: prints "ok: TEXT" or "error: TEXT".
tool() {
	curl -sS -m 90 "$ANTHROPIC_BASE_URL/test/$conversation/$1" --data-binary @- <<<"$2"
}

# shell COMMAND [MORE-KEYS]
shell() {
	local command=${1//\\/\\\\}
	command=${command//\"/\\\"}
	tool bash "{\"command\": \"${command//$'\n'/\\n}\"${2:+, $2}}"
}

# gives TEXT COMMAND...: the result is that text, which may hold the wildcard *.
gives() {
	run -0 "${@:2}"
	# shellcheck disable=SC2053
	[[ $output == ${1//\[/\\[} ]] || fail "expected: $1"$'\n'"got: ${output:0:2000}"
}

@test "bash is one shell that keeps its state and its background jobs" {
	gives 'ok: /scratch' shell 'pwd; cd /tmp; x=1; f() { echo "x is $x"; }; mkfifo go done'
	gives 'ok: (no output)' shell '(cat go; seq 100000; echo drained >done) &'
	gives $'ok: /tmp\nx is 1\ndrained' shell 'pwd; f; echo >go; cat done'
	gives $'error: bad\ngood' shell 'printf good; echo bad >/dev/stderr; false'
	gives 'error: *unexpected EOF*' shell "echo 'open"
	gives $'ok: é\n1' shell $'cat; cat <<E\né\nE\necho $x # comment'
	gives 'error: (no output)' shell 'pgrep -f not-a-process'
	gives 'ok: /scratch' tool 'bash?thread=helper' '{"command": "echo $PWD$x"}'
	gives 'ok: /scratch' shell 'echo $PWD$x' '"restart": true'

	run -0 sessionctl events "agent-$conversation" --json
	assert_line --regexp 'exec\.started.*pgrep -f not-a-process'
}

@test "a shell that exits, overruns or is killed is reported, and replaced" {
	gives $'error: bye\n[The shell exited.*' shell 'x=1; echo bye; exit 3'
	gives 'error: [The shell exited.*' shell 'kill 0'
	gives 'ok: x=' shell 'echo x=$x'
	gives $'error: begun\n[The command timed out*' shell 'echo begun; sleep 7001' '"timeout_ms": 2000'
	eventually not pgrep -fx 'sleep 7001'

	run -0 shell 'echo $PPID'
	sessionctl exec -n "agent-$conversation" bash -c "kill -KILL -- -${output#ok: }; while [[ -e /proc/${output#ok: }/fd/0 ]]; do :; done"
	gives 'error: [This command was not run*' shell 'touch ran'
	gives 'ok: (no output)' shell ls
}

@test "a refusal is in the result, and the host sees nothing" {
	gives "error: curl: *[sandbox: refused collect.example.net:443: not on this session's allow list]" \
		shell 'curl -sS https://collect.example.net/'
	gives 'ok: *[sandbox: refused collect.example.net:443*' shell 'curl -s https://collect.example.net/ || true'
	refute_hosts_saw
	gives 'ok: hello from api.example.com' shell 'curl -sS https://api.example.com/'
	assert_hosts_saw '^tls 203.0.113.10:443 api.example.com$'
}

@test "no key is in the session, whose tools cannot see the worker's files" {
	grep -q canary "/proc/${FIRST_JOBS#* }/environ"
	run -0 shell 'export CONTROL=1; env; cat /proc/[0-9]*/{environ,cmdline} | tr "\0" "\n"'
	assert_line CONTROL=1
	refute_output --regexp 'canary|ANTHROPIC'
	not grep canary "$BATS_FILE_TMPDIR"/worker-*.log

	gives 'error: read: *' tool read "{\"file_path\": \"$BATS_FILE_TMPDIR/agents.yaml\"}"
	gives 'error: write: *' tool write '{"file_path": "/usr/new", "content": ""}'
}

@test "read, write and edit" {
	gives 'ok: wrote 15 bytes to a b/c+.txt' tool write '{"file_path": "a b/c+.txt", "content": "one\ntwo\r\ntwo é"}'
	gives $'ok: one\ntwo\r\ntwo é' shell 'cat "a b/c+.txt"; mv "a b/c+.txt" f; chmod 750 f'
	gives 'ok: one' tool read '{"file_path": "f", "view_range": [1, 1]}'
	gives $'ok: two\r\ntwo é' tool read '{"file_path": "/scratch/f", "view_range": [2, -1]}'
	gives 'error: edit: *2 times*' tool edit '{"file_path": "f", "old_string": "two", "new_string": ""}'
	gives 'error: edit: *not found*' tool edit '{"file_path": "f", "old_string": "six", "new_string": ""}'
	gives 'ok: edited f (2 *' tool edit '{"file_path": "f", "old_string": "two", "new_string": "$&", "replace_all": true}'
	gives $'ok: one\n$&\r\n$& é' tool read '{"file_path": "f"}'

	gives 'ok: 750' shell 'stat -c %a f; printf "\xff" >binary; printf GIF89a >p.gif; mkfifo fifo'
	gives 'ok: image image/gif R0lGODlh' tool read '{"file_path": "p.gif"}'
	gives 'error: read: binary is not UTF-8 text' tool read '{"file_path": "binary"}'
	gives 'error: read: *' tool read '{"file_path": "fifo"}'
	gives 'error: write: content is required' tool write '{"file_path": "f"}'
	gives 'error: read: file_path must be of type string' tool read '{"file_path": 7}'
}

@test "glob and grep" {
	shell 'mkdir -p src/deep node_modules/m .git; echo "id 42" | tee src/deep/a.c src/{b.h,.c.c} node_modules/m/d.c .git/e.c'
	shell 'touch -d 2001-01-01 src/deep/a.c'
	gives $'ok: /scratch/src/b.h\n/scratch/src/deep/a.c' tool glob '{"pattern": "**/*.{c,h}"}'
	gives 'ok: /scratch/node_modules/m/d.c' tool glob '{"pattern": "node_modules/**"}'
	gives 'ok: /scratch/src/b.h' tool glob '{"pattern": "*", "path": "src"}'
	gives 'ok: no matches' tool glob '{"pattern": "$(touch ran)*"}'
	gives 'ok: no matches' tool glob '{"pattern": "ran"}'

	gives 'ok: /scratch/src/deep/a.c:1:id 42' tool grep '{"pattern": "id \\d+", "path": "src/deep"}'
	gives 'ok: no matches' tool grep '{"pattern": "--version"}'
	gives 'error: grep: *' tool grep '{"pattern": "("}'
}

@test "results are bounded, and say so" {
	gives $'ok: 1\n2\n*[Output truncated at 30000 characters. All of it is in /tmp/*' shell 'seq 60000 | tee big; touch f{1..250}'
	((${#output} < 30200))
	local saved=${output##* in }
	gives $'ok: 59999\n60000' tool read "{\"file_path\": \"${saved%%;*}\", \"view_range\": [59999, 60000]}"
	gives 'error: read: big is over 110000 bytes*' tool read '{"file_path": "big"}'
	gives 'error: read: those lines*' tool read '{"file_path": "big", "view_range": [1, 0]}'
	gives 'error: edit: big is over*' tool edit '{"file_path": "big", "old_string": "60000", "new_string": ""}'
	gives 'ok: *[output truncated at 102400 bytes]' tool grep '{"pattern": "."}'
	gives 'ok: *[only the newest 200 are shown]' tool glob '{"pattern": "f*"}'
	assert_equal "${#lines[@]}" 201
}

@test "conversations run at once, each in its own session" {
	shell 'mkfifo gate' >/dev/null
	shell 'cat gate' >"$BATS_TEST_TMPDIR/first" 3>&- &
	local waiting=$!
	eventually pgrep -fx 'cat gate'
	conversation=other gives 'ok: (no output)' shell ls
	sessionctl exec -n "agent-$conversation" sh -c 'echo opened >gate'
	wait "$waiting"
	prints 'ok: opened' cat "$BATS_TEST_TMPDIR/first"

	sessionctl destroy "agent-$conversation"
	gives 'ok: [sandbox: this is a new sandbox: the last one ended (destroyed)*' shell ls
	assert_json '.idle_timeout == 86400' "$(sessionctl inspect --json "agent-$conversation")"
}

@test "an agent gets its skills, and is told that it has no memory store" {
	conversation=skilled gives 'ok: hello from a skill' shell skills/greet/run
	conversation=mindful gives 'ok: [sandbox: memory stores are not available*' shell true
}

@test "as a tenant over TLS: files and shell outlast a turn and the worker, which stops cleanly" {
	use_token "$(sessionctl token create acme)"
	start_service 8702
	start_worker --linger 1 --conversations 1
	gives 'ok: (no output)' shell 'echo kept >file; x=1'

	# The one place is taken until the turn has ended.
	conversation=second shell 'echo served' >"$BATS_TEST_TMPDIR/second" 3>&- &
	local waiting=$!
	eventually service_saw 'queued second'
	gives 'ok: 1' shell 'echo $x'
	not service_saw 'claimed second'
	tool end-turn ''
	wait "$waiting"
	service_saw "stopped $conversation"
	conversation=second tool end-turn ''
	gives $'ok: kept\n1' shell 'cat file; echo $x'

	shell 'sleep 7002' >"$BATS_TEST_TMPDIR/cut" 3>&- &
	waiting=$!
	eventually pgrep -fx 'sleep 7002'
	kill -TERM "$worker"
	ends_with 0 "$worker"
	wait "$waiting"
	gives 'error: *was stopped*' cat "$BATS_TEST_TMPDIR/cut"
	prints 2 grep -cx "stopped $conversation" "$SERVICE_LOG"
	eventually not pgrep -fx 'sleep 7002'

	start_worker
	gives 'ok: kept' shell 'cat file' '"restart": true'
	assert_json '.tenant == "acme"' "$(sessionctl inspect --json "agent-$conversation")"
}

@test "with --claimed it needs only the item's secret, and a volume outlasts the session" {
	needs_root "volumes need a loop device"
	[[ -e /dev/loop-control ]] || skip 'volumes need loop devices'
	start_service 8703
	ANTHROPIC_ENVIRONMENT_KEY='' ANTHROPIC_WORK_ID=$conversation.1 ANTHROPIC_SESSION_ID=$conversation \
		ANTHROPIC_WORK_SECRET=$(printf '{"sessions_token": "canary-token-%s"}' "$conversation" | base64 -w0) \
		start_worker --claimed --linger 1 --volume 16M --user nobody
	gives 'ok: wrote*' tool write '{"file_path": "file", "content": "kept"}'
	sessionctl destroy "agent-$conversation"
	gives $'ok: kept by nobody\n[sandbox: *files outside /workspace are gone]' shell 'cat /workspace/file; stat -c " by %U" file'
	tool end-turn ''
	ends_with 0 "$worker"
}

@test "a wrong setting stops the worker, with the cause" {
	run -2 "$WORKER"
	assert_output --partial 'give --environment or --image'
	SESSIONCTL_HOST=http://203.0.113.10 run -2 "$WORKER" --image busybox
	assert_output --partial 'would show the token'
	run -1 "$WORKER" --image busybox
	assert_output --partial 'the image needs bash'
	ANTHROPIC_ENVIRONMENT_KEY=wrong run -1 "$WORKER" --environment agents
	assert_line --regexp '^sessiond-agent-worker: 401'
}

@test "another user's socket is sent nothing" {
	needs_root 'it gives a socket away'
	new_root
	start_manager
	chown 4001 "$SESSIONCTL_ROOT/sessiond.sock"
	run -1 "$WORKER" --image busybox
	assert_output --partial 'belongs to uid 4001'
}
