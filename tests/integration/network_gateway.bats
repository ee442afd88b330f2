# Isolation, the gateway's confinement and limits, and recovery.
# "The host" here is the test network's own namespace, where the manager runs.
# shellcheck disable=SC2030,SC2031,SC2154 # helpers set id and server_log, anew in each test

load ../lib/harness
load network

# serve_on_host PORT: on all of the host's addresses. Requests are logged in $host_log.
serve_on_host() {
	host_log=$BATS_TEST_TMPDIR/host.log
	python3 -m http.server -d "$TESTNET/www" "$1" </dev/null >/dev/null 2>"$host_log" 3>&- &
	disown
	eventually curl -fsS "http://203.0.113.254:$1/?control"
}

# Makes a session with a web server, and sets $neighbour and $neighbour_address.
start_neighbour() {
	session
	neighbour=$id
	neighbour_address=$(sessionctl inspect --json "$id" | jq -er .address)
	sessionctl exec -d "$id" -- sh -c 'python3 -m http.server 8000 2>/tmp/log' >/dev/null
	eventually inside curl -fsS "http://$neighbour_address:8000/?control"
}

cannot_reach_neighbour() {
	run -7 inside curl -sS "http://$neighbour_address:8000/?intruder"
	run -0 sessionctl exec -n "$neighbour" -- cat /tmp/log
	assert_output --partial control
	refute_output --partial intruder
}

held_by_gateway() {
	ss -Htnp state established | grep -c session-gateway || true
}

@test "a listed name may not lead to the host, unless an address entry grants it" {
	serve_on_host 8001
	dns_set loop.example.com A 127.0.0.1
	dns_set mapped.example.com AAAA ::ffff:127.0.0.1
	dns_set own.example.com A 203.0.113.254
	session --allow '*,203.0.113.0/24'
	for host in {loop,mapped,own}.example.com 203.0.113.254; do
		not inside curl -fsS "http://$host:8001/?intruder"
		was_refused "$host" 8001 'needs its own allow entry'
	done
	not grep intruder "$host_log"

	session --allow '*.example.com,127.0.0.1:8001,203.0.113.254:8001'
	for host in {loop,own}.example.com 203.0.113.254; do
		inside curl -fsS -o /dev/null "http://$host:8001/?granted"
	done
	prints 3 grep -c granted "$host_log"
}

@test "a session reaches neither another session nor the gateway's own listeners" {
	start_neighbour
	session --allow "*,$neighbour_address,169.254.53.1"
	cannot_reach_neighbour
	was_refused "$neighbour_address" 8000 'sessions cannot reach each other'
	in_python <<-'END'
		for port in [80, 15001, 15002]:
		    assert outcome(connect, GATEWAY, port) == "ECONNREFUSED"
	END
	was_refused 169.254.53.1 15001 'only DNS'
}

@test "one session's list and names do nothing for another" {
	session --allow api.example.com,203.0.113.12
	first=$id
	reaches api.example.com 203.0.113.12
	session --allow collect.example.net
	reaches collect.example.net
	cannot_reach api.example.com 203.0.113.12
	id=$first
	lacks_event net.refused
	cannot_reach collect.example.net
}

@test "a session adds nothing to the host's network, and has no IPv6 route out" {
	before=$(ip -brief link && ip -4 route show table all && nft list ruleset)
	session --allow api.example.com
	reaches api.example.com
	assert_equal "$(ip -brief link && ip -4 route show table all && nft list ruleset)" "$before"
	in_python <<<'assert outcome(connect, "2001:db8::10", 80) in ["ENETUNREACH", "EADDRNOTAVAIL"]'
}

@test "the gateway has its own user, no capability, and a seccomp filter" {
	session --allow api.example.com
	reaches api.example.com
	run -0 cat "/proc/$(gateway_pid)/status"
	assert_line --regexp '^Uid:(\s+[1-9][0-9]{5,}){4}$'
	assert_line --regexp '^Gid:(\s+[1-9][0-9]{5,}){4}$'
	assert_line --regexp '^Groups:\s*$'
	for set in Inh Prm Eff Bnd Amb; do
		assert_line --regexp "^Cap$set:\s+0+$"
	done
	assert_line --regexp '^NoNewPrivs:\s+1$'
	assert_line --regexp '^Seccomp:\s+2$'
	uid=$(ps -o uid= -p "$(gateway_pid)")
	assert_json "$uid < .first_uid or $uid >= .first_uid + 65536" "$(sessionctl inspect --json "$id")"
}

@test "flushing the ruleset or deleting the table changes nothing" {
	start_neighbour
	session --allow api.example.com
	in_gateway nft add table inet control
	in_gateway nft flush ruleset
	not in_gateway nft delete table inet sessiond
	not in_gateway nft flush table inet sessiond
	prints 'table inet sessiond' in_gateway nft list tables
	cannot_reach collect.example.net 203.0.113.11
	cannot_reach_neighbour
	reaches api.example.com
}

@test "with the table gone, no host and no session is reached; service comes back" {
	new_root
	start_manager
	import_images
	start_neighbour
	session --allow api.example.com
	address=$(in_python <<<'socket.gethostbyname("a.example.com"); print(socket.gethostbyname("api.example.com"))')
	init=$(sessionctl inspect --json "$id" | jq -er .pid)
	from_session=(nsenter -t "$init" --net curl -fsS -m 1)
	"${from_session[@]}" --resolve "api.example.com:80:$address" http://api.example.com/
	reset_hosts

	# The table ends with the manager. Holding the namespace keeps the links that it guarded.
	exec {held}<"$(gateway_namespace)"
	kill_manager
	prints '' nsenter --net="/proc/self/fd/$held" nft list tables
	for target in "$address" 203.0.113.11 "$neighbour_address:8000"; do
		not "${from_session[@]}" "http://$target/?intruder"
	done
	refute_hosts_saw

	start_manager
	exec {held}<&-
	inside curl -fsS --resolve "api.example.com:80:$address" http://api.example.com/
	cannot_reach collect.example.net
	cannot_reach_neighbour
}

@test "when the gateway dies its streams are reset, nothing opens, and service comes back" {
	start_neighbour
	session --allow api.example.com
	in_python >"$BATS_TEST_TMPDIR/out" 3>&- <<-'END' &
		address = socket.gethostbyname("api.example.com")
		connection = connect(address, 25)
		print(read_exactly(connection, 21), flush=True)
		assert outcome(connection.recv, 1) == "ECONNRESET"
		assert echoes(address) and socket.gethostbyname("api.example.com") == address
	END
	client=$!
	eventually grep -q ready "$BATS_TEST_TMPDIR/out"
	gateway=$(gateway_pid)

	# With the manager stopped too, there is no gateway at all for a while.
	kill -STOP "$(manager_pid)"
	kill -KILL "$gateway"
	reset_hosts
	init=$(pgrep -n -x session-init)
	run nsenter -t "$init" --net curl -fsS http://203.0.113.11/ "http://$neighbour_address:8000/?intruder"
	kill -CONT "$(manager_pid)"
	assert_failure 7

	wait "$client"
	not prints "$gateway" gateway_pid
	refute_hosts_saw 203.0.113.11
	cannot_reach collect.example.net
	cannot_reach_neighbour
	reaches api.example.com
}

@test "destroying a session cuts its connections, idle or still being dialled" {
	session --allow api.example.com,silent.example.com
	descriptors=$(ls "/proc/$(gateway_pid)/fd")
	sessionctl exec -d "$id" -- bash -c 'exec 3</dev/tcp/silent.example.com/25 \
		4</dev/tcp/collect.example.net/443 5</dev/tcp/169.254.53.1/53 \
		6</dev/tcp/api.example.com/25; sleep 1000' >/dev/null
	eventually prints 1 held_by_gateway
	sessionctl destroy "$id"
	eventually prints "$descriptors" ls "/proc/$(gateway_pid)/fd"
}

@test "a session at its limit of connections is refused more, and its neighbour is not" {
	session --allow api.example.com
	sessionctl exec -d "$id" -- python3 -BS -c 'if True:
		import resource, time
		from wire import *
		resource.setrlimit(resource.RLIMIT_NOFILE, (2048, 2048))
		address = socket.gethostbyname("api.example.com")
		held = [outcome(connect, address, 443) for _ in range(1030)]
		open("/tmp/full", "w")
		time.sleep(1000)' >/dev/null
	eventually inside test -e /tmp/full
	cannot_reach api.example.com
	was_refused api.example.com 80 'too many connections'
	full=$id
	session --allow api.example.com
	reaches api.example.com
	id=$full
	inside pkill python3
	eventually reaches api.example.com
}

@test "a flood of refusals is counted, and hides nothing of a neighbour's" {
	session
	quiet=$id
	session --allow api.example.com
	in_python <<-'END'
		for n in range(3000):
		    ask_udp(query(f"n{n}.example.org", TXT))
	END
	reaches api.example.com
	sessionctl destroy "$id"
	assert_json '([.[] | select(.type == "net.refused")] | length) +
		([.[] | select(.type == "net.omitted").count] | add // 0) == 3000' "$(events)"
	has_event net.allowed
	id=$quiet
	cannot_reach collect.example.net
	was_refused collect.example.net 80 "$UNLISTED"
}

@test "a neighbour is served while a session floods the resolver and the relay" {
	session --allow api.example.com
	sessionctl exec -d "$id" -- python3 -BS -c 'if True:
		import itertools
		from wire import *
		address, datagrams = socket.gethostbyname("api.example.com"), socket.socket(type=socket.SOCK_DGRAM)
		for n in itertools.count():
		    datagrams.sendto(query(f"n{n}.example.org"), (GATEWAY, 53))
		    with socket.socket(type=socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as stream:
		        stream.connect_ex((address, 443))
		    if n == 5000:
		        open("/tmp/flooding", "w")' >/dev/null
	eventually inside test -e /tmp/flooding
	flooder=$id
	session --allow '*.example.org'
	# A gateway that is kept from the CPU can lose a datagram. Any resolver asks again.
	in_python <<-'END'
		for n in range(50):
		    assert echoes(ask_udp(query(f"n{n}.example.org"), repeats=2)[1])
	END
	id=$flooder
	inside pgrep python3
}
