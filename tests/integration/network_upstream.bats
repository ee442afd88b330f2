# UDP entries, and the operator's upstream proxy.
# shellcheck disable=SC2030,SC2031,SC2154 # helpers set id, client and server_log, anew in each test

load ../lib/harness
load network

# behind_proxy HOST-NUMBER JSON: starts a proxy, and a manager with these further proxy settings.
behind_proxy() {
	serve "203.0.113.$1:3128" python3 "$REPO/tests/tools/proxy.py" "203.0.113.$1" 3128 'me:pass:word'
	dns_set proxy.example.com A 203.0.113.127 "203.0.113.$1"
	new_root
	jq '{network: {proxy: ({url: "http://proxy.example.com:3128/", user: "me", password: "pass:word"} + .)}}' \
		<<<"$2" >"$SESSIONCTL_ROOT/config.yaml"
	start_manager
	import_images
}

proxy_saw() {
	grep '^CONNECT' "$server_log" | cut -d ' ' -f 2 | sort -u | xargs
}

@test "a UDP entry opens that port, and no other, and no TCP" {
	session --allow udp://api.example.com:7,udp://203.0.113.53:53,mirror.example.com
	in_python <<-'END'
		assert outcome(echoes_udp, "api.example.com", 9) == "EHOSTUNREACH"
		assert outcome(echoes_udp, "mirror.example.com") == "EHOSTUNREACH"
		assert outcome(echoes_udp, "203.0.113.10") == "EHOSTUNREACH"
		assert outcome(echoes_udp, "api.example.com", 7, bytes(8184)) == "EHOSTUNREACH"
		assert outcome(connect, "api.example.com", 7) == "ECONNREFUSED"
	END
	refute_hosts_saw
	in_python <<-'END'
		assert echoes_udp("api.example.com", 7, os.urandom(8183))
		assert ask_udp(query("api.example.com"), "203.0.113.53") == (0, "203.0.113.10")
		burst = datagrams_to("api.example.com")
		for n in range(10):
		    burst.send(bytes([n]))
		assert sorted(burst.recv(9)[0] for _ in range(10)) == list(range(10))
		# More ports than there is room for.
		assert all(echoes_udp("api.example.com") for _ in range(300))
	END
	assert_hosts_saw '^udp 203.0.113.10:7'
	has_event net.allowed '.protocol == "udp" and .host == "api.example.com" and .address == "203.0.113.10"'
	has_event net.closed '.protocol == "udp" and .bytes_sent == 8183 and .bytes_received == 8183'
	was_refused api.example.com 7 'over 8,183 bytes'
}

@test "UDP has the same checks of addresses, deny entries and revocation" {
	dns_set own.example.org A 203.0.113.254
	dns_set denied.example.org A 203.0.113.11
	session --allow 'udp://*:7' --deny 203.0.113.11,shared.example.com:7
	in_python <<-'END'
		for host in ["own.example.org", "denied.example.org", "203.0.113.254"]:
		    datagrams_to(host).send(b"x")
		for host in ["203.0.113.11", "shared.example.com"]:
		    assert outcome(echoes_udp, host) == "EHOSTUNREACH"
	END
	eventually was_refused own.example.org 7 'needs its own allow entry'
	eventually was_refused denied.example.org 7 'deny list'
	was_refused 203.0.113.254 7 'needs its own allow entry'
	refute_hosts_saw
	in_python <<<'assert echoes_udp("api.example.com")'
	change revoke api.example.com
	has_event net.closed '.protocol == "udp" and .host == "api.example.com"'
	reset_hosts
	in_python <<<'assert outcome(echoes_udp, "api.example.com") == "EHOSTUNREACH"'
	refute_hosts_saw
}

@test "datagrams count against the egress budget, and a flood of them starves no neighbour" {
	session_with '{"budget": {"egress": 2500}}' --allow udp://api.example.com:7
	in_python <<-'END'
		assert all(echoes_udp("api.example.com", 7, bytes(1000)) for _ in range(2))
		datagrams_to("api.example.com").send(bytes(1000))
	END
	eventually has_event budget.spent
	assert_json 'map(select(.type == "net.closed").bytes_sent) | add == 2000' "$(events)"

	session --allow udp://silent.example.com:7
	start_client <<-'END'
		address = socket.gethostbyname("silent.example.com")
		reached("flooding")
		while not os.path.exists("/tmp/test-done"):
		    outcome(datagrams_to(address).send, bytes(8000))
	END
	await_client flooding
	flooder=$id
	session --allow udp://api.example.com:7
	in_python <<<'assert all(echoes_udp("api.example.com") for _ in range(20))'
	id=$flooder
	reached 'done'
	wait "$client"
}

@test "through a proxy, addresses are checked first and exceptions go direct" {
	behind_proxy 21 '{"except": ["mirror.example.com", "203.0.113.12"]}'
	dns_set denied.example.com A 203.0.113.11
	session --allow '*' --deny 203.0.113.11
	prints 'hello from api.example.com' inside curl -sS https://api.example.com/
	in_python <<<'assert b"ready" in read_exactly(connect("203.0.113.10", 25), 21)'
	reaches mirror.example.com a.example.org
	cannot_reach denied.example.com
	prints '203.0.113.10:25 203.0.113.10:443' proxy_saw
	not grep -a pass:word "/proc/$(gateway_pid)/cmdline" "/proc/$(gateway_pid)/environ" "$SESSIONCTL_ROOT/sessiond.log"
}

@test "a proxy that resolves is given listed names only" {
	behind_proxy 22 '{"resolve": "proxy"}'
	session --allow '*.example.com,localhost'
	reaches api.example.com
	has_event net.allowed '.host == "api.example.com" and .address == null'
	cannot_reach collect.example.net
	in_python <<-'END'
		connection = connect(ask_udp(query("localhost"))[1], 80)
		connection.sendall(request("localhost"))
		assert b"403" in connection.recv(100)
	END
	prints api.example.com:80 proxy_saw
}

@test "a proxy's refusal is a failure with its status, and never a direct connection" {
	behind_proxy 23 '{"password": "wrong"}'
	session --allow api.example.com
	run -0 inside curl -sSi http://api.example.com/
	assert_output --regexp '^HTTP/1.1 502 .*the upstream proxy answered 407'
	kill "$server_pid"
	eventually gone "$server_pid"
	run -0 inside curl -sSi http://api.example.com/
	assert_output --regexp '^HTTP/1.1 502 .*the upstream proxy cannot be reached'
	refute_hosts_saw 203.0.113.10
}
