# What request_rules.bats, secrets.bats and inspector.bats share, beside network.bash.

# configure [YAML...]: the next manager trusts the test hosts.
# shellcheck disable=SC2120 # the tests pass more
configure() {
	printf '%s\n' "network: {trust_store: $TESTNET/ca.pem}" "$@" >"$SESSIONCTL_ROOT/config.yaml"
}

setup_file() {
	mkdir -p "$SESSIONCTL_ROOT"
	configure
	start_manager
	import_images
}

# session_with YAML [OPTION...]: like `session`, from that environment, and with no help in trusting.
session_with() {
	echo "$1" >"$BATS_TEST_TMPDIR/environment.yaml"
	# shellcheck disable=SC2034 # the tests use it
	id=$(sessionctl create --image tools --mount /usr:/usr --mount "$REPO/tests/tools:/wire" \
		-e PYTHONPATH=/wire --environment "$BATS_TEST_TMPDIR/environment.yaml" "${@:2}")
}

# set_secret NAME VALUE [HOST...]
set_secret() {
	jq -n --arg value "$2" '{$value, hosts: ($ARGS.positional | if . == [] then null else . end)}' \
		--args "${@:3}" | api PUT "/v1/secrets/$1" --fail-with-body -d @- >/dev/null
}

# serve_inspected NAME ADDRESS CERTIFICATE KEY [REPOSITORY TOKEN]: see inspected_host.py.
serve_inspected() {
	dns_set "$1" A "$2"
	serve "$2:443" python3 -B "$BATS_TEST_DIRNAME/inspected_host.py" "${@:2}"
}

inspector_pids() {
	pgrep -P "$(manager_pid)" -x session-inspect
}

# Like in_python, with secure(HOST), and reply(CONNECTION), which returns a status and a body.
in_python_tls() {
	{
		cat <<-'PYTHON'
			import socket, ssl
			trust = ssl.create_default_context()
			def secure(host):
			    return trust.wrap_socket(socket.create_connection((host, 443), 60), server_hostname=host)
			def line(connection):
			    text = b""
			    while not text.endswith(b"\n"):
			        byte = connection.recv(1)
			        assert byte, text
			        text += byte
			    return text.decode().strip()
			def reply(connection):
			    status, length, body = int(line(connection).split()[1]), 0, b""
			    while header := line(connection):
			        if header.lower().startswith("content-length:"):
			            length = int(header.split(":")[1])
			    while len(body) < length:
			        body += connection.recv(length - len(body))
			    return status, body.decode()
		PYTHON
		cat
	} | in_python "$@"
}
