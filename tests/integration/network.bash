# What the network*.bats files share. Each test's sessions end with it.

export UNLISTED="not on this session's allow list"

# session [OPTION...]: creates one with the host's tools and tests/tools/wire.py, and sets $id.
session() {
	id=$(sessionctl create "${TOOLS[@]}" --mount "$REPO/tests/tools:/wire" \
		-e PYTHONPATH=/wire "$@")
}

# session_with JSON [OPTION...]: the same, on top of those settings.
session_with() {
	echo "$1" >"$BATS_TEST_TMPDIR/settings.json"
	session --environment "$BATS_TEST_TMPDIR/settings.json" "${@:2}"
}

teardown() {
	sessionctl destroy --all >/dev/null
}

# inside COMMAND...: runs it in session $id.
inside() {
	sessionctl exec -n -q "$id" -- "$@"
}

# Runs the Python on standard input in session $id, with all of wire.py at hand.
# shellcheck disable=SC2120 # test files pass arguments
in_python() {
	inside python3 -BS -c "import os, sys, time; from wire import *"$'\n'"$(cat)" "$@"
}

events() {
	sessionctl events --json "$id" | jq -s .
}

# has_event TYPE [JQ CONDITION]
has_event() {
	assert_json "any(.[]; .type == \"$1\" and (${2-true}))" "$(events)"
}

count_events() {
	events | jq "map(select(.type == \"$1\")) | length"
}

lacks_event() {
	assert_json "all(.[]; .type != \"$1\")" "$(events)"
}

# was_refused HOST PORT REASON
was_refused() {
	has_event net.refused ".host == \"$1\" and .port == $2 and (.reason | contains(\"$3\"))"
}

# reaches HOST[:PORT]...: over HTTP.
reaches() {
	local host
	for host; do
		prints "hello from $host" inside curl -sS "http://$host/" || return
	done
}

# cannot_reach HOST[:PORT]...: curl gets an HTTP error or a reset, and no test host hears of it.
cannot_reach() {
	local host code
	: >"$TESTNET/hosts.log"
	for host; do
		code=0
		inside curl -fsS "http://$host/" || code=$?
		[[ $code =~ ^(7|22|55|56)$ ]] || fail "curl ended with $code for $host" || return
	done
	refute_hosts_saw
}

# change allow|revoke HOST...: prints the reply.
change() {
	api POST "/v1/sessions/$id/$1" --fail-with-body -d "$(jq -n '{hosts: $ARGS.positional}' --args "${@:2}")"
}

# Runs the Python on standard input in the background, as $client. It can call `reached NAME` and
# `await_test NAME`, which pair with these two.
start_client() {
	in_python 3>&- <<<"
def reached(step): open('/tmp/client-' + step, 'w')
def await_test(step):
    while not os.path.exists('/tmp/test-' + step): time.sleep(0.02)
$(cat)" &
	# shellcheck disable=SC2034 # the tests wait for it
	client=$!
}

await_client() {
	eventually inside test -e "/tmp/client-$1"
}

reached() {
	inside touch "/tmp/test-$1"
}
