# A manager on TCP, and its clients: `load ../lib/remote`. tests/lib/peer.py has bare sockets.

export PYTHONPATH=$REPO/tests/lib PYTHONDONTWRITEBYTECODE=1

# start_remote_manager [LINE...]: with TLS on a free port, and these lines in its config file. Sets
# $PORT, and $TOKEN for the tenant acme.
start_remote_manager() {
	cp "$TESTNET/host.pem" "$TESTNET/host.key" "${SESSIONCTL_ROOT?}"
	printf '%s\n' 'tls: {certificate: host.pem, key: host.key}' "$@" >"$SESSIONCTL_ROOT/config.yaml"
	start_manager --listen "${LISTEN:-127.0.0.1:0}"
	PORT=$(listening_port)
	TOKEN=$(new_tenant acme)
	export PORT TOKEN
}

# new_tenant NAME: prints a token of it.
new_tenant() {
	api POST /v1/tenants -f -d "{\"name\": \"$1\"}" >/dev/null
	api POST /v1/tokens -f -d "{\"tenant\": \"$1\"}" | jq -er .token
}

front_pid() {
	pgrep -P "$(manager_pid)" -x session-front
}

# anonymous METHOD PATH [CURL OPTION...]: a request over TLS with no token.
anonymous() {
	curl -sS --cacert "$TESTNET/ca.pem" --resolve "node.example.com:$PORT:${ADDRESS:-127.0.0.1}" \
		-X "$1" "https://node.example.com:$PORT$2" "${@:3}"
}

# remote METHOD PATH [CURL OPTION...]: the same with $TOKEN.
remote() {
	anonymous "$@" -H "Authorization: Bearer $TOKEN"
}

# remote_session: prints the id of a new session of $TOKEN's tenant.
remote_session() {
	remote POST /v1/sessions -f -d '{"image": "busybox"}' | jq -er .id
}

# use_false_manager FOLDER: starts tests/lib/false-manager there, for sessionctl. Sets $server, its pid.
use_false_manager() {
	"$REPO/tests/lib/false-manager" "$1" 3>&- &
	# shellcheck disable=SC2034 # the test ends it
	server=$!
	eventually test -s "$1/url"
	SESSIONCTL_HOST=$(<"$1/url")
	export SESSIONCTL_HOST SESSIONCTL_TOKEN=sdt_0123456789abcdef
}
