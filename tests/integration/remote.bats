#!/usr/bin/env bats
# The API on TCP: tokens, TLS, streams, and clients that go away.

load ../lib/harness
load ../lib/remote

setup_file() {
	start_remote_manager
	import_images
	SESSION=$(remote_session)
	export SESSION
}

@test "a token's holder runs a command over TLS, as its tenant" {
	run -0 remote POST /v1/run -d '{"session": {"image": "busybox"}, "exec": {"argv": ["echo", "hi"]}}'
	assert_json '.stdout == "hi\n"'
	run -0 remote GET "/v1/sessions/$SESSION"
	assert_json '.tenant == "acme"'
	run -0 remote GET /v1/doctor
	assert_json '.error.code == "forbidden"'
}

@test "no token, or a wrong one, is a 401 that says what to send" {
	local header
	for header in 'X-None: 1' 'Authorization: Bearer wrong' "Authorization: Basic $TOKEN" \
		"Authorization: Bearer $(printf %s "$TOKEN" | sha256sum | cut -c1-64)"; do
		run -0 anonymous GET /v1/sessions -i -H "$header"
		assert_line --index 0 --partial 'HTTP/1.1 401'
		assert_line --partial 'WWW-Authenticate: Bearer'
		assert_json '.error.code == "unauthorized" and .error.remedy != ""' "${lines[-1]}"
	done
}

@test "/healthz needs no token, and is the manager's own answer" {
	prints "$(api GET /healthz)" anonymous GET /healthz -f
}

@test "each request of a connection is its own token's" {
	OTHER=$(new_tenant other) python3 - <<-'END'
		import os
		from peer import Peer, request
		path = "/v1/sessions/" + os.environ["SESSION"]
		requests = [request("GET", path), request("GET", path, token=os.environ["OTHER"]),
		            request("GET", "/healthz", token=None), request("GET", path),
		            request("DELETE", path, token=None)]
		expected = [200, 404, 200, 200, 401]

		pipelined = Peer(b"".join(requests) + request("DELETE", path))
		assert [pipelined.reply()[0] for _ in requests] == expected
		assert pipelined.rest() == b""

		kept_alive = Peer()
		for one, status in zip(requests, expected):
		    kept_alive.send(one)
		    assert kept_alive.reply()[0] == status
		assert Peer(request("GET", path)).reply()[1]["state"] == "running"
	END
}

@test "the manager reads nothing of a request that is not admitted" {
	bytes_read() { awk '$1 == "rchar:" { print $2 }' "/proc/$(manager_pid)/io"; }
	printf '%20000s{}' '' >"$BATS_TEST_TMPDIR/body"
	send_20() {
		for _ in {1..20}; do
			anonymous POST /v1/sessions -H "Authorization: Bearer $1" --data-binary "@$BATS_TEST_TMPDIR/body"
		done >/dev/null
	}
	local before
	before=$(bytes_read)
	send_20 wrong
	assert [ $(($(bytes_read) - before)) -lt 20000 ]
	send_20 "$TOKEN"
	assert [ $(($(bytes_read) - before)) -gt 400000 ]
}

@test "bad requests get an error, even while they are still being sent" {
	python3 - <<-'END'
		from peer import Peer, request
		for sends, status in [(b"nonsense\r\n\r\n", 400),
		                      (request("GET", "/", Long="x" * 40000), 413),
		                      (request("PUT", "/", bytes(8 << 20), token=None), 401),
		                      (request("POST", "/v1/sessions", bytes(9 << 20)), 413)]:
		    assert Peer(sends).reply()[0] == status, status
		status, body = Peer(request("GET", "/healthz"), tls=False).reply()
		assert (status, body["error"]["remedy"]) == (400, "use https://")
	END
}

@test "100 Continue comes only once the token is accepted" {
	python3 - <<-'END'
		from peer import Peer, request
		head = dict(Expect="100-continue", Content_Length=2)
		assert Peer(request("POST", "/v1/tokens", token="wrong", **head)).head()[0] == 401
		peer = Peer(request("POST", "/v1/tokens", **head))
		assert peer.head()[0] == 100
		peer.send(b"{}" + request("GET", "/v1/tokens"))
		assert [peer.reply()[0], peer.reply()[0]] == [201, 200]
	END
}

@test "a ready reply survives a half-close, and HTTP/1.0 works" {
	python3 - <<-'END'
		from peer import Peer, request
		peer = Peer(request("GET", "/v1/sessions"))
		peer.half_close()
		assert peer.reply()[0] == 200
	END
	run -0 remote POST "/v1/sessions/$SESSION/exec" --http1.0 --no-alpn -H 'Accept: application/x-ndjson' -d '{"argv": ["true"]}'
	assert_json '.exit_code == 0' "${lines[-1]}"
}

@test "200 clients at once each get their own tenant's answer" {
	OTHER=$(new_tenant crowd) python3 - <<-'END'
		import os
		from peer import Peer, request
		tokens = [(os.environ["TOKEN"], "acme"), (os.environ["OTHER"], "crowd"), ("wrong", None)]
		peers = [(Peer(), *tokens[i % 3]) for i in range(200)]
		leavers = [Peer() for _ in peers[::4]]
		for i, (peer, token, _) in enumerate(peers):
		    peer.send(request("GET", "/v1/tenants", token=token))
		    if i % 4 == 0:
		        leavers[-1].send(request("GET", "/v1/tenants"))
		        leavers.pop().close()
		for peer, _, tenant in peers:
		    status, body = peer.reply()
		    assert body["data"][0]["name"] == tenant if tenant else status == 401
	END
}

@test "TLS 1.2 and 1.3 work; 1.1 and ciphers without forward secrecy do not" {
	handshake() { openssl s_client -connect "127.0.0.1:$PORT" -brief "$@" </dev/null; }
	anonymous GET /healthz -f --tlsv1.2 --tls-max 1.2
	anonymous GET /healthz -f --tlsv1.3
	run -1 handshake -tls1_1 -cipher 'ALL:@SECLEVEL=0'
	assert_output --partial 'alert protocol version'
	run -1 handshake -tls1_2 -cipher 'ALL:!ECDHE'
	assert_output --partial 'alert handshake failure'
}

@test "a duplex exec carries bytes both ways" {
	python3 - <<-'END'
		import json, os
		from peer import Peer, shell
		peer = Peer(shell(os.environ["SESSION"], "cat; exit 7", Upgrade="sessiond-exec/1"))
		assert peer.head()[0] == 101
		for _ in range(20):
		    sent, echoed = os.urandom(100000), b""
		    peer.send_frame(1, sent)
		    while len(echoed) < len(sent):
		        kind, payload = peer.frame()
		        echoed += payload if kind == 17 else b""
		    assert echoed == sent
		peer.send_frame(2)
		while (frame := peer.frame())[0] != 20:
		    pass
		assert json.loads(frame[1])["exit_code"] == 7 and peer.rest() == b""
	END
}

@test "a tunnel's two directions end separately" {
	remote POST "/v1/sessions/$SESSION/exec" -f \
		-d '{"background": true, "argv": ["nc", "-ll", "-p", "7000", "-e", "sh", "-c", "wc -c; head -c 3000000 /dev/zero"]}'
	python3 - <<-'END'
		import os
		from peer import Peer, eventually, request
		def tunnel_works():
		    peer = Peer(request("GET", f"/v1/sessions/{os.environ['SESSION']}/ports/7000",
		                        Upgrade="sessiond-port/1"))
		    if peer.head()[0] != 101:
		        return False
		    peer.send(bytes(5000000))
		    peer.half_close()
		    assert peer.rest() == b"5000000\n" + bytes(3000000)
		    return True
		eventually(tunnel_works)
	END
}

@test "events arrive as they happen, and end with the session" {
	SESSION=$(remote_session) python3 - <<-'END'
		import os
		from peer import Peer, request
		path = "/v1/sessions/" + os.environ["SESSION"]
		peer = Peer(request("GET", path + "/events", Accept="text/event-stream"))
		assert peer.head()[0] == 200
		events = peer.chunks()
		assert b"session.created" in next(events)
		assert Peer(request("DELETE", path)).reply()[0] == 200
		assert b"session.ended" in b"".join(events)
		peer.send(request("GET", path))
		assert peer.reply()[1]["state"] == "ended"
	END
}

@test "a client that goes away ends its command, in every style" {
	python3 - <<-'END'
		import os
		from peer import Peer, eventually, running, shell
		for headers, more in [({}, b""), ({}, b"GET /" + b"x" * 50000),
		                      ({"Accept": "application/x-ndjson"}, b""),
		                      ({"Upgrade": "sessiond-exec/1"}, b"")]:
		    for leave in Peer.close, Peer.half_close:
		        peer = Peer(shell(os.environ["SESSION"], "exec sleep 7301", **headers))
		        eventually(lambda: running("sleep 7301"))
		        peer.send(more)
		        leave(peer)
		        eventually(lambda: not running("sleep 7301"))
	END
}

@test "revoking a token cuts its open request and its kept-alive connection" {
	python3 - <<-'END'
		import os
		from peer import Peer, eventually, request, running, shell
		made = Peer(request("POST", "/v1/tokens", {})).reply()[1]
		idle = Peer(request("GET", "/v1/sessions", token=made["token"]))
		assert idle.reply()[0] == 200
		busy = Peer(shell(os.environ["SESSION"], "exec sleep 7302", token=made["token"]))
		eventually(lambda: running("sleep 7302"))
		revoke = request("DELETE", "/v1/tokens/" + made["id"], token=made["token"])
		assert Peer(revoke).reply()[0] == 200
		assert "token" in busy.reply()[1]["error"]["message"]
		eventually(lambda: not running("sleep 7302"))
		idle.send(request("GET", "/v1/sessions", token=made["token"]))
		assert idle.reply()[0] == 401
	END
}
