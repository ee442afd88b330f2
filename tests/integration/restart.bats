#!/usr/bin/env bats
# A new manager takes up the sessions of one that crashed or was stopped, and clears the rest.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness

setup_file() {
	:
}

setup() {
	reset_hosts
	new_root
	start_manager
	sessionctl image import "$BUSYBOX_TAR" --name busybox
}

field() {
	sessionctl inspect --json "$1" | jq -r ".$2"
}

cgroups_of() {
	find /sys/fs/cgroup -type d -name "$1" 2>/dev/null || :
}

@test "files, processes, variables, addresses and policy survive a crash" {
	local id address named
	id=$(sessionctl create --image busybox --name kept --allow api.example.com -e KEY=value)
	sessionctl exec "$id" sh -c 'echo kept >file; sleep 1000 & echo $! >pid'
	address=$(field "$id" address)
	named=$(sessionctl exec "$id" nslookup -type=a api.example.com | grep -o '198\.[0-9.]*')
	kill_manager

	prints 'kept value' sessionctl exec kept sh -c 'kill -0 $(cat pid) && echo $(cat file) $KEY'
	prints "$address" field "$id" address
	prints 'hello from api.example.com' \
		sessionctl exec "$id" wget -qO- --header 'Host: api.example.com' "http://$named/"
	reset_hosts
	not sessionctl exec "$id" wget -qO- http://collect.example.net/
	refute_hosts_saw
	not sessionctl create --image busybox --name kept
	not sessionctl image rm busybox
	assert_json 'map(.seq) == [range(1; length + 1)] and any(.type == "session.adopted")' \
		"$(sessionctl events --json "$id" | jq -s .)"

	local pid
	pid=$(field "$id" pid)
	[[ -n $(cgroups_of "$id") ]]
	sessionctl destroy "$id"
	gone "$pid"
	prints '' cgroups_of "$id"
}

@test "with no manager a session has no network" {
	local id pid
	id=$(sessionctl create --image busybox --allow 203.0.113.10)
	pid=$(field "$id" pid)
	nsenter -t "$pid" -n curl -sS http://203.0.113.10/
	local gateway
	gateway=$(gateway_pid)
	kill_manager
	eventually gone "$gateway"
	reset_hosts
	not nsenter -t "$pid" -n curl -sS --max-time 2 http://203.0.113.10/
	refute_hosts_saw
}

@test "SIGTERM leaves sessions for the next manager, and ends those of run" {
	local id pid
	id=$(sessionctl create --image busybox)
	sessionctl run --image busybox --name passing sleep 1000 3>&- &
	eventually prints running field passing state
	pid=$(manager_pid)
	kill "$pid"
	eventually gone "$pid"
	not wait $!
	prints alive sessionctl exec "$id" echo alive
	prints shutdown field passing end_reason
}

@test "a background command's output, status and timeout wait for the next manager" {
	local id finishing timed pid
	id=$(sessionctl create --image busybox)
	pid=$(field "$id" pid)
	finishing=$(sessionctl exec -d "$id" sh -c 'until test -e go; do sleep 0.02; done; echo late; exit 9')
	timed=$(sessionctl exec -d --timeout 2s "$id" sleep 1000)
	kill_manager
	nsenter -t "$pid" -U -m touch /scratch/go
	eventually not pgrep -f 'until test -e go'

	start_manager
	assert_json '.exit_code == 9 and .stdout == "late\n"' \
		"$(api GET "/v1/sessions/$id/execs/$finishing?wait=true")"
	assert_json '.exit_code == 124' "$(api GET "/v1/sessions/$id/execs/$timed?wait=true")"
}

@test "a background command's status is not lost with a manager that had just heard it" {
	local id command gateway
	id=$(sessionctl create --image busybox)
	command=$(sessionctl exec -d "$id" sh -c 'until test -e go; do sleep 0.02; done; exit 9')
	gateway=$(gateway_pid)

	# The manager awaits the gateway's word before it stores a result.
	kill -STOP "$gateway"
	nsenter -t "$(field "$id" pid)" -U -m touch /scratch/go
	eventually not pgrep -x session-monitor -P "$(field "$id" pid)"
	api GET /healthz
	kill_manager
	gone "$gateway" || kill -KILL "$gateway" || :
	start_manager
	assert_json '.exit_code == 9' "$(api GET "/v1/sessions/$id/execs/$command?wait=true")"
}

@test "a start and a background command's exit are logged once, and only with their records" {
	local id command
	id=$(sessionctl create --image busybox)
	refuse_sql UPDATE ON execs
	command=$(sessionctl exec -d "$id" true)
	api GET "/v1/sessions/$id/execs/$command?wait=true"
	refuse_sql INSERT ON events
	refuse_sql DELETE ON sessions
	not sessionctl create --image busybox
	kill_manager
	permit_sql UPDATE INSERT DELETE

	start_manager
	api GET "/v1/sessions/$id/execs/$command?wait=true"
	assert_json 'map(select(.type == "exec.exited")) | length == 1' \
		"$(sessionctl events --json "$id" | jq -s .)"
	prints "$id" jq -r '.[].id' < <(sessionctl ls -a --json)
}

@test "a pause or an extension is kept only with its event" {
	local id
	id=$(sessionctl create --image busybox --ttl 1h)
	refuse_sql INSERT ON events
	run -1 sessionctl extend "$id" --ttl 2h
	assert_output --partial 'cannot record session.extended'
	run -1 sessionctl pause "$id"
	assert_output --partial 'cannot record session.paused'
	permit_sql INSERT
	assert_json '.state == "running" and .ttl == 3600' "$(sessionctl inspect --json "$id")"
	sessionctl exec "$id" true

	sessionctl extend "$id" --ttl 2h
	sessionctl pause "$id"
	assert_json '.[-2:] | map([.seq, .type]) == [[4, "session.extended"], [5, "session.paused"]]' \
		"$(sessionctl events --json "$id" | jq -s .)"
}

@test "a foreground command, and a session of run, end with the manager" {
	local id
	id=$(sessionctl create --image busybox)
	sessionctl exec "$id" sleep 1001 3>&- &
	sessionctl run --image busybox --name passing sleep 1002 3>&- &
	eventually prints 2 pgrep -cf '^sleep 100[12]'
	kill_manager
	eventually not pgrep -f '^sleep 100[12]'
	eventually prints manager_died field passing end_reason
	prints '' cgroups_of "$(field passing id)"
	prints running field "$id" state
	prints 'session.created exec.started session.adopted' \
		xargs < <(sessionctl events --json "$id" | jq -r .type)
}

@test "a session whose init dies is marked ended, with a manager or without" {
	local first second pid
	first=$(sessionctl create --image busybox)
	second=$(sessionctl create --image busybox)
	pid=$(field "$second" pid)
	kill -KILL "$(field "$first" pid)"
	eventually prints init_died field "$first" end_reason
	kill_manager
	kill -KILL "$pid"
	eventually gone "$pid"
	eventually prints ended field "$second" state
	prints '' cgroups_of "$second"
	prints '' ls "$SESSIONCTL_ROOT/run"
}

@test "after a reboot the sessions are marked ended" {
	local id pid
	id=$(sessionctl create --image busybox)
	pid=$(field "$id" pid)
	kill_manager
	kill -KILL "$pid"
	cat /proc/sys/kernel/random/uuid >"$BATS_TEST_TMPDIR/boot_id"
	unshare --mount sh -c 'mount --bind "$1" /proc/sys/kernel/random/boot_id &&
		sessiond --root "$SESSIONCTL_ROOT" --daemon' sh "$BATS_TEST_TMPDIR/boot_id" 3>&- 4>&-
	eventually prints host_restarted field "$id" end_reason
	prints session.ended jq -r .type < <(sessionctl events --json "$id" | tail -1)
}

@test "an end whose record was not closed before a crash is logged once" {
	local id
	id=$(sessionctl create --image busybox)
	refuse_sql UPDATE OF ended_at ON sessions
	sessionctl destroy "$id"
	kill_manager
	permit_sql UPDATE
	eventually prints ended field "$id" state
	assert_json 'map(.type) == ["session.created", "session.ended"]' \
		"$(sessionctl events --json "$id" | jq -s .)"
}

@test "crashes in the middle of creates and destroys leave nothing half made" {
	local round top
	top=sessiond-$(stat -c %D "$SESSIONCTL_ROOT").$(printf %x "$(stat -c %i "$SESSIONCTL_ROOT")")
	for round in 1 2 3 4 5 6 7 8; do
		start_manager
		for _ in 1 2 3; do
			while id=$(api POST /v1/sessions -f -d '{"image": "busybox"}' | jq -nr 'input | .id'); do
				api DELETE "/v1/sessions/$id"
			done &>/dev/null 3>&- &
		done
		sleep "0.$((round + 10))"
		kill_manager
		wait
	done
	for id in $(sessionctl ls --json | jq -r '.[].id'); do
		sessionctl exec "$id" true || prints manager_died field "$id" end_reason
	done
	(($(sessionctl ls -a --json | jq length) > 0))
	[[ -n $(cgroups_of "$top") ]]
	sessionctl shutdown
	prints '' cgroups_of "$top"
	[[ ! -e $SESSIONCTL_ROOT/run ]]
}
