#!/usr/bin/env bats
# Tunnels to servers inside a session. The servers and the client are in ports.py.

load ../lib/harness
load files

UPGRADE=(-H 'Connection: Upgrade' -H 'Upgrade: sessiond-port/1')

setup() {
	reset_hosts
}

start_servers() {
	S=$(sessionctl create "${TOOLS[@]}")
	export S
	files 200 PUT '?path=ports.py' -T "$BATS_TEST_DIRNAME/ports.py"
	inside 'python3 ports.py serve >/dev/null 2>&1 & until [ -e ready ]; do sleep 0.05; done'
}

# Runs the Python on standard input, with the names of ports.py.
client() {
	PYTHONPATH=$BATS_TEST_DIRNAME python3 -Bc "from ports import *; import subprocess, time
$(cat)"
}

@test "bytes pass both ways at once, on the record, and no way out opens" {
	start_servers
	client <<-'END'
		data = os.urandom(20 << 20)
		peer = tunnel(7, early=b"early")
		def send(): peer.sendall(data); peer.shutdown(socket.SHUT_WR)
		threading.Thread(target=send).start()
		assert rest(peer) == b"early" + data
		peer = tunnel(7)
		assert subprocess.run(["sessionctl", "exec", "-n", os.environ["S"], "curl", "-fs", "api.example.com"]).returncode == 22
	END
	refute_hosts_saw
	logged 'any(.type == "port.opened" and .port == 7 and .address == "127.0.0.1" and .by == "local")'
	eventually logged 'any(.type == "port.closed" and .bytes_sent == 20971525 and .bytes_received == 20971525)'
}

@test "either side may end its half first" {
	start_servers
	client <<-'END'
		peer = tunnel(9)
		peer.sendall(b"10485760")
		peer.shutdown(socket.SHUT_WR)
		assert len(rest(peer)) == 10485760
		peer = tunnel(25)
		assert rest(peer) == b"hello"
		peer.sendall(bytes(10485760))
		peer.close()
		peer = tunnel(26)
		peer.sendall(b"x")
		assert rest(peer) == b""
	END
	eventually prints 10485760 inside 'cat count'
	eventually logged 'map(select(.type == "port.closed")) | length == 3'
}

@test "a server on ::1 alone is reached" {
	start_servers
	inside 'grep -q "^0\{31\}1 " /proc/net/if_inet6' || skip "this kernel has no IPv6"
	client <<<'assert tunnel(6, b"x").recv(1) == b"x"'
	logged 'any(.type == "port.opened" and .address == "::1")'
}

@test "a client that does not read holds up its server, in little memory" {
	start_servers
	client <<-'END'
		peer = tunnel(7)
		peer.settimeout(2)
		sent = 0
		try:
		    while sent < 1 << 30: sent += peer.send(bytes(1 << 20))
		except TimeoutError: pass
		assert sent < 1 << 27, sent
		assert tunnel(7, b"x").recv(1) == b"x"
		peer.settimeout(60)
		peer.shutdown(socket.SHUT_WR)
		assert len(rest(peer)) == sent
	END
	manager_peak_is_small
}

@test "refusals say why, and a port of the manager's own loopback is not the session's" {
	local port server
	S=$(new_session)
	for port in 0 65536 http -1; do
		answers 400 GET "/v1/sessions/$S/ports/$port" "${UPGRADE[@]}"
		says '1 to 65535'
	done
	answers 400 GET "/v1/sessions/$S/ports/80"
	says sessiond-port/1
	python3 -m http.server -b 127.0.0.1 -d "$BATS_TEST_TMPDIR" 8099 &>/dev/null 3>&- &
	server=$!
	eventually curl -fs 127.0.0.1:8099
	answers 409 GET "/v1/sessions/$S/ports/8099" "${UPGRADE[@]}"
	kill "$server"
	says 'nothing listens on port 8099'
	logged 'map(select(.type != "port.closed")) | last | .type == "port.failed" and .port == 8099'
}

@test "a session has at most 256 connections, and they end with it" {
	start_servers
	client <<-'END'
		peers = [tunnel(7) for _ in range(256)]
		assert dial(7)[0] == 429
		peers[0].shutdown(socket.SHUT_WR)
		assert rest(peers[0]) == b""
		peers[0] = tunnel(7)
		subprocess.run(["sessionctl", "destroy", os.environ["S"]], check=True)
		assert all(rest(peer) == b"" for peer in peers)
		assert dial(7)[0] == 409
	END
	logged '(map(select(.type == "port.closed")) | length == 257) and last.type == "session.ended"'
}

@test "an open connection keeps a session from its idle timeout" {
	start_servers
	client <<-'END'
		peer = tunnel(7)
		subprocess.run(["curl", "-fsSo/dev/null", "--unix-socket", os.environ["SESSIONCTL_ROOT"] + "/sessiond.sock",
		    "-XPATCH", "localhost/v1/sessions/" + os.environ["S"], "-d", '{"idle_timeout": "2s"}'], check=True)
		time.sleep(3.5)
		peer.sendall(b"x")
		assert peer.recv(1) == b"x"
	END
	eventually logged 'last.reason == "idle_timeout"'
}
