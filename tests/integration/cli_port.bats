# port: a server inside a session, from the caller's loopback.

load ../lib/harness

# Echoes on 7. On 9 it answers only after the client's half-close, with the digest of what it got.
SERVER='
import hashlib, socketserver, threading
class Server(socketserver.ThreadingTCPServer):
    request_queue_size = 128
class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(65536):
            self.request.sendall(data)
class Digest(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(hashlib.sha256(self.rfile.read()).digest() * 100000)
servers = Server(("127.0.0.1", 7), Echo), Server(("127.0.0.1", 9), Digest)
open("ready", "w")
for server in servers:
    threading.Thread(target=server.serve_forever).start()
'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	s=$(sessionctl create "${TOOLS[@]}")
	sessionctl exec -d "$s" python3 -c "$SERVER"
	eventually sessionctl files stat "$s:ready"
}

teardown() {
	sessionctl destroy --all
}

# forward [LOCAL:]PORT: sets $forwarder and $address.
forward() {
	sessionctl port "$s" "$1" >address 2>errors 3>&- &
	forwarder=$!
	eventually test -s address
	address=$(<address)
}

# client CODE: Python, in which connect() opens a connection.
client() {
	timeout 60 python3 -c "
import hashlib, os, socket, threading
def connect():
    return socket.create_connection(('127.0.0.1', ${address#*:}))
$1"
}

@test "it listens on loopback alone, and carries many connections past a stalled one" {
	forward 7
	assert_regex "$address" '^127\.0\.0\.1:[0-9]+$'
	prints "$address" eval "ss -Hltn 'sport = ${address#*:}' | awk '{ print \$4 }'"
	client '
stalled = connect()
threading.Thread(target=stalled.sendall, args=[bytes(100 << 20)], daemon=True).start()
links = [connect() for _ in range(40)]
for i, link in enumerate(links):
    link.sendall(b"%d\n" % i)
for i, link in enumerate(links):
    assert link.makefile().readline() == f"{i}\n"
'
}

@test "bytes pass unchanged both ways at once" {
	forward 7
	client '
link, data = connect(), os.urandom(30 << 20)
threading.Thread(target=link.sendall, args=[data]).start()
assert link.makefile("rb").read(len(data)) == data
'
}

@test "a half-close reaches the server, whose answer still arrives" {
	forward 4009:9
	assert_equal "$address" 127.0.0.1:4009
	client '
link, data = connect(), os.urandom(5 << 20)
link.sendall(data)
link.shutdown(socket.SHUT_WR)
assert link.makefile("rb").read() == hashlib.sha256(data).digest() * 100000
'
	run -1 sessionctl port "$s" 4009:7
	assert_output --partial 'already in use'
}

@test "with no server, a connection is reset and the cause is shown" {
	forward 81
	run -1 client 'connect().recv(1)'
	assert_output --partial ConnectionResetError
	eventually grep -q 'port 81' errors
	kill -0 "$forwarder"
}

@test "it ends with the session, and its connections with it" {
	forward 7
	exec {link}<>"/dev/tcp/${address/://}"
	echo hi >&"$link"
	prints hi head -n 1 <&"$link"
	sessionctl destroy "$s"
	ends_with 0 "$forwarder"
	prints 'sessionctl: the session has ended (destroyed)' cat errors
	eventually not pgrep -f "^sessionctl port $s"
	run -1 sessionctl port "$s" 7
	assert_output --partial 'has ended'
}
