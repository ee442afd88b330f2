# Allowing and revoking while a session runs, and the egress budget.
# shellcheck disable=SC2030,SC2031,SC2154 # helpers set id and client, anew in each test

load ../lib/harness
load network
load tenants

setup_file() {
	start_manager --listen "$API_ADDRESS"
	import_images
}

restart_manager() {
	kill_manager
	start_manager --listen "$API_ADDRESS"
}

@test "allow opens an address that the session has cached, for good" {
	session
	address=$(in_python <<<'print(socket.gethostbyname("api.example.com"))')
	cached=(curl -fsS --resolve "api.example.com:8080:$address" http://api.example.com:8080/)
	run -7 inside "${cached[@]}"
	run -0 change allow API.example.com:8080 203.0.113.12
	assert_json '.network.allow == ["api.example.com:8080", "203.0.113.12"] and .unchanged == []'
	inside "${cached[@]}"
	reaches 203.0.113.12
	cannot_reach api.example.com
	has_event net.granted '.by == "local" and .hosts == ["api.example.com:8080", "203.0.113.12"]'

	# Enough unlisted names to use every address of the ring again.
	in_python <<<'[ask_udp(query(f"n{n}.example.net")) for n in range(1100)]'
	inside "${cached[@]}"
	change revoke 203.0.113.12
	restart_manager
	inside "${cached[@]}"
	cannot_reach 203.0.113.12
}

@test "revoke cuts idle connections by name, by address and by grant, and no other" {
	python3 -m http.server -b 127.0.0.1 -d "$TESTNET/www" 8001 </dev/null &>/dev/null 3>&- &
	disown
	eventually curl -fsS -o /dev/null http://127.0.0.1:8001/
	dns_set loop.example.org A 127.0.0.1
	session --allow 'api.example.com,203.0.113.11,*.example.org,127.0.0.1:8001'
	start_client <<-'END'
		doomed = [connect("api.example.com", 7), connect("203.0.113.11", 7), connect("loop.example.org", 8001)]
		spared = connect("a.example.org", 7)
		reached("open")
		assert [outcome(each.recv, 1) for each in doomed] == ["ECONNRESET"] * 3
		spared.sendall(b"\0")
		assert spared.recv(1) == b"\0"
		await_test("revoked")
		assert outcome(connect, "api.example.com", 7) == "ECONNREFUSED"
	END
	await_client open
	eventually prints 4 count_events net.allowed
	run -0 change revoke api.example.com 203.0.113.11 127.0.0.1 mispelt.example.com
	assert_json '.network.allow == ["*.example.org"] and .unchanged == ["mispelt.example.com"]'
	assert_json 'map(select(.type == "net.closed")) | length >= 3' "$(events)"
	reached revoked
	wait "$client"
	was_refused api.example.com 7 "$UNLISTED"
	was_refused loop.example.org 8001 'needs its own allow entry'
	has_event net.revoked '.hosts | length == 3'
}

@test "revoking under a wider entry denies the host until it is allowed again" {
	session --allow '*.example.org' --deny b.example.org
	reaches a.example.org
	run -0 change revoke a.example.org b.example.org
	assert_json '.network | .revoked == ["a.example.org"] and (.deny | length == 2)'
	cannot_reach a.example.org
	reaches c.example.org
	run -22 change allow a.example.org b.example.org
	assert_output --partial 'deny list'
	cannot_reach a.example.org
	change allow a.example.org
	reaches a.example.org
}

@test "what --suggest prints lets the refused connections through, and no others" {
	session --deny shared.example.com
	cannot_reach api.example.com 203.0.113.11:8080 shared.example.com 203.0.113.254
	in_python <<<'assert outcome(echoes_udp, "api.example.com") == "EHOSTUNREACH"'
	run -0 sessionctl events --suggest "$id"
	assert_output $'203.0.113.11:8080\napi.example.com:80\nudp://api.example.com:7'
	sessionctl allow "$id" "${lines[@]}"
	reaches api.example.com 203.0.113.11:8080
	in_python <<<'assert echoes_udp("api.example.com")'
}

@test "a bad change is refused whole" {
	session
	for body in '{}' '{"hosts": []}' '{"hosts": "a"}' '{"host": ["a"]}' \
		'{"hosts": ["api.example.com", "https://b/"]}' '{"hosts": ["preset:nosuch"]}'; do
		prints 400 api POST "/v1/sessions/$id/allow" -d "$body" -o /dev/null -w '%{http_code}'
	done
	cannot_reach api.example.com
	lacks_event net.granted
	sessionctl destroy "$id"
	run -22 change allow api.example.com
	assert_output --partial session_ended
}

@test "a ceiling, a lock and a use-only token bound allow, also after a restart" {
	token=$(add_tenant acme '{"network": {"allow": ["*.example.com"], "deny": ["shared.example.com"]}}')
	api PUT /v1/environments/cell -f -d '{"image": "busybox", "locked": true,
		"network": {"allow": ["*.example.org:80"]}}'
	free=$(as "$token" POST /v1/sessions -f -d '{"image": "busybox"}' | jq -er .id)
	locked=$(as "$token" POST /v1/sessions -f -d '{"environment": "cell", "network": {"allow": []}}' | jq -er .id)
	user=$(new_token "{\"tenant\": \"acme\", \"session\": \"$free\", \"use_only\": true}")
	restart_manager
	while read -r code who id host; do
		gets "$code" "$who" POST "/v1/sessions/$id/allow" -d "{\"hosts\": [\"$host\"]}"
	done <<-END
		403 $token $free collect.example.net
		403 $token $free shared.example.com
		403 $token $free udp://api.example.com:7
		403 $user $free api.example.com
		200 $token $free api.example.com
		403 $token $locked api.example.com
		403 $token $locked a.example.org
		200 $token $locked a.example.org:80
	END
	prints 'hello from api.example.com' sessionctl exec -n "$free" -- wget -qO- http://api.example.com/
	prints 'hello from a.example.org' sessionctl exec -n "$locked" -- wget -qO- http://a.example.org/
}

@test "a spent egress budget cuts every connection, and refuses new ones" {
	session_with '{"budget": {"egress": "1M"}}' --allow api.example.com,udp://api.example.com:7
	inside curl -fsS -o /dev/null http://api.example.com/bytes/3000000
	lacks_event budget.spent
	in_python <<-'END'
		idle, busy = connect("api.example.com", 7), connect("api.example.com", 9)
		assert outcome(busy.sendall, bytes(64 << 20)) in ["ECONNRESET", "EPIPE"]
		assert outcome(idle.recv, 1) == "ECONNRESET"
	END
	has_event budget.spent '.budget == "egress" and .limit == 1048576'
	assert_json 'map(select(.type == "net.closed").bytes_sent) | add == 1048576' "$(events)"
	was_refused api.example.com 7 'egress budget is spent'

	reset_hosts
	run -0 inside curl -sS http://api.example.com/
	assert_output --partial 'egress budget is spent'
	change allow 203.0.113.12
	in_python <<-'END'
		assert outcome(connect, "203.0.113.12", 7) == "ECONNREFUSED"
		assert outcome(echoes_udp, "api.example.com") == "EHOSTUNREACH"
	END
	refute_hosts_saw
	refute_dns_saw
}

@test "the egress budget counts across connections, gateways and managers" {
	session_with '{"budget": {"egress": 350000}}' --allow api.example.com
	inside sh -c 'head -c 100000 /dev/zero >/tmp/part'
	upload=(curl -fsS --data-binary @/tmp/part http://api.example.com/upload)
	inside "${upload[@]}"
	kill -KILL "$(gateway_pid)"
	eventually reaches api.example.com
	inside "${upload[@]}"
	restart_manager
	inside "${upload[@]}"
	lacks_event budget.spent
	not inside "${upload[@]}"
	restart_manager
	cannot_reach api.example.com
	prints 1 count_events budget.spent
}
