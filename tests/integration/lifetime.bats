#!/usr/bin/env bats
# Deadlines, pausing, use, idempotency, retention and metrics.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness

# A duration in JSON, long enough for the next request to come first.
SOON="\"$((2 * ${TEST_SLOWNESS:-1}))s\""

# create JSON-MEMBERS [CURL OPTION...]: prints the id.
create() {
	api POST /v1/sessions -f -d "{\"image\": \"busybox\", $1}" "${@:2}" | jq -nr 'input | .id'
}

field() {
	api GET "/v1/sessions/$1" -f | jq -r ".$2"
}

# configured YAML: a new manager with that config file, and busybox.
configured() {
	new_root
	echo "$1" >"$BATS_TEST_TMPDIR/config.yaml"
	start_manager --config "$BATS_TEST_TMPDIR/config.yaml"
	sessionctl image import "$BUSYBOX_TAR" --name busybox
}

@test "a TTL ends a session even while it works, and can be extended or removed" {
	local short extended removed
	extended=$(create "\"ttl\": $SOON")
	removed=$(create "\"ttl\": $SOON")
	api PATCH "/v1/sessions/$extended" -f -d '{"ttl": "1h"}'
	api PATCH "/v1/sessions/$removed" -f -d '{"ttl": 0}'
	short=$(create "\"ttl\": $SOON")
	run -137 sessionctl exec "$short" sleep 100
	assert_output --partial 'the session ended (ttl)'
	eventually prints ttl field "$short" end_reason

	prints running field "$extended" state
	prints 3600 field "$extended" ttl
	prints 'running null' xargs < <(field "$removed" 'state, .expires_at')
	assert_json '.error.code == "session_ended"' "$(api PATCH "/v1/sessions/$short" -d '{"ttl": 9}')"
	assert_json '.error.remedy | contains("ttl")' "$(api PATCH "/v1/sessions/$removed" -d '{"tll": 9}')"
}

@test "an idle timeout waits for commands, in the background too, and for a pause" {
	local busy paused idle exec
	busy=$(create "\"idle_timeout\": $SOON")
	exec=$(sessionctl exec -d "$busy" sleep 100)
	paused=$(create "\"idle_timeout\": $SOON")
	api POST "/v1/sessions/$paused/pause" -f
	idle=$(create "\"idle_timeout\": $SOON")
	eventually prints idle_timeout field "$idle" end_reason
	prints running field "$busy" state
	prints paused field "$paused" state

	api POST "/v1/sessions/$busy/execs/$exec/signal" -f
	api POST "/v1/sessions/$paused/resume" -f
	eventually prints idle_timeout field "$busy" end_reason
	eventually prints idle_timeout field "$paused" end_reason
}

@test "a paused session makes no progress, takes no command, and can be resumed or destroyed" {
	local id pid count
	id=$(sessionctl create --image busybox)
	pid=$(field "$id" pid)
	sessionctl exec -d "$id" sh -c 'while true; do echo >>ticks; sleep 0.01; done'
	ticks() { wc -l <"/proc/$pid/root/scratch/ticks"; }
	eventually ticks

	assert_json '.state == "paused"' "$(api POST "/v1/sessions/$id/pause")"
	api POST "/v1/sessions/$id/pause" -f
	run -125 sessionctl exec "$id" true
	assert_output --partial 'is paused'
	count=$(ticks)
	sleep 0.3
	prints "$count" ticks

	api POST "/v1/sessions/$id/resume" -f
	moved() { (($(ticks) > count)); }
	eventually moved
	api POST "/v1/sessions/$id/pause" -f
	sessionctl destroy "$id"
	gone "$pid"
	prints 'session.paused session.resumed session.paused' \
		xargs < <(sessionctl events --json "$id" | jq -r '.type | select(test("paused|resumed"))')
}

@test "deadlines and a pause survive crashes" {
	configured '{}'
	local timed idle extended paused
	paused=$(create '"name": "paused"')
	api POST "/v1/sessions/$paused/pause" -f
	extended=$(create '"ttl": "2s", "idle_timeout": "2s"')
	api PATCH "/v1/sessions/$extended" -f -d '{"ttl": "1h", "idle_timeout": "1h"}'
	timed=$(create '"ttl": "2s"')
	idle=$(create '"idle_timeout": "2s"')
	for _ in 1 2 3 4 5 6 7; do
		kill_manager
		start_manager
	done
	eventually prints ttl field "$timed" end_reason
	eventually prints idle_timeout field "$idle" end_reason
	prints running field "$extended" state
	prints paused field "$paused" state
	api POST "/v1/sessions/$paused/resume" -f
	prints back sessionctl exec "$paused" echo back
	prints '' cat "$SESSIONCTL_ROOT/sessiond.log"
}

@test "a crash in the middle of ending a session does not hide its deadline" {
	configured '{}'
	local timed idle untimed session pids=()
	untimed=$(create '"ttl": "1h", "idle_timeout": "1h"')
	timed=$(create '"ttl": "1h"')
	idle=$(create '"idle_timeout": "1h"')
	for session in "$timed" "$idle" "$untimed"; do
		pids+=("$(field "$session" pid)")
	done
	kill_manager
	kill -KILL "${pids[@]}"
	in_database "UPDATE sessions SET expires_at = expires_at - 3600000,
		idle_since = idle_since - 3600000 WHERE id IN ('$timed', '$idle')"
	start_manager
	eventually prints ttl field "$timed" end_reason
	eventually prints idle_timeout field "$idle" end_reason
	eventually prints manager_died field "$untimed" end_reason
}

@test "use of CPU, memory, scratch and network is shown, and kept at the end" {
	local id used='.cpu_ms > 0 and .memory_bytes > 8e6 and .processes >= 1 and .scratch_bytes > 8e6
		and .network.bytes_received > 8e6 and .network.bytes_sent < 1e6'
	id=$(sessionctl create --image busybox --allow api.example.com)
	assert_json '.scratch_bytes < 1e6 and .network.bytes_received < 1e3' "$(field "$id" usage)"
	sessionctl exec "$id" wget -q http://api.example.com/bytes/9000000
	assert_json "$used" "$(field "$id" usage)"
	sessionctl destroy "$id"
	assert_json "$used" "$(field "$id" usage)"
}

@test "an idempotency key makes one session, however its requests race" {
	local key=(-H 'Idempotency-Key: order-17') id
	for _ in 1 2 3 4 5 6; do
		create '"labels": {"once": "", "b": ""}, "env": {"K": "v"}' "${key[@]}" 3>&- &
	done >"$BATS_TEST_TMPDIR/ids"
	wait
	id=$(sessionctl ls --json --label once= | jq -r '.[].id')
	prints "6 $id" xargs < <(uniq -c "$BATS_TEST_TMPDIR/ids")
	sessionctl destroy "$id"
	prints "$id" create '"env": {"K": "v"}, "labels": {"b": "", "once": ""}' "${key[@]}"
	assert_json '.error.code == "conflict"' "$(api POST /v1/sessions "${key[@]}" -d '{"image": "busybox"}')"

	local run='{"session": {"image": "busybox"}, "exec": {"argv": ["true"]}}'
	assert_json '.exit_code == 0' "$(api POST /v1/run -H 'Idempotency-Key: r' -d "$run")"
	assert_json '.error.code == "conflict"' "$(api POST /v1/run -H 'Idempotency-Key: r' -d "$run")"
}

@test "a flood is counted, and displaces neither connections nor another session's events" {
	configured 'retention: {events_an_hour: 5}'
	local quiet noisy
	quiet=$(sessionctl create --image busybox)
	noisy=$(sessionctl create --image busybox --allow api.example.com)
	not sessionctl exec "$quiet" wget -q http://collect.example.net/
	sessionctl exec "$noisy" sh -c \
		'for i in $(seq 30); do wget -q http://n$i.example.net/; done; wget -q http://api.example.com/'
	sessionctl destroy "$noisy"
	assert_json '(map(select(.type == "net.refused")) | length) as $stored | $stored == 5 and
		$stored + (map(.count // 0) | add) == 30 and any(.type == "net.allowed")' \
		"$(sessionctl events --json "$noisy" | jq -s .)"
	assert_json 'any(.host == "collect.example.net")' "$(sessionctl events --json "$quiet" | jq -s .)"
}

@test "old events and ended sessions go, and numbering goes on" {
	configured 'retention: {age: 1s}'
	local kept ended
	kept=$(sessionctl create --image busybox)
	ended=$(sessionctl create --image busybox)
	sessionctl destroy "$ended"
	eventually not sessionctl inspect "$ended"
	prints 1 field "$kept" events_pruned
	kill_manager
	assert_json '.seq == 2' "$(sessionctl events --json "$kept")"
}

@test "a removed tenant goes with its events, and its name can be taken afresh" {
	configured 'retention: {age: 1s}'
	api POST /v1/tenants -f -d '{"name": "acme", "network": {"allow": ["api.example.com"]}}'
	api DELETE /v1/tenants/acme -f
	eventually api POST /v1/tenants -f -d '{"name": "acme"}'
	refute_regex "$(api GET /v1/tenants/acme -f)" api.example.com
}

@test "the config file sets the sessions' ids" {
	needs_root "an ordinary user's ids come from /etc/subuid"
	configured 'ids: {first: 1342177280, ranges: 8}'
	assert_json '.first_uid >= 1342177280 and .first_uid < 1342177280 + 8 * 65536' \
		"$(sessionctl create --json --image busybox)"
}

@test "the config file sets capacity, default limits and the synthetic range" {
	configured '
capacity: {sessions: 2, memory: 1G}
defaults: {limits: {memory: 64M}}
network: {synthetic_range: 100.100.0.0/16}'
	run -0 api POST /v1/sessions -d '{"image": "busybox", "network": {"allow": ["api.example.com"]},
		"limits": {"pids": 9, "memory": null}}'
	assert_json '.limits == {memory: 67108864, cpus: null, pids: 9}'
	run -0 sessionctl exec "$(jq -r .id <<<"$output")" wget -O- http://api.example.com/
	assert_output --regexp '\(100\.100\..*hello from'

	run api POST /v1/sessions -w ' %{http_code}' -d '{"image": "busybox", "limits": {"memory": "1G"}}'
	assert_output --regexp 'full.*memory.* 503$'
	sessionctl create --image busybox
	run -1 sessionctl create --image busybox
	assert_output --regexp 'full.*sessions'
}

@test "a config file that cannot be read stops the manager, naming the line" {
	new_root
	cd "$BATS_TEST_TMPDIR"
	printf 'retention:\n  age: 1d\ncapacity:\n  sesions: 3\n' >typo.yaml
	run -1 start_manager --config typo.yaml
	assert_output --regexp 'typo.yaml.*line 4.*"sessions"'
	run -1 start_manager --config absent.yaml
	assert_output --partial absent.yaml
	cp typo.yaml "$SESSIONCTL_ROOT/config.yaml"
	run -1 sessionctl ls
	assert_output --partial 'line 4'
}

@test "metrics count what happened, and pass promtool" {
	configured '{}'
	sessionctl create --image busybox
	not sessionctl run --image busybox wget -q http://collect.example.net/
	run -0 api GET /metrics -f
	assert_line 'sessiond_sessions{tenant="operator"} 1'
	assert_line 'sessiond_sessions_created_total 2'
	assert_line 'sessiond_sessions_ended_total{reason="command_finished"} 1'
	assert_line 'sessiond_network_events_total{type="net.refused"} 1'
	assert_line 'sessiond_create_duration_seconds_count 2'
	"$PROMTOOL" check metrics <<<"$output"
}
