# sessionctl through TLS on loopback.
# shellcheck disable=SC2153 # SESSIONCTL_ROOT is not a misspelling

# Writes node.pem and node.key, for localhost, 127.0.0.1 and ::1, in the state directory.
make_node_certificate() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=manager \
		-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1 \
		-CA "$TESTNET/ca.pem" -CAkey "$TESTNET/ca.key" \
		-keyout "$SESSIONCTL_ROOT/node.key" -out "$SESSIONCTL_ROOT/node.pem" 2>/dev/null
}

# Starts a manager that also listens on TCP, with that certificate.
# Sets $MANAGER_URL, and $OPERATOR_TOKEN. The address is $1, or 127.0.0.1.
start_tls_manager() {
	make_node_certificate
	echo 'tls: {certificate: node.pem, key: node.key}' >"$SESSIONCTL_ROOT/config.yaml"
	start_manager --listen "${1:-127.0.0.1}:0"
	MANAGER_URL=https://${1:-127.0.0.1}:$(listening_port)
	OPERATOR_TOKEN=$(locally sessionctl token create operator)
	export MANAGER_URL OPERATOR_TOKEN
}

# use_token TOKEN: from here on, sessionctl goes to $MANAGER_URL with it.
use_token() {
	export SESSIONCTL_HOST=$MANAGER_URL SESSIONCTL_TOKEN=$1 SESSIONCTL_CA=$TESTNET/ca.pem
}

# locally COMMAND...: runs it with the local socket, and so as the operator.
locally() {
	env -u SESSIONCTL_HOST -u SESSIONCTL_TOKEN "$@"
}
