# Connections that wait for a person's decision.
# shellcheck disable=SC2030,SC2031,SC2154 # helpers set id and client, anew in each test

load ../lib/harness
load network
load tenants

setup_file() {
	start_manager --listen "$API_ADDRESS"
	import_images
}

requests() {
	api GET "/v1/approvals?session=$id&limit=1000" -f
}

has_requests() {
	assert_json ".data | length == $1" "$(requests)"
}

# Waits for the session's one request, and sets $request.
await_request() {
	eventually has_requests 1
	request=$(requests | jq -er '.data[0].id')
}

# start_curl URL: in the background, as $client, with its output in $out.
start_curl() {
	out=$BATS_TEST_TMPDIR/out
	inside curl -sS "$@" >"$out" 2>&1 3>&- &
	client=$!
	await_request
}

@test "approved once, the same connection goes on, and nothing leaves before" {
	session --unlisted ask --name asker
	start_curl https://api.example.com/
	assert_json ".data[0] | .session == \"$id\" and .session_name == \"asker\" and
		.host == \"api.example.com\" and .port == 443" "$(api GET /v1/approvals)"
	has_event approval.requested ".approval == \"$request\" and .host == \"api.example.com\""
	refute_dns_saw
	refute_hosts_saw
	run -0 api POST "/v1/approvals/$request/approve" -f
	assert_json '.decision == "once"'
	wait "$client"
	prints 'hello from api.example.com' cat "$out"
	has_event approval.decided '.decision == "once" and .by == "local"'
	run -22 api POST "/v1/approvals/$request/deny" -f

	start_curl https://api.example.com/
	sessionctl destroy "$id"
	wait "$client" || true
	has_event approval.decided '.decision == "withdrawn"'
}

@test "approved for the session, an address's port stays open" {
	session --unlisted ask
	start_curl http://203.0.113.11:8080/
	api POST "/v1/approvals/$request/approve" -f -d '{"scope": "session"}'
	wait "$client"
	reaches 203.0.113.11:8080
	has_event approval.decided '.decision == "session"'
	assert_json '.network.allow == ["203.0.113.11:8080"]' "$(sessionctl inspect --json "$id")"
	start_curl http://203.0.113.11/
	change allow 203.0.113.0/25
	wait "$client"
	has_requests 0
}

@test "denied, curl gets the usual refusal" {
	session --unlisted ask
	while read -r url code words; do
		start_curl -f "$url"
		api POST "/v1/approvals/$request/deny" -f
		ends_with "$code" "$client"
		grep -F "$words" "$out"
	done <<-END
		https://collect.example.net/ 35 access denied
		http://collect.example.net/ 22 403
		http://collect.example.net:8080/ 56 reset
	END
	was_refused collect.example.net 443 'the request was denied'
	refute_dns_saw
	refute_hosts_saw
}

@test "timed out, curl gets the usual refusal" {
	session_with '{"network": {"unlisted": "ask", "ask_timeout": "1s"}}'
	run -0 inside curl -sSi http://collect.example.net/
	assert_output --regexp "^HTTP/1.1 403 .*$UNLISTED, and nobody approved it in time"
	has_event approval.decided '.decision == "timed_out"'
	has_requests 0
	refute_dns_saw
	refute_hosts_saw
}

@test "repeats join one request, which revoke can still undo" {
	session --unlisted ask
	start_client <<-'END'
		waiting = [connect("api.example.com", 25) for _ in range(20)]
		reached("waiting")
		assert all(b"ready" in read_exactly(each, 21) for each in waiting)
		reached("served")
		await_test("changed")
		waiting[0].sendall(b"\0")
		assert waiting[0].recv(1) == b"\0"
		reached("kept")
		assert all(outcome(each.recv, 1) == "ECONNRESET" for each in waiting)
	END
	await_client waiting
	await_request
	api POST "/v1/approvals/$request/approve" -f
	await_client served
	change revoke mirror.example.com
	reached changed
	await_client kept
	change revoke api.example.com
	wait "$client"
	prints 1 count_events approval.requested
}

@test "an approval passes no other check" {
	dns_set own.example.com A 203.0.113.254
	session --unlisted ask
	start_curl http://own.example.com/
	api POST "/v1/approvals/$request/approve" -f
	wait "$client"
	grep 'needs its own allow entry' "$out"
	start_curl -H 'Host: shared.example.com' http://api.example.com/
	api POST "/v1/approvals/$request/approve" -f
	wait "$client"
	was_refused shared.example.com 80 'connected to api.example.com'
	refute_hosts_saw
}

@test "deny entries, the host itself and UDP are never asked about" {
	session --unlisted ask --deny collect.example.net,203.0.113.11
	cannot_reach collect.example.net collect.example.net:8080 203.0.113.11 203.0.113.254
	in_python <<<'assert outcome(echoes_udp, "api.example.com") == "EHOSTUNREACH"'
	lacks_event approval.requested
}

@test "a ceiling is never asked about, and only the session's owners decide" {
	token=$(add_tenant acme '{"network": {"allow": ["*.example.com:80"]}}')
	stranger=$(add_tenant stranger)
	id=$(as "$token" POST /v1/sessions -f -d '{"image": "busybox", "network": {"unlisted": "ask"}}' | jq -er .id)
	user=$(new_token "{\"tenant\": \"acme\", \"session\": \"$id\", \"use_only\": true}")
	for host in collect.example.net api.example.com:8080 203.0.113.10; do
		not inside wget -qO- "http://$host/"
	done
	lacks_event approval.requested

	inside wget -qO- http://api.example.com/ 3>&- &
	client=$!
	await_request
	gets 200 "$stranger" GET /v1/approvals
	assert_json '.data == []'
	gets 404 "$stranger" GET "/v1/approvals?session=$id"
	gets 404 "$stranger" GET "/v1/approvals/$request"
	gets 200 "$user" GET "/v1/approvals/$request"
	for verb in approve deny; do
		gets 404 "$stranger" POST "/v1/approvals/$request/$verb"
		gets 403 "$user" POST "/v1/approvals/$request/$verb"
	done
	refute_hosts_saw
	gets 200 "$token" POST "/v1/approvals/$request/approve"
	wait "$client"
	sessionctl destroy "$id"
}

@test "a ceiling that is lowered later binds waiting requests and new ones" {
	token=$(add_tenant lowered '{"network": {"allow": ["*.example.com"]}}')
	id=$(as "$token" POST /v1/sessions -f -d '{"image": "busybox", "network": {"unlisted": "ask"}}' | jq -er .id)
	inside wget -qO- http://api.example.com/ 3>&- &
	client=$!
	await_request
	api PATCH /v1/tenants/lowered -f -d '{"network": {"allow": ["shared.example.com"]}}'
	for scope in once session; do
		gets 403 "$token" POST "/v1/approvals/$request/approve" -d "{\"scope\": \"$scope\"}"
	done
	sessionctl deny "$request"
	ends_with 1 "$client"
	not inside wget -qO- http://mirror.example.com/
	prints 1 count_events approval.requested
	refute_dns_saw
	refute_hosts_saw
	sessionctl destroy "$id"
}

@test "a spent CPU budget withdraws the requests of the processes that it kills" {
	session_with '{"budget": {"cpu": "500ms"}}' --unlisted ask
	start_curl http://api.example.com/
	run -137 inside sh -c 'while true; do true; done'
	eventually gone "$client" # it may read its refusal before it is killed
	has_requests 0
	has_event approval.decided '.decision == "withdrawn"'
	refute_dns_saw
}

@test "a flood of requests is bounded, and starves neither its own session nor another" {
	session --unlisted ask --allow api.example.com
	start_client <<-'END'
		import itertools
		held = [connect(f"n{n}.example.org", 7) for n in range(32)]
		held += [outcome(connect, "n0.example.org", 7) for _ in range(300)]
		reached("flooding")
		for n in itertools.count():
		    outcome(connect, f"m{n}.example.org", 7)
		    outcome(connect, "203.0.113.11", n % 65535 + 1)
		    outcome(echoes_udp, "203.0.113.11")
		    if os.path.exists("/tmp/test-done"):
		        break
	END
	await_client flooding
	flood=$client flooder=$id
	eventually has_requests 32
	reaches api.example.com

	session --unlisted ask
	start_curl http://mirror.example.com/
	api POST "/v1/approvals/$request/approve" -f
	wait "$client"
	prints 'hello from mirror.example.com' cat "$out"

	id=$flooder
	reached 'done'
	wait "$flood"
	prints 32 count_events approval.requested
	was_refused n0.example.org 7 'too many requests'
	first=$(api GET '/v1/approvals?limit=30')
	rest=$(api GET "/v1/approvals?page=$(jq -r .next_page <<<"$first")")
	assert_json '[.[].data[].host] == [range(32) | "n\(.).example.org"]' "[$first, $rest]"
	refute_dns_saw example.org
}
