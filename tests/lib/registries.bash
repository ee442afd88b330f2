# Registries to pull from, and pulls over the API: `load ../lib/registries`.
# shellcheck disable=SC2154 # bats sets $output

export DOCKER_REGISTRY=$REPO/build/test-tools/docker-registry # fetched if a test file names this
export ALICE='"credentials": {"username": "alice", "password": "open sesame"}'

listening_here() {
	[[ -n $(ss -Hlnt "src $1") ]]
}

# serve_here ADDRESS:PORT COMMAND...: as `serve`, on the manager's own loopback.
serve_here() {
	"${@:2}" </dev/null >"$TESTNET/server-$1.log" 2>&1 3>&- 4>&- &
	disown
	eventually listening_here "$1"
}

# start_registry PORT [LINE...]: Debian's registry on loopback, with these lines in its config file.
# All of them share one store.
start_registry() {
	printf '%s\n' 'version: 0.1' "http: {addr: '127.0.0.1:$1'}" \
		"storage: {filesystem: {rootdirectory: $TESTNET/registry}}" "${@:2}" \
		>"$TESTNET/registry-$1.yml"
	serve_here "127.0.0.1:$1" "$DOCKER_REGISTRY" serve "$TESTNET/registry-$1.yml"
}

# tests/lib/mock-registry: in the clear at 127.0.0.1:5001 and 203.0.113.20:5000, and with TLS at
# 127.0.0.1:5443 and as registry.example.com, auth.example.com and blobs.example.net (.20 to .22).
start_mock_registries() {
	serve_here 127.0.0.1:5001 "$REPO/tests/lib/mock-registry" https://127.0.0.1:5443 \
		http://127.0.0.1:5001
	serve 203.0.113.20:5000 "$REPO/tests/lib/mock-registry" https://203.0.113.2{0,1,2}:443 \
		http://203.0.113.20:5000
}

reset_mock_registries() {
	reset_hosts
	: >"$TESTNET/registry.log"
	dns_add registry.example.com A 203.0.113.20
	dns_add auth.example.com A 203.0.113.21
	dns_add blobs.example.net A 203.0.113.22
}

# elsewhere URL: the mock's token service, or where it redirects for a layer, whose digest is {}.
elsewhere() {
	echo "$1" >"$TESTNET/elsewhere"
}

# On lines "ADDRESS METHOD PATH [authorization=...] [proxy-authorization=...] [range=...] [FORM]".
assert_registry_saw() { log_has registry.log "$1"; }
refute_registry_saw() { log_lacks registry.log "${1-.}"; }

# pull REFERENCE [JSON MEMBERS [CURL OPTION...]]: prints the reply. $VIA is `api` or `remote`.
pull() {
	"${VIA:-api}" POST /v1/images/pull -d "{\"reference\": \"$1\"${2:+, $2}}" "${@:3}"
}

# The same as a list of the lines of progress.
pull_lines() {
	pull "$1" "${2-}" -H 'Accept: application/x-ndjson' | jq -s .
}

# pulls REFERENCE [JSON MEMBERS]: it succeeds, and leaves the image in $output.
pulls() {
	run -0 pull "$@"
	assert_json '.digest | startswith("sha256:")'
}

# refused CODE REGEX REFERENCE [JSON MEMBERS]: it fails so, and stores nothing.
refused() {
	local before
	before=$(api GET /v1/images)
	run -0 pull "${@:3}"
	assert_json ".error.code == \"$1\""
	assert_regex "$(jq -r '.error | .message + "; " + .remedy' <<<"$output")" "$2"
	prints "$before" api GET /v1/images
}
