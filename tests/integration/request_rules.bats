# Methods and paths, with real clients and hand-made requests.

load ../lib/harness
load network
load inspected

READ_ONLY='{host: api.example.com, methods: [GET]}'
NOT_PERMITTED="is not permitted by this host's request rules"

@test "a GET-only host gives downloads, and an upload gets a readable 403" {
	head -c 3000000 /dev/urandom >"$TESTNET/www/report"
	session_with "network: {allow: [$READ_ONLY]}"
	local scheme
	for scheme in https http; do
		prints "$(sha256sum <"$TESTNET/www/report")" \
			inside sh -c "curl -sS $scheme://api.example.com/report | sha256sum"
		run inside sh -c "head -c 3000000 /dev/zero | curl -sS -H Expect: -T - -w '%{http_code}' \
			$scheme://api.example.com/upload"
		assert_output --regexp "^sessiond refused api.example.com:[0-9]+: PUT /upload $NOT_PERMITTED"$'\n403$'
	done
	refute_hosts_saw 'upload|malformed'
	was_refused api.example.com 443 "PUT /upload"
	assert_json ".refused == [{host: \"api.example.com\", port: 443,
		reason: \"POST /x $NOT_PERMITTED\"}]" \
		"$(api POST "/v1/sessions/$id/exec" -d '{"argv": ["curl", "-da", "https://api.example.com/x?q"]}')"
}

@test "no spelling, pipelining or chunking gets an upload to a GET-only host" {
	session_with "network: {allow: [$READ_ONLY]}"
	in_python_tls <<-'EOF'
		host = "Host: api.example.com\r\n"
		good, post = f"GET / HTTP/1.1\r\n{host}\r\n", f"POST /upload HTTP/1.1\r\n{host}"
		get, chunks = f"GET /upload HTTP/1.1\r\n{host}", "\r\n1\r\nx\r\n0\r\n\r\n"
		attempts = [
		    post + "Content-Length: 1\r\n\r\nx",
		    post + "Transfer-Encoding: chunked\r\n" + chunks,
		    "\r\n" + post + "\r\n",
		    f"post /upload HTTP/1.1\r\n{host}\r\n",
		    f"PUT https://api.example.com//./%75pload HTTP/1.1\r\n{host}\r\n",
		    get + "Content-Length: 1\r\n\r\nx",
		    get + "Content-Length: 001\r\n\r\nx",
		    get + "Transfer-Encoding: Chunked\r\n" + chunks,
		    get + "Transfer-Encoding : chunked\r\n" + chunks,
		    get + "Content-Length: 0\r\nTransfer-Encoding: chunked\r\n" + chunks,
		    get + "Content-Length: 0\r\nContent-Length: 1\r\n\r\nx",
		    get + "Content_Length: 1\r\n\r\nx",
		    get + "A: b\nContent-Length: 1\r\n\r\nx",
		    get + "A: b\r\n Content-Length: 1\r\n\r\nx",
		    get + "X-HTTP-Method-Override: PUT\r\n\r\n",
		    get + "Upgrade: websocket\r\nConnection: upgrade\r\n\r\n",
		    f"GET /upload?a&%5Fmethod=PUT HTTP/1.1\r\n{host}\r\n",
		    "GET /upload HTTP/1.1\r\nHost: shared.example.com\r\n\r\n",
		    f"CONNECT api.example.com:443 HTTP/1.1\r\n{host}\r\n",
		    "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
		    "\0upload\r\n",
		]
		for attempt in attempts:
		    for before in ("", good):
		        with secure("api.example.com") as connection:
		            connection.sendall((before + attempt + good).encode())
		            assert not before or reply(connection)[0] == 200, attempt
		            assert reply(connection)[0] == 403, attempt
		            assert connection.recv(1) == b"", attempt
		        with socket.create_connection(("api.example.com", 80), 60) as connection:
		            connection.sendall((before + attempt).encode())
		            try:
		                answers = connection.makefile("rb").read()
		            except ConnectionResetError:
		                assert attempt[0] == "\0", attempt  # not HTTP, so it gets no reply
		                continue
		            assert answers.count(b"HTTP/1.1 200") <= bool(before), attempt
	EOF
	assert_hosts_saw ':443 api.example.com GET /$'
	assert_hosts_saw ':80 api.example.com GET /$'
	refute_hosts_saw 'pload|malformed|POST|PUT|CONNECT|PRI'
}

@test "paths are compared, and sent, in their normal form" {
	mkdir -p "$TESTNET/www/v1/vendors"
	echo seven >"$TESTNET/www/v1/vendors/7"
	session_with 'network: {allow: [{host: api.example.com, methods: [GET], paths: ["/v1/vendors/*"]},
		{host: api.example.com, methods: [POST], paths: [/echo]}]}'
	prints seven inside curl -sS --path-as-is 'https://api.example.com//v1/x/%2e./%76endors/./7?a=/../b'
	assert_hosts_saw ' GET /v1/vendors/7\?a=/../b$'
	prints body inside curl -sS -H 'Transfer-Encoding: chunked' -d body https://api.example.com/echo
	reset_hosts
	in_python_tls <<-'EOF'
		for path in ("/echo", "/v1/vendors", "/v1/vendors/../admin", "/v1/vendors/%2e%2E/admin",
		             "/v1/vendors/..%2fadmin", "/v1/vendors/..;/admin", "/v1/vendors/..\\admin",
		             "/v1/vendors/%252e%252e/admin", "/admin#/../v1/vendors/7", "/V1/vendors/7",
		             "/admin?/../v1/vendors/7", "https://api.example.com/admin"):
		    with secure("api.example.com") as connection:
		        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: api.example.com\r\n\r\n".encode())
		        assert reply(connection)[0] == 403, path
	EOF
	refute_hosts_saw '^(http|malformed)'
}

@test "other protocols are refused on every port, unless a rule exempts one" {
	session_with "network: {allow: [$READ_ONLY, {host: 'api.example.com:7'}, 'udp://api.example.com:7']}"
	in_python <<-'EOF'
		import socket
		with socket.create_connection(("api.example.com", 7), 60) as exempt:
		    exempt.sendall(b"\0raw")
		    assert exempt.recv(4) == b"\0raw"
		with socket.create_connection(("api.example.com", 9), 60) as counter:
		    counter.sendall(b"\0raw")
		    assert counter.recv(12) == b"HTTP/1.1 403"
		with socket.create_connection(("api.example.com", 25), 60) as mail:
		    assert mail.recv(1) == b""
	EOF
	was_refused api.example.com 9 "only HTTP/1"
	was_refused api.example.com 25 "only HTTP/1"
}

@test "no broader entry, flag, live allow or address gets round a rule" {
	run --separate-stderr session_with "network: {allow: [$READ_ONLY]}" --allow '*'
	assert_stderr --partial "under another name"
	run --separate-stderr session_with "network: {allow: [$READ_ONLY]}" --allow 203.0.113.11:80
	assert_stderr --partial '{host: "203.0.113.11:80"}'
	run --separate-stderr session_with "network: {allow: [$READ_ONLY, {host: '203.0.113.11:80'}]}"
	assert_stderr ""
	session_with "network: {allow: [$READ_ONLY]}" --allow '*,*.example.com,api.example.com'
	api POST "/v1/sessions/$id/revoke" -f -d '{"hosts": ["api.example.com"]}'
	api POST "/v1/sessions/$id/allow" -f -d '{"hosts": ["api.example.com", "203.0.113.10"]}'
	run inside curl -sS -da https://api.example.com:8443/upload
	assert_output --partial "$NOT_PERMITTED"
	not inside curl -sS -da --resolve api.example.com:443:203.0.113.10 https://api.example.com/upload
	not inside curl -sS -da -H 'Host: api.example.com' http://203.0.113.10/upload
	was_refused 203.0.113.10 443 "needs a rule of its own"
	refute_hosts_saw upload
	prints a inside curl -sS -da https://collect.example.net/echo
}

@test "a rule binds a host that is allowed later, and an address can have one" {
	session_with "{request_rules: [$READ_ONLY], network: {allow: [{host: 203.0.113.11, methods: [GET]}]}}"
	cannot_reach api.example.com
	api POST "/v1/sessions/$id/allow" -f -d '{"hosts": ["api.example.com"]}'
	reaches api.example.com
	prints "hello from 203.0.113.11" inside curl -sS https://203.0.113.11/
	run -22 inside curl -fsS -da https://api.example.com/upload
	run -22 inside curl -fsS -da https://203.0.113.11/upload
	refute_hosts_saw upload
}

@test "a locked environment keeps its rules" {
	local locked='"environment": {"image": "tools", "locked": true, "mounts": [{"source": "/usr", "target": "/usr"}],
		"network": {"allow": [{"host": "api.example.com", "methods": ["GET"]}]}}'
	assert_json '.error.code == "forbidden"' "$(api POST /v1/sessions \
		-d "{$locked, \"network\": {\"allow\": [{\"host\": \"api.example.com\"}]}}")"
	id=$(api POST /v1/sessions -d "{$locked, \"network\": {\"allow\": [\"api.example.com\"]}}" | jq -r .id)
	reaches api.example.com
	run -22 inside curl -fsS -da https://api.example.com/upload
	refute_hosts_saw upload
}

@test "events and WebSockets pass as they come" {
	serve_inspected live.example.com 203.0.113.20 "$TESTNET/host.pem" "$TESTNET/host.key"
	session_with 'network: {allow: [{host: live.example.com, methods: [GET, WEBSOCKET]}]}'
	in_python_tls <<-'EOF'
		def ask(path, headers=""):
		    connection = secure("live.example.com")
		    connection.sendall(f"GET {path} HTTP/1.1\r\nHost: live.example.com\r\n{headers}\r\n".encode())
		    return connection
		events = ask("/events")
		while line(events) != "data: 1":
		    pass
		assert reply(ask("/release")) == (200, "ok\n")
		while line(events) != "data: 2":
		    pass

		duplex = ask("/socket", "Connection: Upgrade\r\nUpgrade: websocket\r\n")
		assert reply(duplex)[0] == 101
		for frame in (b"\x81\x01a", b"\x82\x01\0"):
		    duplex.sendall(frame)
		    assert duplex.recv(3) == frame
		assert reply(ask("/socket", "Connection: Upgrade\r\nUpgrade: h2c\r\n")) == (200, "ok\n")
	EOF
}
