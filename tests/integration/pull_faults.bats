#!/usr/bin/env bats
# Pulls from registries that are slow, broken or lying. tests/lib/mock-registry plays them.

load ../lib/harness
load ../lib/registries

MOCK=127.0.0.1:5001

setup_file() {
	start_mock_registries
	echo 'registries: {stall_timeout: 1s}' >"$SESSIONCTL_ROOT/config.yaml"
	start_manager
}

setup() {
	reset_mock_registries
}

pull_pid() {
	pgrep -P "$(manager_pid)" -x session-pull
}

# Starts a pull that never ends, on a manager of its own. Sets $client and $puller.
start_hanging_pull() {
	new_root
	start_manager
	curl -sS --unix-socket "$SESSIONCTL_ROOT/sessiond.sock" http://localhost/v1/images/pull \
		-d "{\"reference\": \"$MOCK/hang\", $ALICE}" -H 'Accept: application/x-ndjson' -N \
		-o "$BATS_TEST_TMPDIR/lines" 3>&- &
	client=$!
	eventually grep -q progress "$BATS_TEST_TMPDIR/lines"
	puller=$(pull_pid)
}

@test "an index gives this host's image, or the one asked for, or names those it has" {
	pulls "$MOCK/multi"
	assert_json ".platform | startswith(\"linux/$(dpkg --print-architecture)\")"
	pulls "$MOCK/multi" '"platform": "linux/s390x"'
	assert_json '.platform == "linux/s390x"'
	refused image_not_found 'no image for linux/riscv64; .* from linux/s390x, linux/' "$MOCK/multi" \
		'"platform": "linux/riscv64"'
}

@test "a lone image for another platform is refused before its layers are fetched" {
	refused image_not_found 'is for linux/s390x, not linux/' "$MOCK/odd:foreign"
	prints 1 grep -c /blobs/ "$TESTNET/registry.log"
	pulls "$MOCK/odd:foreign" '"platform": "S390X"'
}

@test "a layer that an image has twice is fetched once" {
	pulls "$MOCK/twice/a"
	prints 3 grep -c /blobs/ "$TESTNET/registry.log"
}

@test "a layer that keeps breaking off is resumed, for as long as it advances" {
	run -0 pull_lines "$MOCK/cut"
	assert_json '(map(select(.type == "retry")) | length == 8) and .[-1].type == "done"'
	assert_registry_saw 'range=bytes=96000-$'
}

@test "a server that ignores the range still gives the right layer" {
	pulls "$MOCK/norange"
	assert_registry_saw 'range=bytes=30000-$'
}

@test "a stalled layer is resumed" {
	run -0 pull_lines "$MOCK/stall"
	assert_json 'any(.reason // "" | test("timed out")) and .[-1].type == "done"'
	assert_registry_saw 'range=bytes=100-$'
}

@test "a busy registry is tried again, when it says" {
	run -0 pull_lines "$MOCK/busy"
	assert_json '[.[0, 1].wait_ms] == [250, 1000] and .[-1].type == "done"'
	refused unavailable '429; it asks us to wait 3600 s' "$MOCK/later"
	prints 1 grep -c /later/ "$TESTNET/registry.log"
}

@test "one that stays down is given up, and its words stay text" {
	refused unavailable 'gave up after 5 attempts: .* 503: \\x1b\[2Jback soon' "$MOCK/down"
	prints 5 grep -c /down/ "$TESTNET/registry.log"
}

@test "every digest and size is verified" {
	refused invalid 'digest does not match' "$MOCK/damaged/manifest"
	refused invalid 'digest does not match' "$MOCK/plain@sha256:$(printf '%064d' 0)"
	refused invalid 'configuration: its digest does not match' "$MOCK/damaged/config"
	refused invalid 'digest' "$MOCK/damaged/layer"
	refused invalid 'layer 1: it is longer than' "$MOCK/damaged/long"
	refused invalid 'layer 1: it ends after' "$MOCK/damaged/short"
	run -0 pull_lines "$MOCK/damaged/layer"
	assert_json '.[-1] | .type == "error" and .error.code == "invalid"'
	pulls "$MOCK/damaged/nothing"
}

@test "what is too large, or no image, is refused before any blob is fetched" {
	refused too_large 'over the limit of 4M' "$MOCK/odd:endless"
	refused too_large 'over the limit of 64G' "$MOCK/odd:huge"
	refused too_large 'nest more than 4' "$MOCK/odd:nested"
	refused invalid 'schema 1' "$MOCK/odd:old"
	refused invalid 'check that this host is a registry' "$MOCK/odd:html"
	refused invalid 'more than 10 redirects' "$MOCK/loop"
	refute_registry_saw /blobs/
}

@test "a name that does not resolve is said so" {
	refused unavailable 'cannot resolve absent.example.com' absent.example.com/a
}

@test "a pull is confined, shows no credential, and ends with its client" {
	start_hanging_pull
	run -0 cat "/proc/$puller/status"
	assert_line --regexp '^Uid:(\s+[0-9]{10}){4}$'
	assert_line --regexp '^CapPrm:\s+0+$'
	assert_line --regexp '^CapBnd:\s+0+$'
	assert_line --regexp '^NoNewPrivs:\s+1$'
	assert_line --regexp '^Seccomp:\s+2$'
	# An ordinary user's helpers share a uid.
	((EUID != 0)) || prints "$puller" pgrep -u "$(ps -o uid= -p "$puller" | tr -d ' ')"
	run -0 find "/proc/$puller/root/" -type f -printf '%f\n'
	prints 'authorities.pem host.conf hosts nsswitch.conf resolv.conf' xargs < <(sort <<<"$output")
	run -1 grep -a sesame "/proc/$puller"/{cmdline,environ}

	kill "$client"
	eventually not pull_pid
	eventually not pgrep -P "$(manager_pid)" -x session-unpack
	assert_json '.data == []' "$(api GET /v1/images)"
}

@test "a pull that is killed is an error" {
	start_hanging_pull
	kill -KILL "$puller"
	wait "$client"
	assert_json '.error.message | test("status 137")' "$(tail -n 1 "$BATS_TEST_TMPDIR/lines")"
	assert_json '.data == []' "$(api GET /v1/images)"
}

@test "a pull ends with its manager, whether that is shut down or killed" {
	start_hanging_pull
	sessionctl shutdown
	eventually gone "$puller"
	rm "$BATS_TEST_TMPDIR/lines"
	start_hanging_pull
	kill_manager
	eventually gone "$puller"
}
