# Flows large enough for the gateway's threads, and connections close enough to share a lookup.

load ../lib/harness
load network

@test "every thread of the gateway is confined" {
	local task threads=0
	for task in "/proc/$(gateway_pid)"/task/*; do
		run -0 grep -cE '^(Seccomp:.2|NoNewPrivs:.1|Cap(Prm|Eff|Bnd):.0{16})$' "$task/status"
		assert_output 5
		threads=$((threads + 1))
	done
	(($(nproc) == 1 || threads > 2))
}

@test "large flows at once each arrive whole, in order, and are counted" {
	session --allow api.example.com
	in_python <<-'END'
		from concurrent.futures import ThreadPoolExecutor
		def echo(_):
		    data = b"\0" + os.urandom(12 << 20)
		    with connect("api.example.com", 7) as connection, ThreadPoolExecutor(1) as sender:
		        sender.submit(lambda: (connection.sendall(data), connection.shutdown(socket.SHUT_WR)))
		        assert read_all(connection) == data
		list(ThreadPoolExecutor(3).map(echo, range(3)))
	END
	eventually prints 3 count_events net.closed
	assert_json 'map(select(.type == "net.closed") | .bytes_sent, .bytes_received) | unique == [12582913]' \
		"$(events)"
}

@test "after a large reply, the next request on the connection is still checked" {
	session --allow api.example.com
	in_python <<-'END'
		import http.client
		client = http.client.HTTPConnection("api.example.com")
		for _ in range(2):
		    client.request("GET", "/bytes/20000000")
		    assert len(client.getresponse().read()) == 20000000
		client.sock.sendall(request("shared.example.com"))
		assert outcome(read_all, client.sock) in (b"", "ECONNRESET")
	END
	refute_hosts_saw shared.example.com
	was_refused shared.example.com 80 'connected to api.example.com'
}

@test "revoking cuts a flow at full speed" {
	session --allow api.example.com
	start_client <<-'END'
		connection = connect("api.example.com", 9)
		connection.sendall(b"%d" % (1 << 40))
		connection.shutdown(socket.SHUT_WR)
		read_exactly(connection, 4 << 20)
		reached("flowing")
		while isinstance(piece := outcome(connection.recv, 1 << 20), bytes):
		    assert piece
		assert piece == "ECONNRESET"
	END
	await_client flowing
	change revoke api.example.com
	wait "${client?}"
}

@test "a session's burst of connections shares a lookup, which no other session sees" {
	dns_set burst.example.org A 203.0.113.12
	dns_add burst.example.org TTL 60
	session --allow burst.example.org
	in_python <<<'assert all(echoes("burst.example.org") for _ in range(20))'
	(($(grep -c '^query burst.example.org A$' "$TESTNET/dns.log") < 10))

	dns_set burst.example.org A 127.0.0.1
	session --allow burst.example.org
	cannot_reach burst.example.org
	was_refused burst.example.org 80 'it leads to 127.0.0.1'
}

@test "urgent bytes in a flow at full speed lose nothing round them" {
	session --allow 203.0.113.10
	in_python <<-'END'
		from concurrent.futures import ThreadPoolExecutor
		pieces = [os.urandom(1 << 20) for _ in range(6)]
		def send():
		    for piece in pieces:
		        connection.sendall(piece)
		        connection.send(b"!", socket.MSG_OOB)
		    connection.shutdown(socket.SHUT_WR)
		with connect("203.0.113.10", 7) as connection, ThreadPoolExecutor(1) as sender:
		    sender.submit(send)
		    # TCP leaves an urgent byte in the stream if the next one overtakes it.
		    assert read_all(connection).replace(b"!", b"") == b"".join(pieces).replace(b"!", b"")
	END
}
