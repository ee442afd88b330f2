# One session's flood of dials waits in that session. network_gateway.bats has the other floods.
# shellcheck disable=SC2030,SC2031,SC2154 # helpers set id and client, anew in each test

load ../lib/harness
load network

@test "a flood of dials reaches the host's DNS at a bounded pace, and a neighbour's do not wait" {
	dns_set slow.example.org DROP -
	session --allow api.example.com
	neighbour=$id
	session --allow slow.example.org
	began=$(date +%s%3N)
	start_client <<-'END'
		address = socket.gethostbyname("slow.example.org")
		reached("flooding")
		while not os.path.exists("/tmp/test-done"):
		    with socket.socket() as stream:
		        stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("2i", 1, 0))
		        stream.connect_ex((address, 7))
	END
	await_client flooding
	eventually assert_dns_saw '^query slow.example.org A$'
	flooder=$id id=$neighbour
	in_python <<<'assert all(echoes("api.example.com") for _ in range(100))'
	id=$flooder
	reached 'done'
	wait "$client"

	# 64 each quarter of a second. None lives long enough to ask twice.
	asked=$(grep -c '^query slow.example.org' "$TESTNET/dns.log")
	assert [ "$asked" -le $((64 * (($(date +%s%3N) - began) / 250 + 1))) ]
}

@test "a burst of connections is served whole, also behind ones to a silent host" {
	session --allow api.example.com,silent.example.com
	in_python <<-'END'
		stuck = [connect("silent.example.com", 7) for _ in range(130)]
		burst = [connect("api.example.com", 25) for _ in range(200)]
		assert all(b"ready" in read_exactly(each, 21) for each in burst)
	END
}

@test "revoking ends the dials that are still waiting their turn" {
	dns_set slow.example.org DROP -
	session --allow slow.example.org
	start_client <<-'END'
		waiting = [connect("slow.example.org", 7) for _ in range(900)]
		reached("waiting")
		assert {outcome(each.recv, 1) for each in waiting} == {"ECONNRESET"}
	END
	await_client waiting
	sessionctl revoke "$id" slow.example.org
	wait "$client"
	was_refused slow.example.org 7 "$UNLISTED"
	lacks_event net.allowed
}

# outlasts_stalls NAME SECONDS: five sessions hold all the connections that a small gateway gives
# them, stalled on NAME for that long, and a sixth is still served.
outlasts_stalls() {
	local gateway tick open
	new_root
	(ulimit -n 400 && import_images)
	for _ in 1 2 3 4 5; do
		session --allow "$1"
		sessionctl exec -d "$id" -- python3 -BS -c "if True:
			import socket, time
			stalled = [socket.socket() for _ in range(60)]
			for each in stalled: each.connect_ex(('$1', 7))
			time.sleep(600)"
		eventually was_refused "$1" 7 'too many connections'
	done
	gateway=$(gateway_pid)
	for ((tick = 0; tick < 4 * $2; tick++)); do
		sleep 0.25
		open=("/proc/$gateway/fd/"*)
		assert [ "${#open[@]}" -lt 380 ]
	done
	sessionctl run --image busybox --allow api.example.com -- wget -qO- http://api.example.com/
	prints "$gateway" gateway_pid
}

@test "dials that race several addresses leave the gateway descriptors for a new session" {
	dns_set many.example.org A 203.0.113.{128..131}
	outlasts_stalls many.example.org 1
}

# Last in the file, since it changes resolv.conf.
@test "so do lookups that go on to a second and a third server" {
	printf 'nameserver 203.0.113.%s\n' 128 129 >>"$TESTNET/etc/resolv.conf"
	dns_set slow.example.org DROP -
	outlasts_stalls slow.example.org 5
}
