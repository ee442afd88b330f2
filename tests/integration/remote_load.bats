#!/usr/bin/env bats
# Slow, idle, stalled and dead clients: none holds up another, and none stays for ever.
# Sanitized by --asan alone: it repeats what remote.bats does once.

load ../lib/harness
load ../lib/remote

setup_file() {
	:
}

# start_with LINE...: a manager with those settings, and a session.
start_with() {
	new_root
	start_remote_manager "$@"
	sessionctl image import "$BUSYBOX_TAR" --name busybox >/dev/null
	SESSION=$(remote_session)
	export SESSION
}

@test "slow readers, stalled uploads and 1,000 idle connections do not hold up another tenant" {
	start_with 'client_timeout: 1h'
	OTHER=$(new_tenant other) python3 - <<-'END'
		import os
		from peer import Peer, request, shell
		session, other = os.environ["SESSION"], os.environ["OTHER"]
		readers = [Peer(shell(session, "yes", Accept="application/x-ndjson")) for _ in range(10)]
		assert all(peer.head()[0] == 200 for peer in readers)
		stalled = [Peer(request(method, path, b"{", Content_Length=10**6))
		           for method, path in [("POST", "/v1/images"), ("POST", "/v1/sessions"),
		                                ("PUT", f"/v1/sessions/{session}/files?path=f")] * 3]
		idle = [Peer(tls=False) for _ in range(900)] + [Peer(b"GET / HT") for _ in range(100)]

		status, result = Peer(request("POST", "/v1/run", {
		    "session": {"image": "busybox"}, "exec": {"argv": ["echo", "hi"]}}, token=other)).reply()
		assert (status, result["stdout"]) == (200, "hi\n")
		assert all(peer.is_open() for peer in readers + stalled + idle)
	END
}

@test "past the caps a flood loses its own idle connections, and no one else's" {
	start_with 'client_timeout: 1h' 'max_connections: 64'
	python3 - <<-'END'
		import os
		from peer import Peer, eventually, request, shell
		def still_open(peers):
		    return sum(peer.is_open() for peer in peers)
		busy = Peer(shell(os.environ["SESSION"], "cat", Upgrade="sessiond-exec/1"))
		assert busy.head()[0] == 101
		patient = Peer(source="127.0.1.1")

		flood = [Peer(tls=False) for _ in range(1000)]
		eventually(lambda: still_open(flood) == 16)
		assert Peer(request("GET", "/v1/sessions")).reply()[0] == 200

		flood += [Peer(tls=False, source=f"127.0.2.{i % 10 + 1}") for i in range(1000)]
		eventually(lambda: still_open(flood) <= 62)
		assert Peer(request("GET", "/v1/sessions")).reply()[0] == 200
		patient.send(request("GET", "/v1/sessions"))
		assert patient.reply()[0] == 200 and busy.is_open()
	END
}

@test "handshakes, heads and bodies have deadlines; quiet commands and paused readers do not" {
	start_with 'client_timeout: 1500ms'
	python3 - <<-'END'
		import os, time
		from peer import Peer, eventually, request, shell
		session = os.environ["SESSION"]
		quiet = Peer(shell(session, "until [ -e go ]; do sleep 0.2; done"))
		paused = Peer(request("GET", f"/v1/sessions/{session}/events", Accept="text/event-stream"))
		full = Peer(shell(session, "yes | head -c 20000000", Accept="application/x-ndjson"))
		kept_alive = Peer(request("GET", "/v1/sessions"))
		assert kept_alive.reply()[0] == 200
		stalled = Peer(request("POST", "/v1/sessions", b"{", Content_Length=2))
		silent = [Peer(tls=False), Peer(b"\x16\x03\x01", tls=False), Peer()]

		dripping = Peer(b"GET /")
		def drip():
		    try:
		        dripping.send(b"x")
		    except OSError:
		        return True
		eventually(drip)
		assert all(peer.rest() == b"" for peer in silent + [kept_alive])
		status, body = stalled.reply()
		assert status == 400 and "body came for 6s" in body["error"]["message"]

		time.sleep(0.5)
		assert Peer(shell(session, "touch go")).reply()[0] == 200
		assert quiet.reply()[1]["exit_code"] == 0 and paused.is_open()
		assert full.head()[0] == 200 and b'"exit_code":0' in list(full.chunks())[-1]
	END
}

@test "/healthz fails while the manager is stuck" {
	start_with 'client_timeout: 1500ms'
	kill -STOP "$(manager_pid)"
	run anonymous GET /healthz
	kill -CONT "$(manager_pid)"
	assert_json '.error.code == "unavailable"'
	anonymous GET /healthz -f
}

@test "a client whose host falls silent ends its command, quiet or not" {
	export LISTEN=203.0.113.254:0 ADDRESS=203.0.113.254
	start_with 'client_timeout: 2s'
	on_hosts python3 - <<-'END'
		import os, subprocess
		from peer import Peer, eventually, running, shell
		peers = [Peer(shell(os.environ["SESSION"], script, Accept="application/x-ndjson"))
		         for script in ["sleep 7304", "sleep 7305 & while sleep 0.1; do echo; done"]]
		eventually(lambda: running("sleep 7304") and running("sleep 7305"))
		subprocess.run(["nft", "-f", "-"], check=True, text=True, input="""
		    table inet silence {
		        chain in { type filter hook input priority 0; tcp sport %s drop; }
		    }""" % os.environ["PORT"])
		eventually(lambda: not running("sleep 7304") and not running("sleep 7305"))
		assert all(peer.is_open() for peer in peers)
	END
}
