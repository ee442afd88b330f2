#!/usr/bin/env bats
# A manager as one node of several. tests/cluster has the real proxy and engines.
# Sanitized by --asan

load ../lib/harness

# start_node NAME [LINE...]
start_node() {
	new_root
	printf '%s\n' "node: {name: $1, report: '127.0.0.1:0'}" "${@:2}" >"$SESSIONCTL_ROOT/config.yaml"
	start_manager
	sessionctl image import "$BUSYBOX_TAR" --name busybox >/dev/null
}

report() {
	local port
	port=$(sed -n 's/.* reporting capacity on .*://p' "$SESSIONCTL_ROOT/sessiond.log")
	cat <"/dev/tcp/127.0.0.1/$port"
}

setup_file() {
	:
}

@test "an id names its node, and ids from before it had a name keep working" {
	new_root
	sessionctl image import "$BUSYBOX_TAR" --name busybox
	old=$(sessionctl create --image busybox --name 0123456789abcdef-job)
	assert_regex "$old" '^[0-9a-f]{16}$'
	kill_manager
	longest=a-$(printf 'b%.0s' {1..38})
	SESSIOND_NODE=$longest start_manager
	sessionctl exec "$old" true
	sessionctl exec 0123456789abcdef-job true

	sessionctl secret set KEY --host api.example.com <<<hush
	id=$(sessionctl create --image busybox --secret KEY --allow api.example.com)
	assert_regex "$id" "^[0-9a-f]{16}-$longest\$"
	prints "$id" sessionctl exec "$id" hostname
	run -1 sessionctl create --image busybox --name 0123456789abcdef-other
	assert_output --partial 'mistaken for an id'

	kill_manager
	SESSIOND_NODE=renamed start_manager
	sessionctl exec "$id" true
}

@test "another node's id is unavailable, and only its own can be not found" {
	start_node n1
	for path in sessions/0123456789abcdef-n2{,/events,/execs} approvals/0123456789abcdef-n2; do
		run -0 api GET "/v1/$path" -w '\n%{http_code}'
		assert_equal "${lines[-1]}" 503
		assert_json '.error | .code == "node_unavailable" and (.message | test("node n2"))' "${lines[0]}"
	done
	assert_json '.error.code == "node_unavailable"' "$(api DELETE /v1/sessions/0123456789abcdef-n2)"
	assert_json '.error.code == "not_found"' "$(api GET /v1/sessions/0123456789abcdef-n1)"
	assert_json '.name == "n1"' "$(api GET /nodes/n1/v1/node)"
	assert_json '.error.code == "node_unavailable"' "$(api POST /nodes/n2/v1/node/drain)"
	assert_json '.draining == false' "$(api GET /v1/node)"
}

@test "a name that would not fit in an id stops the start" {
	new_root
	for name in N1 a.b -a "$(printf 'a%.0s' {1..41})"; do
		SESSIOND_NODE=$name run -1 start_manager
		assert_output --partial "cannot be a node's name"
	done
}

@test "the report follows the scarcest resource" {
	start_node n1 'capacity: {sessions: 4, memory: 1G}'
	prints 100% report
	sessionctl create --image busybox --memory 64M
	prints 75% report
	sessionctl create --image busybox --memory 704M
	prints 25% report
	sessionctl create --image busybox --memory 256M
	prints 0% report
	sessionctl destroy --all
	prints 100% report
}

@test "a drain refuses new sessions, and waits for the rest or a deadline" {
	start_node n1
	id=$(sessionctl create --image busybox)
	run -1 sessionctl drain --timeout 10ms
	assert_output --partial 'sessions still running: 1'
	prints 0% report
	assert_json '.error.code == "unavailable"' "$(api POST /v1/sessions -d '{"image": "busybox"}')"
	run -125 sessionctl run --image busybox true
	assert_output --partial draining
	sessionctl exec "$id" true

	sessionctl drain --cancel
	sessionctl run --image busybox true
	sessionctl drain 3>&- &
	drain=$!
	eventually prints 0% report
	sessionctl drain --cancel
	ends_with 1 "$drain"

	sessionctl drain 3>&- &
	drain=$!
	eventually prints 0% report
	sessionctl destroy "$id"
	ends_with 0 "$drain"
	run -2 sessionctl drain --cancel --timeout 1
}

@test "a list leads through every node once, and names the one that is down" {
	declare -A roots
	for node in a c; do
		start_node "$node"
		roots[$node]=$SESSIONCTL_ROOT
		sessionctl create --image busybox
		sessionctl create --image busybox
	done

	# As the proxy does: by the cursor's node, or else to any.
	page='' seen=''
	while [[ $page != null ]]; do
		node=${page%%.*}
		reply=$(SESSIONCTL_ROOT=${roots[${node:-c}]:-${roots[c]}} \
			api GET "/v1/sessions?limit=1${page:+&page=$page}" -f -H 'Sessiond-Nodes: c,b,a')
		seen+=$(jq -j '.data[].id[17:], "[" + .unavailable[]? + "]"' <<<"$reply")
		page=$(jq -r .next_page <<<"$reply")
	done
	assert_equal "$seen" 'ccaa[b]'
	assert_json '.error.code == "invalid"' "$(api GET '/v1/sessions?page=c' -H 'Sessiond-Nodes: c')"
	assert_json '.error.code == "invalid"' "$(api GET /v1/sessions -H 'Sessiond-Nodes: c,B')"
}

@test "a command whose Upgrade a proxy removed does not run, and its body may be a header" {
	start_node n1
	id=$(sessionctl create --image busybox)
	body='{"argv": ["touch", "/tmp/ran"]}'
	assert_json '.error.code == "upgrade_required"' \
		"$(api POST "/v1/sessions/$id/exec" -H 'Sessiond-Needs-Upgrade: 1' -d "$body")"
	run -1 sessionctl exec "$id" test -e /tmp/ran
	run api POST "/v1/sessions/$id/exec" -H 'Connection: Upgrade' -H 'Upgrade: sessiond-exec/1' \
		-H "Sessiond-Body: $body" -o /dev/null
	eventually sessionctl exec "$id" test -e /tmp/ran
}

@test "haproxy-config refuses what it could not write safely" {
	make=$REPO/scripts/deploy/haproxy-config
	run -0 "$make" n1=192.0.2.1 'n2=[2001:db8::2]'
	assert_line --partial 'server n2 [2001:db8::2]:8443 check'
	run -2 "$make"
	run -2 "$make" N1=192.0.2.1
	run -2 "$make" n1=192.0.2.1:8443
	run -2 "$make" n1=192.0.2.1 n1=192.0.2.2
	run -2 "$make" --certificate 'a b' n1=192.0.2.1
}
