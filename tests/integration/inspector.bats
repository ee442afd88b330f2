# The inspector's process, and the trust that sessions put in it.

load ../lib/harness
load network
load inspected

RULES='network: {allow: [{host: api.example.com, methods: [GET, PUT]}, mirror.example.com]}'

issuer_of() {
	in_python_tls "$1" <<<'print(secure(sys.argv[1]).getpeercert()["issuer"][-1][0][1])'
}

@test "curl, Python, pip, Node and Go trust it unaided, and other hosts as before" {
	cat >"$BATS_TEST_TMPDIR/get.go" <<-'EOF'
		package main

		import ("io"; "net/http"; "os")

		func main() {
			reply, err := http.Get(os.Args[1])
			if err != nil {
				panic(err)
			}
			io.Copy(os.Stdout, reply.Body)
		}
	EOF
	mkdir "$BATS_TEST_TMPDIR/go"
	GOCACHE=$BATS_TEST_TMPDIR/cache go build -o "$BATS_TEST_TMPDIR/go/get" "$BATS_TEST_TMPDIR/get.go"
	python3 - "$TESTNET/www/tiny-1-py3-none-any.whl" <<-'EOF'
		import sys, zipfile
		with zipfile.ZipFile(sys.argv[1], "w") as wheel:
		    wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
		    wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\n")
	EOF
	session_with "$RULES" --mount "$BATS_TEST_TMPDIR/go:/go"
	local host
	for host in api.example.com mirror.example.com; do
		prints "hello from $host" inside curl -sS "https://$host/"
		prints "hello from $host" inside env -i /usr/bin/curl -sS "https://$host/"
		prints "hello from $host" inside python3 -c "import requests, ssl, urllib.request
strict = ssl.create_default_context()
strict.verify_flags |= ssl.VERIFY_X509_STRICT
urllib.request.urlopen('https://$host/', context=strict)
print(requests.get('https://$host/').text, end='')"
		prints "hello from $host" inside node -e \
			"fetch('https://$host/').then(r => r.text()).then(t => process.stdout.write(t))"
		prints "hello from $host" inside /go/get "https://$host/"
		inside python3 -m pip download -q --disable-pip-version-check --no-index --no-cache-dir \
			-d "$host" "https://$host/tiny-1-py3-none-any.whl"
		assert_hosts_saw "$host GET /tiny"
	done
	# shellcheck disable=SC2154 # from session_with
	prints "$id" issuer_of api.example.com
	prints "sessiond test CA" issuer_of mirror.example.com
}

@test "a session with no rules or secrets has no authority, and starts no inspector" {
	eventually not inspector_pids
	session --allow api.example.com
	prints "sessiond test CA" issuer_of api.example.com
	not inside printenv SSL_CERT_FILE
	not inside test -e /run/sessiond
	not inspector_pids
}

@test "no session trusts another's authority, or holds a key" {
	session_with "$RULES"
	local first
	first=$(inside cat /run/sessiond/authority.pem)
	session_with "$RULES"
	inside curl -sS --cacert /run/sessiond/authority.pem --capath /none https://api.example.com/
	run -60 inside sh -c "echo '$first' >first.pem
		curl -sS --cacert first.pem --capath /none https://api.example.com/"
	run -1 inside grep -rl PRIVATE /run /etc
}

@test "a snapshot hands on no trust in the authority" {
	session_with "$RULES" --rootfs ephemeral
	local line
	line=$(inside sed -n 2p /run/sessiond/authority.pem)
	inside grep -qF -e "$line" /etc/ssl/certs/ca-certificates.crt
	sessionctl snapshot "$id" later
	run -1 sessionctl run --image later --mount /usr:/usr -- grep -rlF -e "$line" /etc /run
}

@test "the egress budget counts what the inspector sends" {
	session_with "$RULES" --budget egress=100K
	not inside sh -c 'head -c 1000000 /dev/zero | curl -fsS -T - https://api.example.com/upload'
	has_event budget.spent
}

@test "an image's links and FIFOs cannot steer the files that are written" {
	echo untouched >"$BATS_TEST_TMPDIR/outside"
	mkdir -p "$BATS_TEST_TMPDIR"/odd/{run,etc/ssl/certs}
	ln -s "$BATS_TEST_TMPDIR" "$BATS_TEST_TMPDIR/odd/run/sessiond"
	ln -s "$BATS_TEST_TMPDIR/outside" "$BATS_TEST_TMPDIR/odd/etc/ssl/cert.pem"
	mkfifo "$BATS_TEST_TMPDIR/odd/etc/ssl/certs/ca-certificates.crt"
	cp "$BUSYBOX_TAR" "$BATS_TEST_TMPDIR/odd.tar"
	tar -rf "$BATS_TEST_TMPDIR/odd.tar" -C "$BATS_TEST_TMPDIR/odd" .
	echo "$RULES" >"$BATS_TEST_TMPDIR/rules.yaml"
	prints 2 sessionctl run --image "$BATS_TEST_TMPDIR/odd.tar" \
		--environment "$BATS_TEST_TMPDIR/rules.yaml" -- grep -c BEGIN /run/sessiond/bundle.pem
	prints untouched cat "$BATS_TEST_TMPDIR/outside"
	[[ ! -e $BATS_TEST_TMPDIR/bundle.pem ]]
}

@test "it is confined, is replaced if it dies, and ends with the last session" {
	session_with "$RULES"
	inside curl -sS https://api.example.com/
	local pid
	pid=$(inspector_pids)
	run cat "/proc/$pid/status"
	assert_line $'CapEff:\t0000000000000000'
	assert_line $'Seccomp:\t2'
	(($(ps -o uid= -p "$pid") != EUID))
	# An ordinary user's helpers share a uid.
	((EUID != 0 || $(ps -o uid= -p "$pid") != $(ps -o uid= -p "$(gateway_pid)")))
	prints "" ls -A "/proc/$pid/root/"
	[[ $(readlink "/proc/$pid/ns/net") != "$(readlink /proc/self/ns/net)" ]]

	kill -KILL "$pid"
	eventually not test -e "/proc/$pid"
	prints "hello from api.example.com" inside curl -sS https://api.example.com/
	run -22 inside curl -fsS -da https://api.example.com/upload
	sessionctl destroy "$id"
	eventually not inspector_pids
}

@test "large bodies pass whole both ways, to a slow reader too, in bounded memory" {
	session_with "$RULES"
	inside curl -sS https://api.example.com/
	peak() { peak_kib "$(inspector_pids)"; }
	local before size=20000000
	before=$(peak)
	prints "$size" inside sh -c "curl -sS https://api.example.com/bytes/$size | { sleep 0.5; wc -c; }"
	prints "$size $(head -c $size /dev/zero | sha256sum | cut -d' ' -f1)" \
		inside sh -c "head -c $size /dev/zero | curl -sS -T - https://api.example.com/upload"
	# ASan keeps freed memory.
	ldd "$BUILD/session-inspector" | grep -q libasan || (($(peak) - before < 4096))
	prints 100 inside sh -c "curl -sS -Z --parallel-immediate 'https://api.example.com/?[1-100]' | wc -l"
}

@test "rules, secrets and the authority outlast the manager" {
	set_secret TOKEN value api.example.com
	session_with "$RULES" --secret TOKEN
	inside curl -sS https://api.example.com/
	local pid
	pid=$(inspector_pids)
	kill_manager
	eventually gone "$pid"
	start_manager
	# shellcheck disable=SC2016 # the session's variable
	run inside sh -c 'curl -sS -H "X-Key: $TOKEN" https://api.example.com/headers'
	assert_line "X-Key: value"
	run -22 inside curl -fsS -da https://api.example.com/upload
	refute_hosts_saw upload
}

@test "with a trust store that holds nothing, nothing passes" {
	new_root
	echo "network: {trust_store: /dev/null}" >"$SESSIONCTL_ROOT/config.yaml"
	start_manager
	import_images
	session_with "$RULES"
	not inside curl -sS https://api.example.com/
	refute_hosts_saw '^(tls|http)'
	grep "the trust store holds no certificate" "$SESSIONCTL_ROOT/sessiond.log"
	sessionctl destroy "$id"
}
