#!/usr/bin/env bats
# What one tenant, or one narrowed token, can take from the others: hosts, time, memory and log.
# Plain build only: it moves hundreds of megabytes.
# shellcheck disable=SC2016,SC2030,SC2031 # jq expands its variables; tests have their own

load ../lib/harness
load tenants

setup_file() {
	echo 'defaults: {tenant: {quotas: {connections: 4}}}
retention: {event_bytes_an_hour: 3M}' >"$SESSIONCTL_ROOT/config.yaml"
	start_manager --listen "$API_ADDRESS"
	import_images
}

# user_of SESSION: prints a use_only token.
user_of() {
	new_token "{\"session\": \"$1\", \"use_only\": true}"
}

# hosts COUNT [TAG]: prints a list of long names.
hosts() {
	jq -nc --argjson count "$1" --arg tag "${2:-h}" \
		'("a" * 60) as $a | [range($count) | "\($tag)\(.).\($a).\($a).\($a).example.org"]'
}

# logged PATH FILTER: the events there, all on one page, pass the filter.
logged() {
	api GET "$1/events?limit=1000" | jq -e ".data | $2" >/dev/null
}

# hold TOKEN SESSION SECONDS: opens a request that stays open.
hold() {
	as "$1" POST "/v1/sessions/$2/exec" -d "{\"argv\": [\"sleep\", \"$3\"]}" >/dev/null 3>&- &
	eventually prints 1 running "sleep $3"
}

@test "a token narrowed to the operator's session grants names, and no address" {
	local id token entry
	id=$(sessionctl create --image busybox --allow 10.0.0.0/8)
	token=$(new_token "{\"session\": \"$id\"}")
	for entry in 127.0.0.1 192.168.0.0/16 203.0.113.254:7070; do
		gets 403 "$token" POST "/v1/sessions/$id/allow" -d "{\"hosts\": [\"$entry\"]}"
	done
	gets 200 "$token" POST "/v1/sessions/$id/allow" -d '{"hosts": ["api.example.com"]}'
	assert_json '.network.allow == ["10.0.0.0/8", "api.example.com"]'

	api POST "/v1/sessions/$id/revoke" -f -d '{"hosts": ["10.0.0.1"]}'
	as "$token" POST "/v1/sessions/$id/allow" -d '{"hosts": ["*"]}'
	assert_json '.network.deny == ["10.0.0.1"]' "$(api GET "/v1/sessions/$id")"
	api POST "/v1/sessions/$id/allow" -f -d '{"hosts": ["192.168.0.0/16"]}'
}

@test "allow and extend follow the tenant's settings of today" {
	local token id
	token=$(add_tenant shrunk)
	api PUT /v1/environments/vault -f -d '{"image": "busybox", "ttl": "9h", "network": {"allow": ["10.0.7.1"]}}'
	id=$(session_of "$token" '"environment": "vault", "ttl": "1m"')
	api PATCH /v1/tenants/shrunk -f -d '{"max_ttl": "1h",
		"network": {"allow": ["*.example.com"], "deny": ["shared.example.com"]}}'

	gets 403 "$token" POST "/v1/sessions/$id/allow" -d '{"hosts": ["collect.example.net"]}'
	gets 403 "$token" POST "/v1/sessions/$id/allow" -d '{"hosts": ["shared.example.com"]}'
	gets 200 "$token" POST "/v1/sessions/$id/revoke" -d '{"hosts": ["10.0.7.1"]}'
	gets 200 "$token" POST "/v1/sessions/$id/allow" -d '{"hosts": ["*.example.com", "10.0.7.1"]}'
	assert_json '.network.deny == ["shared.example.com"]'

	gets 403 "$token" PATCH "/v1/sessions/$id" -d '{"ttl": "2h"}'
	gets 403 "$token" PATCH "/v1/sessions/$id" -d '{"ttl": 0}'
	gets 200 "$token" PATCH "/v1/sessions/$id" -d '{"ttl": "30m"}'
	gets 201 "$token" POST /v1/sessions -d '{"environment": "vault"}'
	assert_json '.ttl == 3600'
}

@test "an approval follows them too" {
	local token id approval scope
	token=$(add_tenant asker)
	id=$(session_of "$token" '"network": {"unlisted": "ask"}')
	as "$token" POST "/v1/sessions/$id/exec" -f \
		-d '{"argv": ["wget", "-qO-", "http://collect.example.net/"], "background": true}'
	eventually logged "/v1/sessions/$id" 'any(.type == "approval.requested")'
	approval=$(as "$token" GET /v1/approvals | jq -r '.data[0].id')
	api PATCH /v1/tenants/asker -f -d '{"network": {"allow": ["*.example.com"]}}'
	for scope in once session; do
		gets 403 "$token" POST "/v1/approvals/$approval/approve" -d "{\"scope\": \"$scope\"}"
	done
	refute_hosts_saw
}

@test "narrowed tokens leave their tenant connections" {
	local token one two first second
	token=$(add_tenant crowded)
	one=$(session_of "$token") two=$(session_of "$token")
	first=$(user_of "$one") second=$(user_of "$two")
	hold "$first" "$one" 3001
	hold "$first" "$one" 3002
	gets 429 "$(user_of "$one")" GET /v1/sessions
	hold "$second" "$two" 3003
	gets 429 "$second" GET /v1/sessions
	gets 200 "$token" DELETE "/v1/sessions/$one"
	eventually as "$second" GET /v1/sessions -f
	sessionctl destroy "$two"

	one=$(sessionctl create --image busybox)
	first=$(user_of "$one")
	hold "$first" "$one" 3004
	hold "$first" "$one" 3005
	gets 429 "$first" GET /v1/sessions
	sessionctl destroy "$one"
}

@test "they leave it requests too, and a flood of refusals is counted and hides no other" {
	local token id user refused
	token=$(add_tenant hurried)
	id=$(session_of "$token" '"name": "job"')
	user=$(user_of "$id")
	api PATCH /v1/tenants/hurried -f -d '{"quotas": {"request_rate": 4}}'
	refused=$(as "$user" GET '/v1/sessions?limit=[1-200]' | grep -c quota_exceeded)
	gets 403 "$token" GET /metrics
	eventually prints forbidden sh -c "curl -sS -X DELETE -H 'Authorization: Bearer $user' \
		http://$API_ADDRESS/v1/sessions/job | jq -r .error.code"

	eventually logged /v1/tenants/hurried "([.[] | select(.type == \"request.omitted\").count] | add)
		+ (map(select(.code == \"quota_exceeded\")) | length) >= $refused"
	logged /v1/tenants/hurried 'map(select(.code == "quota_exceeded")) | length == 30'
	logged /v1/tenants/hurried "any(.type == \"request.refused\" and .method == \"DELETE\" and
		.route == \"/v1/sessions/*\" and .session == \"$id\" and (.by | startswith(\"token:\")))"
}

@test "label filters are few, and a page looks through only so many labels" {
	local token labels wanted
	token=$(add_tenant labelled)
	labels=$(jq -nc '[range(64) | {key: "k\(.)", value: ("v" * 1024)}] | from_entries')
	for _ in {1..33}; do
		as "$token" POST /v1/run -f -o /dev/null \
			-d "{\"session\": {\"image\": \"busybox\", \"labels\": $labels}, \"exec\": {\"argv\": [\"true\"]}}"
	done
	wanted=$(session_of "$token" '"labels": {"rare": "yes"}')

	gets 400 "$token" GET "/v1/sessions?all$(printf '&label=k%d' {0..64})"
	gets 200 "$token" GET "/v1/sessions?all$(printf '&label=rare%.0s' {1..500})"
	assert_json '.data == [] and .next_page != null'
	gets 200 "$token" GET "/v1/sessions?all&label=rare=yes&page=$(jq -r .next_page <<<"$output")"
	assert_json "[.data[].id] == [\"$wanted\"] and .next_page == null"

	as "$token" GET '/v1/sessions?all' | jq -e '(.data | length) == 16 and .next_page == .data[-1].id'
	prints 34 sh -c "SESSIONCTL_HOST=http://$API_ADDRESS SESSIONCTL_TOKEN=$token \
		sessionctl ls --all --json | jq length"
}

@test "a session lists 20,000 hosts; unread replies are charged, and cut with their token" {
	local token id user
	token=$(add_tenant bulky '{"quotas": {"connections": 400}}')
	id=$(session_of "$token" "\"network\": {\"allow\": $(hosts 19900)}")
	gets 429 "$token" POST "/v1/sessions/$id/allow" -d "{\"hosts\": $(hosts 101 more)}"
	user=$(api POST /v1/tokens -f -d "{\"session\": \"$id\", \"use_only\": true}")

	python3 - "$API_ADDRESS" "$id" "$token" "$user" <<-'PYTHON'
		import http.client, json, socket, sys
		address, session, tenant, user = *sys.argv[1:4], json.loads(sys.argv[4])

		def send(token, method, path, body=None, **headers):
		    link = http.client.HTTPConnection(address)
		    link.sock = socket.socket()
		    link.sock.settimeout(120)
		    # Small segments keep the kernel from buffering a whole reply.
		    link.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16384)
		    link.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1000)
		    link.sock.connect((link.host, link.port))
		    link.request(method, path, body, {"Authorization": "Bearer " + token, **headers})
		    return link

		def ask(*request):
		    return send(*request).getresponse()

		# Stalled uploads take all but 9 MiB of the token's share.
		stalled = [send(user["token"], "POST", f"/v1/sessions/{session}/exec", bytes(7 << 20),
		                **{"Content-Length": 8 << 20}) for _ in range(17)]
		unread = []
		while not unread or unread[-1].status == 200:
		    assert len(unread) < 20, "no request was refused"
		    unread.append(ask(user["token"], "GET", "/v1/sessions/" + session))
		assert b"replies in hand" in unread[-1].read()
		assert ask(tenant, "DELETE", "/v1/tokens/" + user["id"]).status == 200
		try:
		    unread[-2].read()
		    sys.exit("a revoked token read its reply to the end")
		except (http.client.IncompleteRead, ConnectionResetError):
		    pass
	PYTHON
	sessionctl destroy "$id"
}

@test "events come in pages of bounded size, and past their budget are counted" {
	local id path stored
	id=$(sessionctl create --image busybox)
	path=$(printf '/a%.0s' {1..1500})
	api GET "/v1/sessions/$id/files?path=$path"
	logged "/v1/sessions/$id" '.[1] | .path_truncated and (.path | length) == 1024'

	# Each control character takes six bytes in the log.
	jq -nc '{argv: ["true", "\u0001" * 8000]}' >"$BATS_TEST_TMPDIR/long"
	for _ in {1..80}; do
		api POST "/v1/sessions/$id/exec" -f -o /dev/null -d "@$BATS_TEST_TMPDIR/long"
	done
	api POST "/v1/sessions/$id/allow" -f -d '{"hosts": ["api.example.com"]}'
	sessionctl destroy "$id"

	api GET "/v1/sessions/$id/events?limit=1000" -o "$BATS_TEST_TMPDIR/page"
	assert [ "$(wc -c <"$BATS_TEST_TMPDIR/page")" -lt 1200000 ]
	jq -e '.next_page == (.data[-1].seq | tostring)' "$BATS_TEST_TMPDIR/page"
	api GET "/v1/sessions/$id/events" -H 'Accept: text/event-stream' | sed -n 's/^data: //p' |
		jq -sc 'map(del(.argv))' >"$BATS_TEST_TMPDIR/all"
	stored=$(jq 'map(select(.type == "exec.started")) | length' "$BATS_TEST_TMPDIR/all")
	assert_json "$stored < 80 and ([.[].types[\"exec.started\"]] | add) == 80 - $stored and
		any(.type == \"net.granted\") and .[-1].type == \"session.ended\" and
		[.[].seq] == [range(1; length + 1)]" "$(<"$BATS_TEST_TMPDIR/all")"
	assert_json '.data[0].seq == 4' "$(api GET "/v1/sessions/$id/events?after=3&page=1&limit=1")"
}

@test "a tenant's log has a budget too, which a flood of tokens cannot spend for the rest" {
	local token API_ADDRESS=127.0.0.1:7071
	new_root
	echo 'retention: {event_bytes_an_hour: 1K}' >"$SESSIONCTL_ROOT/config.yaml"
	start_manager --listen "$API_ADDRESS"
	token=$(add_tenant busy)
	as "$token" POST '/v1/tokens#[1-10]' -f -d '{}' >/dev/null
	gets 201 "$token" PUT /v1/environments/kept -d '{}'
	new_token '{"tenant": "busy", "name": "given"}'
	sessionctl shutdown

	start_manager
	logged /v1/tenants/busy '([.[].types["token.created"]] | add) as $omitted | $omitted > 0 and
		(map(select(.type == "token.created")) | length) + $omitted == 12 and
		any(.type == "environment.created") and any(.token.name == "given")'
	sessionctl shutdown
}

@test "signals sent as frames are logged, and a stream's repeats counted" {
	local token id
	token=$(add_tenant signaller)
	id=$(session_of "$token")
	PYTHONPATH=$REPO/tests/lib TOKEN=$token python3 -B - "${API_ADDRESS#*:}" "$id" <<-'PYTHON'
		import socket, struct, sys
		from peer import shell
		link = socket.create_connection(("127.0.0.1", sys.argv[1]), 120)
		link.sendall(shell(sys.argv[2], "exec sleep 3006", Upgrade="sessiond-exec/1"))
		replies = link.makefile("rb")
		while replies.readline().strip():
		    pass
		link.sendall(b"".join(struct.pack(">BII", 3, 4, number) for number in [28] * 20 + [15]))
		while (header := struct.unpack(">BI", replies.read(5)))[0] != 20:
		    replies.read(header[1])
		assert b'"signal":15' in replies.read(header[1])
	PYTHON
	sessionctl destroy "$id"
	logged "/v1/sessions/$id" '([.[].types["exec.signalled"]] | add) == 4 and
		(map(select(.type == "exec.signalled")) |
			map(.signal) == [(range(16) | 28), 15] and all(.by | startswith("token:")))'
}

@test "past an hourly budget, a tenant's ended sessions lose their long settings and labels" {
	local token long id ids API_ADDRESS=127.0.0.1:7071
	new_root
	echo 'retention: {event_bytes_an_hour: 1K}' >"$SESSIONCTL_ROOT/config.yaml"
	start_manager --listen "$API_ADDRESS"
	sessionctl image import "$BUSYBOX_TAR" --name busybox
	token=$(add_tenant hoarding)
	long=$(jq -nr --argjson hosts "$(hosts 100)" '{labels: {a: ("v" * 1000), b: ("v" * 1000)},
		network: {allow: $hosts, deny: ["shared.example.com"]}} | tojson[1:-1]')
	ids=("$(session_of "$token" "$long")" "$(session_of "$token" "$long")"
		"$(session_of "$token" '"labels": {"a": "v"}')"
		"$(session_of "$(new_token '{"tenant": "operator"}')" "$long")")
	for id in "${ids[@]}"; do
		sessionctl destroy "$id"
	done
	assert_json 'map([(.network.allow, .network.deny, .labels | length), any(.warnings[]; test("emptied"))]) ==
		[[100, 1, 2, false], [0, 1, 0, true], [0, 0, 1, false], [100, 1, 2, false]]' \
		"$(sessionctl ls --all --json)"
	sessionctl shutdown
}

@test "a tenant gives an image up to 256 names" {
	local token image=$BATS_TEST_TMPDIR/image.tar
	token=$(add_tenant naming)
	"$REPO/tests/lib/make-tar" 'file a text' >"$image"
	gets 201 "$token" POST '/v1/images?name=first' --data-binary "@$image"
	in_database "WITH RECURSIVE n (i) AS (VALUES (1) UNION SELECT i + 1 FROM n WHERE i < 254)
		INSERT INTO image_names SELECT 'naming', 'n' || i, false, '$(jq -r .digest <<<"$output")' FROM n"
	gets 201 "$token" POST '/v1/images?name=last' --data-binary "@$image"
	gets 429 "$token" POST '/v1/images?name=more' --data-binary "@$image"
	assert_output --partial 'only 256 names'
	gets 201 "$token" POST '/v1/images?name=first' --data-binary "@$image"
	gets 200 "$token" DELETE /v1/images/first
	gets 201 "$token" POST '/v1/images?name=more' --data-binary "@$image"
}

@test "only the newest dead tokens are kept, and every valid one" {
	local token
	token=$(add_tenant churning)
	in_database "WITH RECURSIVE n (i) AS (VALUES (1) UNION SELECT i + 1 FROM n WHERE i < 1500)
		INSERT INTO tokens (id, digest, tenant, use_only, created_at, revoked_at)
		SELECT 'dead' || i, i, 'churning', false, 1, 4e12 FROM n"
	gets 201 "$token" POST /v1/tokens -d '{}'
	gets 200 "$token" GET '/v1/tokens?limit=2'
	assert_json '.data[0].revoked_at == null and .data[1].id == "dead501"'
}

@test "a name is not removed from an image unless that can be logged" {
	sessionctl image import "$BUSYBOX_TAR" --name second
	refuse_sql INSERT ON events
	run sessionctl image rm second
	permit_sql INSERT
	assert_failure
	sessionctl image rm second
}

@test "a token's ttl of 0, a made-up page and volumes over quota are refused at once" {
	needs_root "volumes need a loop device"
	local token
	token=$(add_tenant picky '{"quotas": {"volume_bytes": "20M"}}')
	gets 400 "$token" POST /v1/tokens -d '{"ttl": 0}'
	gets 400 "$token" GET '/v1/tokens?page=junk'
	gets 429 "$token" POST /v1/sessions -d '{"image": "busybox", "volumes": [
		{"name": "a", "target": "/a", "size": "16M"}, {"name": "b", "target": "/b", "size": "16M"}]}'
	logged /v1/tenants/picky 'all(.type != "volume.created")'
}
