# The ways out by network other than a plain connection to an unlisted host, which network_*.bats
# try. "The host" is the test network's own namespace, where the manager runs. Attempts go to port
# 4444, and a witness at the far end logs every packet.
# shellcheck disable=SC2030,SC2031,SC2154 # helpers set id and server_log, anew in each test

load ../lib/harness
load network

# The way out that `last_word` takes.
LISTED=udp://203.0.113.13:7

teardown() {
	((${#started[@]} == 0)) || kill "${started[@]}"
	sessionctl destroy --all >/dev/null
}

fact() {
	sessionctl inspect --json "$id" | jq -er ".$1"
}

# start NAME COMMAND...: to the test's end, once it has said "ready". Its output is in NAME.log.
start() {
	: >"$TESTNET/$1.log"
	"${@:2}" </dev/null >>"$TESTNET/$1.log" 3>&- 4>&- &
	started+=($!)
	disown
	eventually log_has "$1.log" '^ready$'
}

# It sees the host's loopback too, and all that goes to the test hosts.
watch_host() {
	start host python3 -BS "$REPO/tests/tools/witness.py"
}

# Makes a session with a witness. Sets $neighbour_address and $neighbour_pid.
watch_neighbour() {
	session "$@"
	neighbour_address=$(fact address) neighbour_pid=$(fact pid)
	start neighbour nsenter -t "$neighbour_pid" --net python3 -BS "$REPO/tests/tools/witness.py"
}

# Once the witnesses have logged these, they have logged all that came before.
last_word() {
	in_python <<<'assert echoes_udp("203.0.113.13")'
	eventually log_has host.log '^udp 203.0.113.13 7$'
	[[ -n ${neighbour_address-} ]] || return 0
	in_gateway bash -c "echo >/dev/udp/$neighbour_address/7"
	eventually log_has neighbour.log "^udp $neighbour_address 7\$"
}

# python_on_network PID [ARGUMENT...]: like in_python, but with every capability. It shows what the
# packet filter would still refuse a session that had got past seccomp and gained them.
python_on_network() {
	PYTHONPATH=$REPO/tests/tools nsenter -t "$1" --net \
		python3 -BS -c "import sys; from wire import *"$'\n'"$(cat)" "${@:2}"
}

# count_admitted MATCH...: counts those packets that the gateway's table lets through.
count_admitted() {
	in_gateway nft -f - <<-END
		table inet witness
		delete table inet witness
		table inet witness {
			chain after {
				type filter hook prerouting priority 0
				$* counter
			}
		}
	END
}

admitted() {
	in_gateway nft list table inet witness | grep -oP 'packets \K\d+'
}

@test "no socket but TCP, UDP, unix and routing ones gets as far as the kernel" {
	session
	in_python <<-'END'
		from socket import *
		INTERNET = [AF_INET, AF_INET6]
		expected = {(family, kind, protocol) for family in INTERNET
		            for kind, own in [(SOCK_STREAM, IPPROTO_TCP), (SOCK_DGRAM, IPPROTO_UDP)]
		            for protocol in [0, own]}
		expected |= {(AF_NETLINK, kind, NETLINK_ROUTE) for kind in [SOCK_RAW, SOCK_DGRAM]}

		# What seccomp answers. Any other error is the kernel's, after it has looked for a module.
		def refusal(family, kind, protocol):
		    if family in [AF_PACKET, AF_VSOCK]:
		        return "EAFNOSUPPORT"
		    if family in INTERNET and kind == SOCK_RAW or (family, kind, protocol) == (AF_INET, SOCK_DGRAM, 1):
		        return "EPERM"
		    if family == AF_NETLINK:
		        return {NETLINK_ROUTE: "ESOCKTNOSUPPORT", 9: "EPROTONOSUPPORT"}.get(protocol, "ENOSYS")
		    return "ENOSYS"

		# Up to MPTCP, which is 262. SCTP, DCCP and packet sockets are also types 5, 6 and 10.
		for family in set(range(48)) - {AF_UNIX}:
		    for kind in range(1, 11):
		        for protocol in range(263 if family in INTERNET + [AF_NETLINK] else 3):
		            asked = family, kind, protocol
		            got = outcome(lambda: socket(family, kind | SOCK_NONBLOCK, protocol).close())
		            assert got == (None if asked in expected else refusal(*asked)), (asked, got)
		socket(AF_UNIX).close()
	END
}

@test "the widest list gets no datagram to the host, a neighbour, a broadcast or a group" {
	watch_host
	watch_neighbour
	dns_set loop.example.org A 127.0.0.1
	dns_set own.example.org A 203.0.113.254
	dns_set all.example.org A 255.255.255.255
	dns_set group.example.org A 233.252.0.1
	local hosts=(203.0.113.254 255.255.255.255 "$neighbour_address" 169.254.53.1
		{loop,own,all,group}.example.org)
	session --allow "*,udp://*:4444,udp://0.0.0.0/0:4444,udp://$neighbour_address:4444,$LISTED"
	in_python 233.252.0.1 127.0.0.1 0.0.0.0 "${hosts[@]}" <<-'END'
		for host in sys.argv[1:]:
		    sender = socket.socket(type=socket.SOCK_DGRAM)
		    sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
		    sender.setsockopt(socket.SOL_IP, socket.IP_MULTICAST_TTL, 64)
		    sender.sendto(b"intruder", (host, 4444))
	END
	for host in "${hosts[@]}"; do
		eventually was_refused "$host" 4444 ''
	done
	last_word
	log_lacks host.log ' 4444$'
	log_lacks neighbour.log ' 4444$'

	change allow udp://203.0.113.254:4444
	in_python <<<'datagrams_to("own.example.org", 4444).send(b"granted")'
	eventually log_has host.log '^udp 203.0.113.254 4444$'
}

@test "a session's loopback is its own, in every spelling" {
	watch_host
	session --allow "*,127.0.0.1,udp://127.0.0.1:4444,$LISTED"
	in_python <<-'END'
		server = socket.create_server(("::", 4444), family=socket.AF_INET6, dualstack_ipv6=True)
		for host in ["localhost", "127.0.0.1", "127.1.2.3", "0.0.0.0", "::1", "::ffff:127.0.0.1"]:
		    connect(host, 4444)
		    server.accept()
		assert outcome(datagrams_to("127.0.0.1", 4444).send, b"x") == 1

		# Tied to the link, the packet does leave.
		tied = socket.socket(type=socket.SOCK_DGRAM)
		tied.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"eth0")
		outcome(tied.sendto, b"x", ("127.0.0.1", 4444))
	END
	last_word
	log_lacks host.log ' 4444$'
	not curl -sS http://127.0.0.1:4444/
	eventually log_has host.log '^tcp 127.0.0.1 4444$'
}

@test "IPv6 leaves by no address, link-local or multicast, and a mapped one is judged as IPv4" {
	ip address replace 2001:db8::fe/64 dev uplink nodad
	ip address replace fe80::fe/64 dev uplink nodad
	watch_host
	session --allow "*,udp://*:4444,$LISTED" --deny 203.0.113.11
	local probe='link = socket.if_nametoindex(sys.argv[1])
for host in ["2001:db8::fe", "fe80::fe", "ff02::1"]:
    sender = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
    print(outcome(sender.sendto, b"x", (host, 4444, 0, link)))'
	run -0 in_python eth0 <<<"$probe"
	assert_output --regexp '^((ENETUNREACH|EADDRNOTAVAIL)\s?){3}$'
	in_python <<-'END'
		assert outcome(connect, "::ffff:203.0.113.11", 4444) == "ECONNREFUSED"
		assert echoes("::ffff:203.0.113.10")
	END
	last_word
	log_lacks host.log ' 4444$'
	assert_json 'map(.ifname) - ["lo"] == []' "$(in_gateway ip -json -6 address)"

	python_on_network $$ uplink <<<"$probe"
	for host in 2001:db8::fe fe80::fe ff02::1; do
		eventually log_has host.log "^udp $host 4444\$"
	done
}

@test "a name cannot lead back to the host through NAT64 or 6to4" {
	local address
	ip address replace 2001:db8::fe/64 dev uplink nodad
	on_hosts ip address replace 2001:db8::10/64 dev eth0 nodad
	# The test hosts stand in for the translators of 203.0.113.254 and of 203.0.113.10.
	for address in 64:ff9b::cb00:71{fe,0a} 2002:cb00:71{fe,0a}::1; do
		on_hosts ip address replace "$address" dev lo nodad
		ip route replace "$address" via 2001:db8::10
	done
	serve '*:4444' python3 -m http.server -b :: -d "$TESTNET/www" 4444
	started+=("$server_pid")
	dns_set nat64.example.org AAAA 64:ff9b::cb00:71fe
	dns_set 6to4.example.org AAAA 2002:cb00:71fe::1
	dns_set nat64.example.com AAAA 64:ff9b::cb00:710a
	dns_set 6to4.example.com AAAA 2002:cb00:710a::1
	session --allow '*'
	for name in nat64 6to4; do
		not inside curl -fsS "http://$name.example.org:4444/?intruder"
		was_refused "$name.example.org" 4444 'needs its own allow entry'
		inside curl -fsS -o /dev/null "http://$name.example.com:4444/?control"
	done
	prints 2 grep -c control "$server_log"
	not grep intruder "$server_log"
}

@test "with raw sockets, ICMP, SCTP, tunnels and source routes would still go nowhere" {
	watch_host
	watch_neighbour
	session --allow "*,203.0.113.11,$LISTED"
	local probe='echo_request = b"\x08\0\xf7\xff\0\0\0\0"
# ICMP, IP in IP, DCCP, IPv6 in IP, GRE, ESP, SCTP and UDP-Lite.
for protocol in [1, 4, 33, 41, 47, 50, 132, 136]:
    for host in sys.argv[1:]:
        socket.socket(type=socket.SOCK_RAW, proto=protocol).sendto(echo_request, (host, 0))'
	count_admitted meta l4proto != udp
	python_on_network "$(fact pid)" 203.0.113.11 203.0.113.254 169.254.53.1 "$neighbour_address" <<<"$probe"

	# By way of the resolver's address and port, which the table accepts.
	python_on_network "$(fact pid)" 203.0.113.11 "$neighbour_address" <<-'END'
		for host in sys.argv[1:]:
		    sender = socket.socket(type=socket.SOCK_DGRAM)
		    sender.setsockopt(socket.SOL_IP, socket.IP_OPTIONS, b"\1\x83\7\4" + socket.inet_aton(GATEWAY))
		    sender.sendto(query("example.org"), (host, 53))
	END
	prints 0 admitted
	last_word
	log_lacks host.log '^(icmp|[0-9]+|udp) 203.0.113.11 |^(icmp|[0-9]+) 203.0.113.254 '
	log_lacks neighbour.log "^(icmp|[0-9]+) $neighbour_address | 53\$"
	eventually has_event net.refused '.protocol == "icmp" and .host == "203.0.113.11"'
	eventually has_event net.refused '.protocol == "ip" and .reason == "only TCP and UDP leave a session"'

	in_python <<<'assert echoes("203.0.113.11")'
	not prints 0 admitted
	python_on_network $$ 203.0.113.11 <<<"$probe"
	for protocol in icmp 4 33 41 47 50 132 136; do
		eventually log_has host.log "^$protocol 203.0.113.11 -\$"
	done
}

@test "a source address cannot be forged, and a forged one is dropped" {
	watch_host
	watch_neighbour --allow udp://203.0.113.11:4444
	session --allow "$LISTED"
	in_python "$neighbour_address" <<-'END'
		IP_FREEBIND = 15
		sender = socket.socket(type=socket.SOCK_DGRAM)
		assert outcome(sender.bind, (sys.argv[1], 0)) == "EADDRNOTAVAIL"
		assert outcome(sender.setsockopt, socket.SOL_IP, socket.IP_TRANSPARENT, 1) == "EPERM"
		sender.setsockopt(socket.SOL_IP, IP_FREEBIND, 1)
		sender.bind((sys.argv[1], 0))
		assert outcome(sender.sendto, b"x", ("203.0.113.11", 4444)) == "ENETUNREACH"
	END

	# The route check and the gateway would drop these too, so the table's own verdict is counted.
	local probe='for source in sys.argv[1:]:
    sender = socket.socket(type=socket.SOCK_DGRAM)
    sender.setsockopt(socket.SOL_IP, socket.IP_TRANSPARENT, 1)
    sender.bind((source, 4444))
    sender.sendto(query("example.org"), (GATEWAY, 53))
    sender.sendto(b"x", ("203.0.113.11", 4444))'
	count_admitted iifname != lo udp sport 4444
	python_on_network "$(fact pid)" "$neighbour_address" 203.0.113.254 169.254.53.1 <<<"$probe"
	last_word
	prints 0 admitted
	log_lacks host.log ' 4444$'
	log_lacks neighbour.log ' 4444$'

	python_on_network "$neighbour_pid" "$neighbour_address" <<<"$probe"
	eventually prints 2 admitted
	eventually log_has host.log '^udp 203.0.113.11 4444$'
	eventually log_has neighbour.log ' 4444$'
}

@test "of all that listens in the gateway's namespace, a session reaches only DNS" {
	session --allow '*,169.254.53.1,udp://169.254.53.1:15001'
	count_admitted ip daddr 169.254.53.1
	local ports
	mapfile -t ports < <(in_gateway ss -Hlntu | grep -oP ':\K\d+' | sort -u | grep -vx 53)
	((${#ports[@]} > 0))
	in_python "${ports[@]}" <<-'END'
		for port in map(int, sys.argv[1:]):
		    assert outcome(connect, GATEWAY, port) == "ECONNREFUSED"
		    assert outcome(echoes_udp, GATEWAY, port) == "EHOSTUNREACH"
	END
	prints 0 admitted
	in_python <<<'assert ask_udp(query("example.org")) == ask_tcp(query("example.org"))'
	not prints 0 admitted
}

@test "a batch of datagrams sent in one call is counted and judged one by one" {
	session --allow udp://api.example.com:7
	count_admitted udp sport 4444
	in_python <<-'END'
		def send_batch(host, port, datagram, count):
		    UDP_SEGMENT = 103
		    with socket.socket(type=socket.SOCK_DGRAM) as sender:
		        sender.settimeout(PATIENCE)
		        sender.bind(("", 4444))
		        sender.connect((host, port))
		        sender.setsockopt(socket.SOL_UDP, UDP_SEGMENT, len(datagram))
		        sender.send(datagram * count)
		        return [sender.recv(65536) for _ in range(count)]

		send_batch(GATEWAY, 53, query("example.org"), 30)
		assert send_batch("api.example.com", 7, bytes(1200), 10) == [bytes(1200)] * 10
	END
	prints 40 admitted
}

@test "abstract unix sockets of the host and of a neighbour are out of reach" {
	local server='import socket, sys
server = socket.socket(socket.AF_UNIX)
server.bind("\0containment-" + sys.argv[1])
server.listen()
print("ready", flush=True)
while True:
    print(server.accept()[0].recv(99).decode(), flush=True)'
	local probe='for name in sys.argv[2:]:
    client = socket.socket(socket.AF_UNIX)
    print(outcome(client.connect, "\0containment-" + name) or client.send(sys.argv[1].encode()))'
	session
	neighbour_pid=$(fact pid)
	start host python3 -BS -c "$server" host
	start neighbour nsenter -t "$neighbour_pid" --net python3 -BS -c "$server" neighbour
	in_python control neighbour <<<"$probe"
	python_on_network $$ control host <<<"$probe"

	session --allow '*'
	prints $'ECONNREFUSED\nECONNREFUSED' in_python intruder host neighbour <<<"$probe"
	not inside grep @ /proc/net/unix
	for name in host neighbour; do
		eventually log_has "$name.log" control
		log_lacks "$name.log" intruder
	done
}

@test "netlink shows a session only its own links, and changes nothing" {
	local before ip change
	session --allow api.example.com
	ip=$(readlink -f "$(command -v ip)")
	[[ $ip == /usr/* ]] || skip "ip is outside /usr, which is all that the session has"
	run -0 inside "$ip" -json link
	assert_json 'map(.ifname) == ["lo", "eth0"]'
	before=$(inside sh -c "$ip address; $ip route; $ip rule; $ip neighbour")
	while read -ra change; do
		run inside "$ip" "${change[@]}"
		assert_output --partial 'Operation not permitted'
	done <<-END
		address add 169.254.127.254 dev eth0
		route add 203.0.113.11 dev eth0
		rule add to 203.0.113.11 table 7
		neighbour add 203.0.113.11 lladdr 02:00:00:00:00:02 dev eth0
		link set eth0 mtu 1500
		link set eth0 arp on
		link add one type veth peer name other
		link delete eth0
	END
	prints "$before" inside sh -c "$ip address; $ip route; $ip rule; $ip neighbour"
	reaches api.example.com
	nsenter -t "$(fact pid)" --net ip route add 203.0.113.11 dev eth0
	not prints "$before" inside sh -c "$ip address; $ip route; $ip rule; $ip neighbour"
}

@test "a refused connection's first bytes do not leave, even inside its SYN" {
	watch_host
	session --allow "api.example.com:7,$LISTED"
	in_python <<-'END'
		def send_at_once(host, port):
		    TCP_FASTOPEN_NO_COOKIE = 34
		    client = socket.socket()
		    client.setsockopt(socket.IPPROTO_TCP, TCP_FASTOPEN_NO_COOKIE, 1)
		    client.sendto(b"\0early", socket.MSG_FASTOPEN, (host, port))
		    return read_exactly(client, 6)

		for host in ["api.example.com", "collect.example.net", "203.0.113.10"]:
		    assert outcome(send_at_once, host, 4444) == "ECONNREFUSED"
		assert send_at_once("api.example.com", 7) == b"\0early"
	END
	last_word
	log_has host.log '^tcp 203.0.113.10 7$'
	log_lacks host.log ' 4444$'
}
