# The relay: the names inside TLS and HTTP, and carrying streams faithfully.

load ../lib/harness
load network

# recorder.example.com sends back all that it got, once the client has half-closed.
serve_recorder() {
	dns_set recorder.example.com A "$1"
	serve "$1:$2" python3 -BS "$REPO/tests/tools/recorder.py" "$1" "$2"
}

@test "case and a trailing dot give one verdict in DNS, SNI and Host" {
	session --allow '*.example.com' --deny shared.example.com
	in_python <<-'END'
		def first_bytes(looked_up, port, data):
		    with connect(ask_udp(query(looked_up))[1], port) as connection:
		        connection.sendall(data)
		        return connection.recv(12)

		for looked_up in ["api.example.com", "API.Example.COM"]:
		    assert ask_udp(query(looked_up)) == (0, "198.18.0.1")
		    for name in ["api.example.com", "API.Example.com."]:
		        assert first_bytes(looked_up, 80, request(name)) == b"HTTP/1.1 200"
		        first_bytes(looked_up, 443, record(client_hello(name)))
		for looked_up in ["api.example.com", "shared.example.com", "SHARED.Example.com"]:
		    for name in ["shared.example.com", "SHARED.Example.com."]:
		        assert first_bytes(looked_up, 80, request(name)) == b"HTTP/1.1 403"
		        assert first_bytes(looked_up, 443, record(client_hello(name))) == b"\x15\3\3\0\2\2\x31"
	END
	assert_hosts_saw '^tls 203.0.113.10:443 API.Example.com.$'
	assert_hosts_saw '^http 203.0.113.10:80 API.Example.com. GET'
	refute_hosts_saw shared
}

@test "an unlisted name on a listed one's address is refused as SNI and as Host" {
	session --allow api.example.com
	fetch=(inside curl -fsS --connect-to ::api.example.com:)
	run -35 "${fetch[@]}" https://shared.example.com/
	assert_output --partial 'alert access denied'
	run -22 "${fetch[@]}" http://shared.example.com/
	refute_hosts_saw
	not "${fetch[@]}" https://shared.example.com:8443/
	not "${fetch[@]}" http://shared.example.com:8080/
	refute_hosts_saw shared
	for port in 80 443 8080 8443; do
		was_refused shared.example.com "$port" '(connected to api.example.com)'
	done
	"${fetch[@]}" https://api.example.com/
	session --allow shared.example.com
	reaches shared.example.com
}

@test "ports 80 and 443 of a name carry nothing but TLS and HTTP" {
	session --allow api.example.com
	in_python <<-'END'
		for port in [80, 443]:
		    connection = connect("api.example.com", port)
		    connection.sendall(b"\0\1\2\3 some other protocol\r\n")
		    assert outcome(connection.recv, 1) == "ECONNRESET"
	END
	refute_hosts_saw
	was_refused api.example.com 443 'only TLS and HTTP'
	in_python <<<'assert echoes("api.example.com")'
}

@test "a later request for another host is never seen: kept alive, pipelined or after chunks" {
	session --allow api.example.com
	in_python <<-'END'
		good, bad = request("api.example.com"), request("shared.example.com", path="/secret")
		chunked = request("api.example.com", "Transfer-Encoding: chunked\r\n",
		                  "3\r\nabc\r\n0\r\n\r\n", "POST", "/echo")
		for port in [80, 8080]:
		    connection = connect("api.example.com", port)
		    for _ in range(2):
		        connection.sendall(good)
		        reply = b""
		        while not reply.endswith(b"hello from api.example.com\n"):
		            reply += read_exactly(connection, 1)
		    connection.sendall(bad)
		    assert read_all(connection) == b""

		    for first, end in [(good, b"api.example.com\n"), (chunked, b"abc")]:
		        connection = connect("api.example.com", port)
		        connection.sendall(first + bad + good)
		        reply = read_all(connection)
		        assert reply.count(b"HTTP/1.1 ") == 1 and reply.endswith(end), reply
	END
	assert_hosts_saw 'api.example.com POST /echo'
	refute_hosts_saw 'shared|secret|malformed'
	assert_json '[.[] | select(.type == "net.refused")] | length == 6' "$(events)"
}

@test "a ClientHello arrives unchanged: split anywhere, 12 KiB long, or with a dummy ECH" {
	serve_recorder 203.0.113.20 443
	session --allow recorder.example.com
	in_python <<-'END'
		def passes(*segments):
		    with connect("recorder.example.com", 443) as connection:
		        for segment in segments:
		            connection.sendall(segment)
		            time.sleep(0.002)
		        connection.shutdown(socket.SHUT_WR)
		        return read_all(connection) == b"".join(segments)

		hello = client_hello("recorder.example.com")
		for at in range(1, len(record(hello))):
		    assert passes(record(hello)[:at], record(hello)[at:]), at
		for at in range(1, len(hello)):
		    assert passes(record(hello[:at]) + record(hello[at:])), at
		assert passes(record(client_hello("recorder.example.com", extension(21, bytes(12288)))))
		ech = b"\0\0\1\0\1\7" + counted(2, os.urandom(32)) + counted(2, os.urandom(176))
		assert passes(record(client_hello("recorder.example.com", extension(0xfe0d, ech))))
	END
	lacks_event net.refused
}

@test "a server that speaks first is heard by a client that sends nothing" {
	session --allow api.example.com,203.0.113.12
	in_python <<-'END'
		for host in ["api.example.com", "203.0.113.12"]:
		    connection = connect(host, 25)
		    assert read_exactly(connection, 21) == b"220 test host ready\r\n"
		    connection.sendall(b"EHLO me\r\n")
		    assert read_exactly(connection, 9) == b"EHLO me\r\n"
	END
}

@test "after the client half-closes, the server sends 10 MiB" {
	session --allow api.example.com
	in_python <<-'END'
		connection = connect("api.example.com", 9)
		connection.sendall(b"10485760")
		connection.shutdown(socket.SHUT_WR)
		assert read_all(connection) == b"x" * 10485760
	END
}

@test "a WebSocket works, and so does a stream that was long quiet" {
	serve_recorder 203.0.113.21 80
	session --allow recorder.example.com,api.example.com
	in_python <<-'END'
		connection = connect("recorder.example.com", 80)
		connection.sendall(request("recorder.example.com",
		                           "Connection: Upgrade\r\nUpgrade: websocket\r\n"))
		head = b""
		while not head.endswith(b"\r\n\r\n"):
		    head += read_exactly(connection, 1)
		assert head.startswith(b"HTTP/1.1 101 ")
		unused = connect("api.example.com", 80)

		# Longer than the relay's patrol takes to look at a connection that stands still.
		for pause in [0, 0, 16]:
		    frame = b"\x82\xfe\x10\x00" + os.urandom(4 + 4096)
		    connection.sendall(frame)
		    assert read_exactly(connection, len(frame)) == frame
		    time.sleep(pause)
		connection.sendall(b"\x89\x80mask")
		assert read_exactly(connection, 6) == b"\x89\x80mask"
		unused.sendall(request("api.example.com"))
		assert read_exactly(unused, 12) == b"HTTP/1.1 200"
	END
}

@test "streams to slow readers keep their own bytes, in both directions at once" {
	session --allow api.example.com
	in_python <<-'END'
		from concurrent.futures import ThreadPoolExecutor

		def send(connection, data):
		    connection.sendall(data)
		    connection.shutdown(socket.SHUT_WR)

		def round_trip(_):
		    data, connection = b"\0" + os.urandom(8 << 20), connect("api.example.com", 7)
		    pool.submit(send, connection, data)
		    time.sleep(0.3)
		    return read_all(connection) == data

		pool = ThreadPoolExecutor(8)
		assert all(pool.map(round_trip, range(4)))
	END
}

@test "large bodies pass whole, over HTTP and TLS" {
	session --allow api.example.com
	sum=$(inside sh -c 'head -c 8M /dev/urandom | tee body | sha256sum')
	for url in {http,https}://api.example.com; do
		prints "8388608 ${sum%% *}" inside curl -sS -T body "$url/upload"
		prints "$sum" inside sh -c "curl -sS -H 'Transfer-Encoding: chunked' -T body $url/echo | sha256sum"
	done
}

@test "an urgent byte does not stall a stream" {
	session --allow 203.0.113.10
	in_python <<-'END'
		connection = connect("203.0.113.10", 25)
		read_exactly(connection, 21)
		connection.sendall(b"before!", socket.MSG_OOB)
		assert read_exactly(connection, 6) == b"before"
		connection.sendall(b"after")
		assert read_exactly(connection, 5) == b"after"
	END
}

@test "a server's reset reaches the client as a reset, after what it sent" {
	serve 203.0.113.23:7 python3 -BS -c 'if True:
		import socket, struct
		connection, _ = socket.create_server(("203.0.113.23", 7)).accept()
		connection.recv(1)
		connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
		connection.sendall(b"half a reply")
		connection.close()'
	session --allow 203.0.113.23
	in_python <<-'END'
		connection = connect("203.0.113.23", 7)
		connection.sendall(b"?")
		assert read_exactly(connection, 12) == b"half a reply"
		assert outcome(connection.recv, 1) == "ECONNRESET"
	END
}
