#!/usr/bin/env bats
# The HTTP API on the unix socket, as curl and bare sockets use it.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness

# answers STATUS METHOD PATH [CURL OPTION...]: leaves the body in $output.
answers() {
	run -0 --separate-stderr api "${@:2}" -w '%{stderr}%{http_code}'
	assert_stderr "$1"
}

# Sends standard input as it is, half-closes, and prints all that comes back.
raw() {
	python3 -c '
import os, socket, sys
s = socket.socket(socket.AF_UNIX)
s.connect(os.environ["SESSIONCTL_ROOT"] + "/sessiond.sock")
s.sendall(sys.stdin.buffer.read())
s.shutdown(socket.SHUT_WR)
sys.stdout.buffer.write(s.makefile("rb").read())'
}

@test "create, show, exec and destroy" {
	answers 201 POST /v1/sessions -d '{"image": "busybox", "name": "job", "env": {"A": "hidden"}}'
	assert_json '.state == "running" and .env == ["A"] and .limits.memory == 1073741824'
	answers 409 POST /v1/sessions -d '{"image": "busybox", "name": "job"}'
	answers 200 POST /v1/sessions/job/exec \
		-d '{"argv": ["sh", "-c", "cat; echo $A$B >&2; exit 3"], "stdin": "in", "env": {"B": "!"}}'
	assert_json '.exit_code == 3 and .stdout == "in" and .stderr == "hidden!\n" and .refused == []'
	answers 200 DELETE /v1/sessions/job
	assert_json '.state == "ended" and .end_reason == "destroyed" and (.already_ended | not)'
	answers 200 DELETE /v1/sessions/job
	assert_json .already_ended
	answers 409 POST /v1/sessions/job/exec -d '{"argv": ["true"]}'
	assert_json '.error.code == "session_ended"'
	answers 201 POST /v1/sessions -d '{"image": "busybox", "name": "job"}'
}

@test "bad requests get a status, a code and the cause" {
	local status method path body cause
	while IFS='|' read -r status method path body cause; do
		answers "$status" "$method" "$path" -d "$body"
		assert_json ".error | (.message + .remedy | contains(\"$cause\")) and .code != \"\""
	done <<-'END'
		404|GET|/v2/nothing||no route
		405|PUT|/v1/sessions||POST, GET
		404|GET|/v1/sessions/nobody||nobody
		400|GET|/v1/sessions/a%00b||%00
		400|GET|/v1/sessions?lable=x||label
		400|GET|/v1/sessions?limit=0||limit
		400|GET|/v1/sessions?limit=1&limit=2||more than once
		400|GET|/v1/sessions?page=nonsense||next_page
		400|POST|/v1/sessions|{"image": |invalid JSON
		400|POST|/v1/sessions|{"image": "busybox", "image": "x"}|duplicate
		400|POST|/v1/sessions|{"image": "busybox", "netwrok": {}}|network
		400|POST|/v1/sessions|{}|no image
		400|POST|/v1/sessions|{"exec": false, "setup": ["true"]}|no image
		400|POST|/v1/sessions|{"image": "busybox", "name": "0123456789abcdef"}|mistaken
		404|POST|/v1/sessions|{"image": "absent"}|absent
		400|POST|/v1/run|{"session": {"image": "busybox"}}|no Entrypoint
		400|POST|/v1/run|{"session": {"image": "busybox"}, "exec": {"argv": []}}|no command
		400|POST|/v1/run|{"session": {"image": "busybox"}, "exec": {"argv": ["a\u0000"]}}|NUL
		400|POST|/v1/run|{"session": {"image": "busybox"}, "exec": {"argv_base64": ["ab-d"]}}|base64
		400|POST|/v1/run|{"session": {"image": "busybox"}, "exec": {"argv": ["id"], "user": "nosuch"}}|nosuch
	END
}

@test "an oversized head or body is refused, and the reply is heard" {
	answers 413 GET /healthz -H "X-Long: $(printf '%040000d' 0)"
	head -c 9M /dev/zero >"$BATS_TEST_TMPDIR/big"
	answers 413 POST /v1/sessions --data-binary "@$BATS_TEST_TMPDIR/big" -H Expect:
	answers 413 POST /v1/sessions -T - <"$BATS_TEST_TMPDIR/big"
	answers 413 POST /v1/sessions -T - < <(jq -cn '{image: [range(200001)]}')
	assert_output --partial 'values'
}

@test "requests may be pipelined, chunked or half-closed; garbage ends the connection" {
	local body='{"session": {"image": "busybox"}, "exec": {"argv": ["echo", "ran"]}}'
	run -0 raw < <(
		printf 'GET /healthz HTTP/1.1\r\n\r\n'
		printf 'POST /v1/run HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n' \
			"${#body}" "$body"
		printf 'nonsense\r\n\r\nGET /healthz HTTP/1.1\r\n\r\n'
	)
	assert_output --regexp '^HTTP/1.1 200 .*"ok".*HTTP/1.1 200 .*"stdout":"ran\\n".*HTTP/1.1 400 '
	prints 3 grep -c '^HTTP/1.1' <<<"$output"
}

@test "output is repaired as UTF-8, exact as base64, and cut at 4 MiB" {
	local id
	id=$(sessionctl create --image busybox)
	answers 200 POST "/v1/sessions/$id/exec" -d '{"argv": ["printf", "a\\377\\000é"]}'
	assert_json '.stdout == "a\ufffd\u0000é" and (.truncated | not)'
	answers 200 POST "/v1/sessions/$id/exec" -d '{"argv": ["cat"], "stdin": "/wD+", "encoding": "base64"}'
	assert_json '.stdout == "/wD+"'
	prints '[4194304,true,0]' jq -c '[(.stdout | length), .truncated, .exit_code]' < <(
		api POST "/v1/sessions/$id/exec" -d '{"argv": ["sh", "-c", "yes | head -c 6000000"]}'
	)
}

@test "a stream of lines keeps a character whole across writes" {
	run -0 api POST /v1/run -H 'Accept: application/x-ndjson' -d '{"session": {"image": "busybox"},
		"exec": {"argv": ["sh", "-c", "printf \"\\303\"; sleep 0.1; printf \"\\251\"; exit 7"]}}'
	assert_json 'map(.type) == ["started", "stdout", "exit"] and .[1].data == "é" and .[2].exit_code == 7' \
		"$(jq -s . <<<"$output")"
	assert_json '.state == "ended" and .end_reason == "command_finished"' \
		"$(api GET "/v1/sessions/$(jq -r .session <<<"${lines[0]}")")"
}

@test "a refusal is in the command's result" {
	answers 200 POST /v1/run \
		-d '{"session": {"image": "busybox"}, "exec": {"argv": ["wget", "http://collect.example.net/"]}}'
	assert_json '.refused | length == 1 and .[0].host == "collect.example.net" and .[0].port == 80'
	refute_hosts_saw
}

@test "lists come in pages, filtered by every label given" {
	local n page='' seen=()
	for n in 1 2 3 4 5; do
		sessionctl create --image busybox --name "p$n" --label "set=a&b=c" --label "odd=$((n % 2))"
	done
	while true; do
		answers 200 GET "/v1/sessions?limit=2&label=set%3Da%26b%3Dc${page:+&page=$page}"
		seen+=("$(jq -r '[.data[].name] | join(",")' <<<"$output")")
		page=$(jq -r '.next_page // empty' <<<"$output")
		[[ -n $page ]] || break
	done
	assert_equal "${seen[*]}" 'p1,p2 p3,p4 p5'
	sessionctl destroy p3
	answers 200 GET '/v1/sessions?label=set&label=odd=1'
	assert_json '[.data[].name] == ["p1", "p5"]'
	answers 200 GET '/v1/sessions?label=set&label=odd=1&all=true'
	assert_json '[.data[].name] == ["p1", "p3", "p5"]'
}

@test "events are paged, followed and resumed, and outlive the session" {
	local id stream=$BATS_TEST_TMPDIR/stream
	id=$(sessionctl create --image busybox)
	api GET "/v1/sessions/$id/events" -N -H 'Accept: text/event-stream' >"$stream" 3>&- &
	eventually grep -q session.created "$stream"
	sessionctl exec "$id" true
	sessionctl destroy "$id"
	wait $!
	prints 'session.created exec.started exec.exited session.ended' \
		xargs < <(sed -n 's/^data: //p' "$stream" | jq -r .type)

	run -0 api GET "/v1/sessions/$id/events" -H 'Accept: text/event-stream' -H 'Last-Event-ID: 3'
	assert_line --index 0 'id: 4'
	answers 200 GET "/v1/sessions/$id/events?after=1&limit=2"
	assert_json '[.data[].seq] == [2, 3] and .next_page == "3" and .data[0].by == "local"'
}

@test "a background command is listed, attached to, signalled and awaited" {
	local id exec
	id=$(sessionctl create --image busybox)
	answers 202 POST "/v1/sessions/$id/exec" -d '{"background": true,
		"argv": ["sh", "-c", "trap \"echo bye; exit 5\" TERM; echo early; sleep 100 & wait"]}'
	exec=/v1/sessions/$id/execs/$(jq -r .id <<<"$output")
	answers 200 GET "/v1/sessions/$id/execs"
	assert_json '.data | length == 1 and .[0].state == "running" and .[0].argv[0] == "sh"'

	api GET "$exec" -N -H 'Accept: application/x-ndjson' >"$BATS_TEST_TMPDIR/lines" 3>&- &
	eventually grep -q early "$BATS_TEST_TMPDIR/lines"
	answers 400 POST "$exec/signal" -d '{"signal": "NOPE"}'
	answers 200 POST "$exec/signal" -d '{"signal": "sigterm"}'
	wait $!
	assert_json '.type == "exit" and .exit_code == 5' "$(tail -1 "$BATS_TEST_TMPDIR/lines")"
	answers 200 GET "$exec?wait=true"
	assert_json '.exit_code == 5 and .stdout == "early\nbye\n"'
	answers 409 POST "$exec/signal"
	sessionctl destroy "$id"
	answers 200 GET "$exec"
	assert_json '.state == "exited" and .result.exit_code == 5'
}

@test "another user is refused, even if the socket's mode lets it in" {
	prints 700 stat -c %a "$SESSIONCTL_ROOT/sessiond.sock"
	new_root
	start_manager
	cd "$SESSIONCTL_ROOT"
	chmod 755 . && chmod 666 sessiond.sock
	local ask='
import os, socket, sys
os.setuid(int(sys.argv[1]))
s = socket.socket(socket.AF_UNIX)
s.connect("sessiond.sock")
try:
    s.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
    print(s.recv(12).decode())
except ConnectionError:
    pass'
	prints 'HTTP/1.1 200' python3 -c "$ask" "$EUID"
	prints '' python3 -c "$ask" 65534
}

@test "a state directory that others can change, or from a later release, is refused" {
	new_root
	chmod 777 "$SESSIONCTL_ROOT"
	run -1 sessionctl ls
	assert_output --partial 'other users can change'
	chmod 700 "$SESSIONCTL_ROOT"
	sessionctl ls
	sessionctl shutdown
	python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute("PRAGMA user_version = 999")' \
		"$SESSIONCTL_ROOT/sessiond.db"
	run -1 sessionctl ls
	assert_output --partial 'version 999'
}

@test "a background command's stdin is bounded, and output that nobody reads is metered" {
	local id exec
	id=$(sessionctl create --image busybox)
	answers 413 POST "/v1/sessions/$id/exec" -T - < <(
		jq -n '{argv: ["cat"], background: true, stdin: ("x" * 300000)}'
	)

	# The meter is a floor on the time, which no slow machine can break.
	exec=$(sessionctl exec -d "$id" dd if=/dev/zero bs=64k count=256)
	exited() { api GET "/v1/sessions/$id/execs/$exec" | jq -e '.state == "exited"'; }
	eventually exited
	assert_json '.result.duration_ms > 400' "$(api GET "/v1/sessions/$id/execs/$exec")"
}

@test "a lost monitor, and an entry for localhost, are explained" {
	run -0 sessionctl run --image busybox --allow localhost:8080 true
	assert_output --partial 'are the session itself'
	run -137 sessionctl run --image busybox sh -c 'kill -9 $PPID; sleep 9'
	assert_output --partial 'killed with its parent'
}
