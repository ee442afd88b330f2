#!/usr/bin/env bats
# What HAProxy sends to a second node, and what it does not. Two managers on loopback, no engine.

load ../lib/harness
load ../lib/registries

# on NODE COMMAND...: with that node's state directory.
on() {
	SESSIONCTL_ROOT=$(<"$TESTNET/$1.root") "${@:2}"
}

start_node() {
	new_root
	echo "$SESSIONCTL_ROOT" >"$TESTNET/$1.root"
	cat >"$SESSIONCTL_ROOT/declared.yaml" <<-END
		tokens: [{tenant: operator, name: admin, sha256: $(printf sdt_admin | sha256sum | cut -c -64)}]
	END
	cat >"$SESSIONCTL_ROOT/config.yaml" <<-END
		listen: $2:8443
		tls: {certificate: $TESTNET/host.pem, key: $TESTNET/host.key}
		node: {name: $1}
		declared: [declared.yaml]
	END
	start_manager
	sessionctl image import "$BUSYBOX_TAR" --name busybox
}

proxied() {
	SESSIONCTL_HOST=https://127.0.0.1 SESSIONCTL_TOKEN=sdt_admin SESSIONCTL_CA=$TESTNET/ca.pem \
		sessionctl "$@"
}

# post PATH BODY [CURL OPTION...]: prints the reply, and then its status.
post() {
	curl -sS --cacert "$TESTNET/ca.pem" -H 'Authorization: Bearer sdt_admin' -w '%{http_code}\n' \
		"https://127.0.0.1$1" -d "$2" "${@:3}"
}

# The nodes report no capacity, so the proxy learns of a drain only from each 503.
setup_file() {
	start_node n1 127.0.0.11
	start_node n2 127.0.0.12
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=proxy \
		-addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1 \
		-CA "$TESTNET/ca.pem" -CAkey "$TESTNET/ca.key" -keyout - >"$TESTNET/proxy.pem" 2>/dev/null
	"$REPO/scripts/deploy/haproxy-config" --bind 127.0.0.1:443 --certificate "$TESTNET/proxy.pem" \
		--authority "$TESTNET/ca.pem" --node-host node.example.com n1=127.0.0.11 n2=127.0.0.12 \
		>"$TESTNET/haproxy.cfg"
	serve_here 127.0.0.1:443 haproxy -db -f "$TESTNET/haproxy.cfg"
}

@test "a create, a run and a hold go round a node that refuses them" {
	on n1 sessionctl drain
	for _ in 1 2; do
		assert_regex "$(proxied create --image busybox)" '-n2$'
	done
	for _ in 1 2; do
		assert_regex "$(proxied run --image busybox hostname)" '-n2$'
	done
	for _ in 1 2; do
		# Its reply lasts as long as the session.
		assert_regex "$(post /v1/hold '{"image": "busybox", "ttl": "3s"}')" '-n2"'
	done
	on n1 sessionctl drain --cancel
}

@test "a drain or a shutdown that names no node reaches none" {
	for command in drain shutdown; do
		run -1 proxied "$command"
		assert_output --partial /nodes/NAME
	done
	for node in n1 n2; do
		assert_json '.draining == false' "$(on "$node" api GET /v1/node)"
	done
}

@test "a create whose manager dies over it is not sent to the other node" {
	has_build() { on "$1" api GET '/v1/sessions?all=true' | jq -e '.data[] | select(.state == "running")'; }
	proxied destroy --all
	post /v1/sessions '{"image": "busybox", "setup": ["sleep 7391"]}' --max-time 120 \
		>"$BATS_TEST_TMPDIR/reply" 3>&- &
	create=$!
	eventually prints 1 running 'sleep 7391'
	if has_build n1; then lost=n1 other=n2; else lost=n2 other=n1; fi
	has_build "$lost"
	on "$lost" kill_manager
	wait "$create"
	prints 502 tail -n 1 "$BATS_TEST_TMPDIR/reply"
	not has_build "$other"
	on "$lost" start_manager
}
