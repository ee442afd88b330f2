# The gateway's resolver, and how it finds a listed name's real address.

load ../lib/harness
load network

@test "no query for an unlisted name leaves: A or TXT, UDP or TCP, at any resolver" {
	session --allow api.example.com
	in_python <<-'END'
		for ask in [ask_udp, ask_tcp]:
		    assert ask(query("secret.example.org")) == (0, "198.19.0.1")
		    assert ask(query("secret.example.org", TXT)) == (0, None)
		    assert ask(query("secret.api.example.com", TXT)) == (0, None)
		for kind in [A, TXT]:
		    message = query("secret.example.org", kind)
		    assert outcome(ask_udp, message, "203.0.113.53") == "EHOSTUNREACH"
		    assert outcome(ask_tcp, message, "203.0.113.53") == "ECONNREFUSED"
	END
	refute_dns_saw
	has_event net.refused '.host == "secret.example.org" and .protocol == "dns"'
	has_event net.refused '.host == "203.0.113.53" and .protocol == "udp"'
	reaches api.example.com
	assert_dns_saw '^query api.example.com A$'
}

@test "a name with NUL, a space, a dot or an empty label is refused, with no upstream query" {
	session --allow '*.example.org'
	in_python <<-'END'
		for label in [b"a\0b", b"a b", b"a.b", b".", b"\x1b[2J", b"\xff"]:
		    assert ask_udp(query([label, b"example", b"org"])) == (5, None), label
		assert ask_udp(query([b"a", b"", b"example", b"org"]))[1] is None
	END
	refute_dns_saw
	was_refused 'a\\x00b.example.org' 53 'not a valid host name'
	was_refused '\\x1b[2J.example.org' 53 'not a valid host name'
	reaches a.example.org
}

@test "AAAA and HTTPS are NOERROR and empty, and musl's getaddrinfo works" {
	musl-gcc -static -x c -o "$BATS_TEST_TMPDIR/resolve" - <<-'END'
		#include <netdb.h>
		#include <stdio.h>
		int main(int argc, char **argv)
		{
			struct addrinfo *found;
			char text[64];
			return getaddrinfo(argv[1], NULL, NULL, &found) ||
			       getnameinfo(found->ai_addr, found->ai_addrlen, text, 64, NULL, 0, NI_NUMERICHOST) ||
			       puts(text) < 0;
		}
	END
	chmod 755 "$BATS_TEST_TMPDIR"
	session --allow api.example.com --mount "$BATS_TEST_TMPDIR:/musl"
	address=$(inside /musl/resolve api.example.com)
	in_python "$address" <<-'END'
		assert echoes(sys.argv[1])
		for kind in [AAAA, HTTPS]:
		    assert ask_udp(query("api.example.com", kind)) == (0, None)
	END
	lacks_event net.refused
}

@test "TCP serves queries that are split, pipelined or followed by a half-close" {
	session
	in_python <<-'END'
		connection = connect(GATEWAY, 53)
		for byte in counted(2, query("split.example.org")):
		    connection.send(bytes([byte]))
		assert read_reply(connection)[1]
		connection.sendall(b"".join(counted(2, query(f"n{n}.example.org")) for n in range(300)))
		connection.shutdown(socket.SHUT_WR)
		assert len({read_reply(connection)[1] for _ in range(300)} - {None}) == 300
		assert connection.recv(1) == b""
	END
}

@test "malformed queries get an error or are dropped, and the resolver serves on" {
	session --allow api.example.com
	gateway=$(gateway_pid)
	in_python <<-'END'
		good = query("api.example.com")
		assert ask_udp(good[:20]) == ask_tcp(good[:12] + b"\xc0\x0c\0\1\0\1") == (1, None)
		for junk in [b"\0\0", b"\xff\xff", counted(2, b"short")]:
		    connection = connect(GATEWAY, 53)
		    connection.sendall(junk)
		    assert outcome(connection.recv, 1) == "ECONNRESET"
		for _ in range(20):
		    with connect(GATEWAY, 53) as impatient:
		        impatient.sendall(counted(2, query(os.urandom(8).hex())) * 5 + b"\xff\xff")
		assert echoes("api.example.com")
	END
	prints "$gateway" gateway_pid
}

@test "a listed name may move, and an answer may be used past its time to live" {
	session --allow api.example.com
	address=$(in_python <<<'print(socket.gethostbyname("api.example.com"))')
	reaches api.example.com
	dns_set api.example.com A 203.0.113.13
	sleep 6
	inside curl -fsS --resolve "api.example.com:80:$address" http://api.example.com/
	assert_hosts_saw '^http 203.0.113.10:80 api.example.com '
	assert_hosts_saw '^http 203.0.113.13:80 api.example.com '
	prints "$address" in_python <<<'print(socket.gethostbyname("api.example.com"))'
}

@test "six CNAMEs and 40 addresses, the first dead; the chain's names stay unlisted" {
	dns_set api.example.com CNAME hop1.example.net
	for hop in {1..5}; do
		dns_set "hop$hop.example.net" CNAME "hop$((hop + 1)).example.net"
	done
	dns_set hop6.example.net A 203.0.113.{128,127} 203.0.113.{60..96} 203.0.113.10
	session --allow api.example.com
	reaches api.example.com
	assert_dns_saw '^tcp 203.0.113.53:53$'
	has_event net.allowed '.address == "203.0.113.10"'
	cannot_reach hop1.example.net hop6.example.net
}

@test "a name that has only an IPv6 address is reached, unless that is the host's own" {
	ip address add 2001:db8::fe/64 dev uplink nodad
	on_hosts ip address add 2001:db8::10/64 dev eth0 nodad
	serve '[2001:db8::10]:8080' python3 -m http.server -b 2001:db8::10 -d "$TESTNET/www" 8080
	dns_set six.example.com AAAA 2001:db8::10
	dns_set own.example.com AAAA 2001:db8::fe
	session --allow six.example.com,own.example.com
	inside curl -fsS -o /dev/null http://six.example.com:8080/
	has_event net.allowed '.address == "2001:db8::10"'
	not inside curl -fsS http://own.example.com:8080/
	was_refused own.example.com 8080 'it leads to 2001:db8::fe'
}

@test "the host's hosts file counts from the next connection on, and its search domains never" {
	session --allow pinned.example.com,api
	echo '203.0.113.13 pinned.example.com' >>"$TESTNET/etc/hosts"
	echo 'search example.com' >>"$TESTNET/etc/resolv.conf"
	prints 'hello from api' curl -sS http://api/
	reaches pinned.example.com
	reset_hosts
	cannot_reach api
	assert_dns_saw '^query api A$'
	refute_dns_saw api.example.com
}

@test "unlisted names are recycled, and never take a listed name's address" {
	session --allow api.example.com,mirror.example.com
	in_python <<-'END'
		listed = socket.gethostbyname("api.example.com")
		given = {ask_udp(query(f"n{n}.example.org"))[1] for n in range(2500)}
		assert len(given) == 1024 and not given & {listed, None}
		assert socket.gethostbyname("api.example.com") == listed
		assert echoes(listed) and echoes("mirror.example.com")
		assert outcome(connect, "n0.example.org", 7) == "ECONNREFUSED"
	END
	was_refused n0.example.org 7 "$UNLISTED"
}

@test "listed names run out with a reason, and those already given go on working" {
	session --allow '*.example.org'
	in_python <<-'END'
		connection = connect(GATEWAY, 53)
		for batch in range(64):
		    connection.sendall(b"".join(counted(2, query(f"n{batch}-{n}.example.org")) for n in range(256)))
		    assert all(read_reply(connection)[1] for _ in range(256))
		assert ask_udp(query("last.example.org")) == (2, None)
		assert echoes("n0-0.example.org") and echoes("n63-255.example.org")
	END
	was_refused last.example.org 53 'no address left'
}
