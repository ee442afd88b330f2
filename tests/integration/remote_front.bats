#!/usr/bin/env bats
# session-front as a process: its start, its confinement, its certificate and its death.

load ../lib/harness
load ../lib/remote

setup_file() {
	:
}

setup() {
	new_root
}

status_of_front() {
	awk -v key="$1:" '$1 == key { $1 = ""; print substr($0, 2) }' "/proc/$(front_pid)/status"
}

served_name() {
	openssl s_client -connect "127.0.0.1:$PORT" </dev/null 2>/dev/null | openssl x509 -noout -subject
}

@test "without --listen there is no front and no TCP port" {
	start_manager
	not front_pid
	run -0 ss -Hltnp
	refute_output --partial session
}

@test "plain TCP works on loopback, IPv4 or IPv6, and still needs a token" {
	local host
	for host in 127.0.0.1 '[::1]'; do
		new_root
		start_manager --listen "$host:0"
		run -0 curl -sS "http://$host:$(listening_port)/v1/sessions"
		assert_json '.error.code == "unauthorized"'
		run -0 curl -sS "http://$host:$(listening_port)/v1/sessions" --oauth2-bearer "$(new_tenant acme)"
		assert_json '.data == []'
	done
}

@test "plain TCP elsewhere is refused, unless the operator asks; the flag beats the file" {
	local listen
	for listen in 0.0.0.0:7070 '[::]:7070' 203.0.113.254:7070; do
		run -1 start_manager --listen "$listen"
		assert_output --partial allow_plain_tcp
	done
	printf 'allow_plain_tcp: true\nlisten: 127.0.0.1:7071\n' >"$BATS_TEST_TMPDIR/plain.yaml"
	start_manager --config "$BATS_TEST_TMPDIR/plain.yaml" --listen '[::]:7070'
	on_hosts curl -fsS http://203.0.113.254:7070/healthz
	run -7 curl -sS http://127.0.0.1:7071/healthz

	new_root
	run -1 start_manager --listen 127.0.0.1:7070
	assert_output --partial 'cannot listen on 127.0.0.1:7070: Address already in use'
}

@test "a certificate or key that cannot work stops the start, with the cause" {
	cd "$SESSIONCTL_ROOT"
	cp "$TESTNET"/{host.pem,host.key,ca.pem} .
	openssl pkey -in host.key -aes128 -passout pass:secret -out locked.key
	mkfifo fifo
	while read -r certificate key cause; do
		echo "tls: {certificate: $certificate, key: $key}" >config.yaml
		run -1 start_manager --listen 127.0.0.1:0
		assert_output --partial "$cause"
	done <<-'END'
		absent.pem host.key No such file
		fifo host.key not a regular file
		host.key host.key certificate is not usable
		host.pem host.pem not a private key
		host.pem locked.key has a passphrase
		ca.pem host.key does not belong
	END

	{ printf '\xef\xbb\xbf' && cat host.pem ca.pem host.key; } | sed 's/$/\r/' >windows.pem
	echo 'tls: {certificate: windows.pem, key: windows.pem}' >config.yaml
	start_manager --listen 127.0.0.1:0
	PORT=$(listening_port) anonymous GET /healthz -f
}

@test "the front has its own uid, no capability, seccomp, and no file or network" {
	needs_root "an ordinary user's helpers share a uid"
	start_remote_manager
	local pid uid set
	pid=$(front_pid)
	uid=$(ps -o uid= -p "$pid" | tr -d ' ')
	assert [ "$uid" -ge $((0x70000000)) ]
	prints "$uid $uid $uid $uid" status_of_front Uid
	prints "$uid $uid $uid $uid" status_of_front Gid
	prints '' status_of_front Groups
	prints "$pid" pgrep -u "$uid"
	for set in CapInh CapPrm CapEff CapBnd CapAmb; do
		prints 0000000000000000 status_of_front "$set"
	done
	prints 1 status_of_front NoNewPrivs
	assert [ "$(status_of_front Seccomp_filters)" -gt \
		"$(awk '$1 == "Seccomp_filters:" { print $2 }' "/proc/$(manager_pid)/status")" ]
	prints '' ls -A "/proc/$pid/root/"
	assert [ "/proc/$pid/cwd" -ef "/proc/$pid/root" ]
	assert [ ! "/proc/$pid/ns/net" -ef "/proc/$(manager_pid)/ns/net" ]

	# A sanitized build keeps the log, for its reports.
	grep -q libasan "/proc/$pid/maps" || prints /dev/null readlink "/proc/$pid/fd/2"
	prints '' find "/proc/$pid/fd" -type l ! -name 2 ! -lname /dev/null ! -lname 'socket:*' \
		! -lname 'pipe:*' ! -lname 'anon_inode:*'
}

@test "SIGHUP loads a new certificate, and a bad one is never served" {
	start_remote_manager
	cd "$SESSIONCTL_ROOT"
	local pid
	pid=$(front_pid)
	openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=renewed -keyout host.key -out host.pem
	kill -HUP "$(manager_pid)"
	eventually prints 'subject=CN = renewed' served_name
	prints "$pid" front_pid

	echo damaged >host.key
	kill -HUP "$(manager_pid)"
	eventually grep 'keeping the old certificate' sessiond.log
	kill -KILL "$pid"
	eventually prints 'subject=CN = renewed' served_name
}

@test "a dead front's commands end, and another takes its place" {
	start_remote_manager
	import_images
	local session
	session=$(remote_session)
	remote POST "/v1/sessions/$session/exec" -d '{"argv": ["sleep", "7303"]}' 3>&- &
	eventually prints 1 running 'sleep 7303'
	kill -KILL "$(front_pid)"
	eventually prints 0 running 'sleep 7303'
	run -0 remote POST "/v1/sessions/$session/exec" -d '{"argv": ["echo", "back"]}'
	assert_json '.stdout == "back\n"'
	grep 'session-front ended with status 137' "$SESSIONCTL_ROOT/sessiond.log"
}

@test "the front dies with the manager, and the next one serves the same port and tokens" {
	start_remote_manager
	import_images
	local session pid
	session=$(remote_session)
	pid=$(front_pid)
	kill_manager
	eventually gone "$pid"
	run -7 anonymous GET /healthz
	start_manager --listen "127.0.0.1:$PORT"
	run -0 remote POST "/v1/sessions/$session/exec" -d '{"argv": ["echo", "back"]}'
	assert_json '.stdout == "back\n"'
}

@test "a remote shutdown is answered, and leaves no front" {
	start_remote_manager
	local pid
	pid=$(front_pid)
	TOKEN=$(api POST /v1/tokens -d '{"tenant": "operator"}' | jq -er .token)
	export TOKEN
	run -0 remote POST /v1/shutdown
	assert_json '.destroyed == 0'
	eventually gone "$pid"
}
