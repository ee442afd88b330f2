#!/usr/bin/env bats
# Budgets of calls, time, CPU and cost, and `exec: once` and `false`.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness

create() {
	api POST /v1/sessions -f -d "{\"image\": \"busybox\", $1}" | jq -nr 'input | .id'
}

spent() {
	sessionctl events --json "$1" | jq -r 'select(.type == "budget.spent") | "\(.budget) \(.limit)"'
}

@test "commands and file operations share the calls, also across a crash" {
	local id
	id=$(create '"budget": {"calls": 3}')
	sessionctl exec "$id" true
	api PUT "/v1/sessions/$id/files?path=/tmp/f" -f -d x
	kill_manager
	sessionctl exec "$id" true
	run -125 sessionctl exec "$id" touch /tmp/late
	assert_output --partial 'budget is spent: calls is limited to 3'
	assert_json '.error.code == "budget_spent"' "$(api GET "/v1/sessions/$id/files?path=/tmp/f")"
	prints 'calls 3' spent "$id"
}

@test "the time of a call is bounded, whatever it asks for" {
	local id
	id=$(create '"budget": {"call_time": "1s"}')
	run -124 sessionctl exec --timeout 1h "$id" sleep 100
	assert_output --partial call_time
	prints 'call_time 1' spent "$id"
	run -124 sessionctl exec --timeout 100ms "$id" sleep 100
	refute_output --partial call_time
}

@test "calls that run out of time, and snapshots, cannot flood the log" {
	local id
	new_root
	echo 'retention: {event_bytes_an_hour: 1}' >"$SESSIONCTL_ROOT/config.yaml"
	sessionctl image import "$BUSYBOX_TAR" --name busybox
	id=$(create '"budget": {"call_time": "100ms"}')
	for _ in 1 2; do
		sessionctl snapshot "$id" kept
		run -124 sessionctl exec "$id" sleep 100
	done
	sessionctl destroy "$id"
	assert_json '[("budget.spent", "session.snapshot") as $type |
		(map(select(.type == $type)) | length), ([.[].types[$type]] | add)] == [1, 1, 1, 1]' \
		"$(sessionctl events --json "$id" | jq -s .)"
}

@test "spent CPU time ends every process and refuses commands, and leaves the files" {
	local id
	id=$(create '"budget": {"cpu": "500ms"}')
	sessionctl exec "$id" sh -c 'echo kept >/tmp/f; setsid sleep 100 &'
	run -137 sessionctl exec "$id" sh -c 'while true; do true; done'
	assert_output --partial 'budget of CPU time is spent'
	eventually prints 1 running_in "$id"
	kill_manager
	run -125 sessionctl exec "$id" true
	assert_output --partial 'cpu is limited to 0.5 s'
	prints kept api GET "/v1/sessions/$id/files?path=/tmp/f"
	prints 'cpu 0.5' spent "$id"
}

@test "charges add up exactly, and a spent cost refuses calls" {
	local id
	id=$(create '"budget": {"cost": 0.3}')
	api POST "/v1/sessions/$id/charge" -f -d '{"cost": 0.1}'
	sessionctl exec "$id" true
	assert_json '.error.code == "invalid"' "$(api POST "/v1/sessions/$id/charge" -d '{"cost": -1}')"
	assert_json '.usage.cost == 0.3' "$(api POST "/v1/sessions/$id/charge" -d '{"cost": 0.2}')"
	run -125 sessionctl exec "$id" true
	assert_output --partial 'cost is limited to 0.3'
	assert_json '.error.code == "budget_spent"' "$(api POST "/v1/sessions/$id/charge" -d '{"cost": 1}')"
	assert_json '.usage.cost == 1.3' "$(sessionctl inspect --json "$id")"
	prints 'cost 0.3' spent "$id"
}

@test "exec: false runs nothing, and files still work" {
	local id
	id=$(create '"exec": false')
	run -125 sessionctl exec "$id" true
	assert_output --partial 'exec: false'
	api PUT "/v1/sessions/$id/files?path=/tmp/f" -f -d text
	prints text api GET "/v1/sessions/$id/files?path=/tmp/f"
	assert_json 'any(.type == "exec.refused")' "$(sessionctl events --json "$id" | jq -s .)"
}

@test "exec: once runs one command, which can start no other in any way" {
	local id attempts='
import os, subprocess
copy = os.memfd_create("copy")
os.write(copy, open("/usr/bin/echo", "rb").read())
for attempt in (lambda: subprocess.run(["echo", "ran"]), lambda: os.execv("/usr/bin/echo", ["echo", "ran"]),
                lambda: os.execve(copy, ["echo", "ran"], {})):
    try:
        attempt()
    except PermissionError:
        print("refused")'
	echo 'exec: once' >"$BATS_TEST_TMPDIR/once.yaml"
	run -0 sessionctl run "${TOOLS[@]}" python3 -c "$attempts"
	assert_output $'ran\nran'
	id=$(sessionctl create "${TOOLS[@]}" --environment "$BATS_TEST_TMPDIR/once.yaml")
	prints $'refused\nrefused\nrefused' sessionctl exec "$id" python3 -c "$attempts"
	kill_manager
	run -125 sessionctl exec "$id" true
	assert_output --partial 'exec: once'
	run -127 sessionctl exec "$(create '"exec": "once"')" nosuch
}
