# What each kind of entry opens, how a refusal looks, and the events.
# Special addresses other than the test network's own loopback are left to the policy's unit tests.
# shellcheck disable=SC2030,SC2031,SC2154 # helpers set id and server_log, anew in each test

load ../lib/harness
load network

@test "curl, Node, Python and a bare socket reach a listed host, with no proxy variables" {
	session --allow api.example.com
	run -0 inside env
	refute_output --regexp '[Pp][Rr][Oo][Xx][Yy]'
	prints 'hello from api.example.com' inside curl -sS https://api.example.com/
	prints 'hello from api.example.com' inside node --no-warnings -e \
		'fetch("https://api.example.com/").then(r => r.text()).then(t => process.stdout.write(t))'
	in_python <<-'END'
		from urllib.request import urlopen
		assert urlopen("https://api.example.com/").read() == b"hello from api.example.com\n"
		assert echoes("api.example.com")
	END
}

@test "git over ssh reaches a listed host, and no other" {
	needs_root "its server logs root in"
	cd "$BATS_TEST_TMPDIR"
	mkdir -p keys home/.ssh
	ssh-keygen -q -t ed25519 -N '' -f keys/id
	chmod 644 keys/id
	cp keys/id.pub home/.ssh/authorized_keys
	chmod -R go= home
	echo "root:x:0:0::$PWD/home:/bin/sh" >passwd
	dropbearkey -t ed25519 -f host_key >/dev/null 2>&1
	git init -q -b main home/project
	git -C home/project -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false \
		commit -q --allow-empty -m 'over ssh'
	serve 203.0.113.22:22 unshare --mount sh -c 'mount --bind passwd /etc/passwd &&
		exec dropbear -FEs -r host_key -P pid -p 203.0.113.22:22'
	dns_set git.example.com A 203.0.113.22
	dns_set other.example.com A 203.0.113.22

	session --allow git.example.com:22 --mount "$PWD/keys:/keys" \
		-e 'GIT_SSH_COMMAND=ssh -i /tmp/id -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null'
	inside install -m 600 /keys/id /tmp/id
	run -128 inside git clone -q root@other.example.com:project
	assert_output --partial 'Connection refused'
	not grep -q 'Child connection' "$server_log"
	inside git clone -q root@git.example.com:project
	grep -q 'Child connection' "$server_log"
	prints 'over ssh' inside git -C project log --format=%s
}

@test "an absent or empty allow list reaches nothing" {
	session
	cannot_reach api.example.com api.example.com:8080 203.0.113.10
	id=$(api POST /v1/sessions -d '{"image": "tools", "network": {"allow": []},
		"mounts": [{"source": "/usr", "target": "/usr"}]}' | jq -er .id)
	cannot_reach api.example.com api.example.com:8080 203.0.113.10
	refute_dns_saw
	session --allow api.example.com,203.0.113.10
	reaches api.example.com api.example.com:8080 203.0.113.10
}

@test "a refusal is a 403 with its cause, a TLS alert, a reset or ICMP" {
	session --allow api.example.com
	run -0 inside curl -sSi http://collect.example.net/
	assert_line --partial "HTTP/1.1 403 refused collect.example.net:80: $UNLISTED"
	assert_line "sessiond: refused collect.example.net:80: $UNLISTED"
	run -35 inside curl -sS https://collect.example.net/
	assert_output --partial 'alert access denied'
	in_python <<-'END'
		assert outcome(connect, "collect.example.net", 7) == "ECONNREFUSED"
		for host in ["collect.example.net", "api.example.com"] * 20:
		    datagrams = socket.socket(type=socket.SOCK_DGRAM)
		    datagrams.settimeout(PATIENCE)
		    datagrams.connect((host, 7))
		    datagrams.send(b"x")
		    assert outcome(datagrams.recv, 1) == "EHOSTUNREACH"
	END
	refute_hosts_saw
	refute_dns_saw
	was_refused collect.example.net 80 "$UNLISTED"
	was_refused collect.example.net 443 "$UNLISTED"
	has_event net.refused '.host == "collect.example.net" and .port == 7 and .protocol == "tcp"'
	has_event net.refused '.host == "api.example.com" and .protocol == "udp" and
		(.reason | endswith("for this port"))'
	reaches api.example.com
}

@test "the 403 reaches a client that sends a large body before it reads" {
	session
	in_python <<-'END'
		connection = connect("collect.example.net", 80)
		body = "x" * 20_000_000
		connection.sendall(request("collect.example.net", f"Content-Length: {len(body)}\r\n", body))
		assert read_all(connection).startswith(b"HTTP/1.1 403 ")
	END
}

@test "a wildcard covers any depth, but not its suffix" {
	dns_set notexample.org A 203.0.113.12
	session --allow '*.example.org'
	reaches a.example.org a.deep.example.org
	cannot_reach example.org notexample.org 203.0.113.12
}

@test "a port opens that port alone" {
	session --allow api.example.com:8080,api.example.com:443,203.0.113.12:8080
	reaches api.example.com:8080 203.0.113.12:8080
	prints 'hello from api.example.com' inside curl -sS https://api.example.com/
	cannot_reach api.example.com api.example.com:7 203.0.113.12
	was_refused api.example.com 80 'for this port'
	was_refused api.example.com 7 'for this port'
	was_refused 203.0.113.12 80 'for this port'
}

@test "addresses and CIDRs open addresses, not names, and may overlap" {
	session --allow 203.0.113.10,203.0.113.12/31,203.0.113.12,203.0.113.12/30:8080
	reaches 203.0.113.10 203.0.113.12 203.0.113.13 203.0.113.13:8080
	cannot_reach 203.0.113.11 api.example.com
}

@test "deny beats allow, by name, wildcard, port and address" {
	session --allow '*.example.org,api.example.com,203.0.113.0/25' \
		--deny 'bad.example.org,*.deep.example.org,api.example.com:8080,203.0.113.11,203.0.113.13:80'
	reaches a.example.org api.example.com 203.0.113.10 203.0.113.13:8080
	cannot_reach bad.example.org a.deep.example.org api.example.com:8080 203.0.113.11 203.0.113.13
	was_refused bad.example.org 80 'deny list'
	was_refused api.example.com 8080 'deny list'
	was_refused 203.0.113.11 80 'deny list'
}

@test "a denied address stops a name that leads to it, and IPv6 is no way round" {
	dns_add collect.example.net AAAA 2001:db8::11
	session --allow collect.example.net,api.example.com --deny 203.0.113.11
	cannot_reach collect.example.net collect.example.net:8080
	refute_dns_saw AAAA
	was_refused collect.example.net 80 'it leads to 203.0.113.11'
	reaches api.example.com
}

@test "a star opens every public name and address, but for those denied" {
	session --allow '*' --deny collect.example.net
	reaches api.example.com a.example.org:8080 203.0.113.13
	cannot_reach collect.example.net
}

@test "an international entry matches its punycode" {
	session --allow bücher.example.org
	reaches xn--bcher-kva.example.org
	cannot_reach bucher.example.org
}

@test "a list of thousands works to its last entry, and goes with its session" {
	jq -n '{image: "tools", mounts: [{source: "/usr", target: "/usr"}], network: {allow: (
		[range(10000; 15000) | "203.0.113.11:\(.)", "host\(.).example.com"] +
		["api.example.com", "203.0.113.12"])}}' >"$BATS_TEST_TMPDIR/long.json"
	id=$(api POST /v1/sessions -d "@$BATS_TEST_TMPDIR/long.json" | jq -er .id)
	reaches api.example.com 203.0.113.12
	cannot_reach 203.0.113.11
	run -0 in_gateway nft list set inet sessiond allowed
	assert_output --partial 14999
	sessionctl destroy "$id"
	run -0 in_gateway nft list set inet sessiond allowed
	refute_output --partial elements
}

@test "duplicates are harmless, and a listed host that is down is a failure, not a refusal" {
	dns_set broken.example.com RCODE 2
	session --allow api.example.com,API.example.com.,api.example.com:80 \
		--allow missing.example.com,broken.example.com,closed.example.com
	reaches api.example.com
	run -0 inside curl -sSi http://missing.example.com/
	assert_line --partial 'HTTP/1.1 502 cannot reach missing.example.com:80: the name does not resolve'
	run -35 inside curl -sS https://broken.example.com/
	refute_output --partial denied
	not inside curl -fsS http://closed.example.com/
	has_event net.failed '.host == "missing.example.com" and .reason == "the name does not resolve"'
	has_event net.failed '.host == "broken.example.com" and (.reason | contains("no answer"))'
	has_event net.failed '.address == "203.0.113.127" and (.reason | contains("Connection refused"))'
	lacks_event net.refused
}

@test "connect itself fails for an address that no lookup in this session returned" {
	session --allow api.example.com
	listed=$(in_python <<<'print(socket.gethostbyname("api.example.com"))')
	session --allow api.example.com
	in_python "$listed" <<-'END'
		for address in [sys.argv[1], "198.19.0.1", "203.0.113.10"]:
		    for port in [7, 80, 443]:
		        assert outcome(connect, address, port) == "ECONNREFUSED"
	END
	refute_hosts_saw
	was_refused "$listed" 443 'no lookup in this session'
	was_refused 203.0.113.10 443 "$UNLISTED"
	reaches api.example.com
}

@test "a connection's events give its address and bytes, and outlast the session" {
	session --allow api.example.com
	in_python <<-'END'
		connection = connect("api.example.com", 9)
		connection.sendall(b"70000")
		connection.shutdown(socket.SHUT_WR)
		read_all(connection)
	END
	run -35 --separate-stderr sessionctl exec -n "$id" -- curl -sS https://collect.example.net/
	assert_stderr --partial "sessionctl: refused collect.example.net:443: $UNLISTED"
	sessionctl destroy "$id"
	assert_json '[.[] | select(.type | startswith("net.")) | del(.seq, .time, .reason)] == [
		{type: "net.allowed", host: "api.example.com", port: 9, protocol: "tcp",
		 address: "203.0.113.10"},
		{type: "net.closed", host: "api.example.com", port: 9, protocol: "tcp",
		 address: "203.0.113.10", bytes_sent: 5, bytes_received: 70000},
		{type: "net.refused", host: "collect.example.net", port: 443, protocol: "tcp"}]' "$(events)"
}
