#!/usr/bin/env bats
# `image build`, and an environment's `setup`. build_packages.bats has real package managers.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness
load tenants

MIRROR='"build": {"allow": ["mirror.example.com"]}'
FETCH='wget -qO /fetched http://mirror.example.com/'

setup_file() {
	start_manager --listen "$API_ADDRESS"
	import_images
	ROOT=$(new_token '{"tenant": "operator"}')
	export ROOT
}

teardown() {
	rm -f "$TESTNET/www/go"
}

# create TOKEN JSON: sets $id and $digest.
create() {
	gets 201 "$1" POST /v1/sessions -d "$2"
	id=$(jq -r .id <<<"$output")
	digest=$(jq -r .image_digest <<<"$output")
}

inside() {
	sessionctl exec -n -q "$id" -- sh -c "$1"
}

# fetches PATH: how often the mirror was asked for it.
fetches() {
	grep -c " mirror.example.com GET /$1\$" "$TESTNET/hosts.log" || true
}

images() {
	as "$1" GET /v1/images | jq -c '[.data[].digest]'
}

builds() {
	as "$ROOT" GET '/v1/sessions?label=build' | jq '.data | length'
}

# gated MARK: a request whose build fetches /headers, then waits until the mirror has /go.
gated() {
	jq -n --arg mark "$1" '{image: "busybox", build: {allow: ["mirror.example.com"]}, setup: [
		"wget -qO- http://mirror.example.com/headers; echo \($mark) >/mark",
		"until wget -qO- http://mirror.example.com/go; do sleep 0.2; done"]}'
}

# holds TENANT COUNT: it has that many sessions, with those that wait.
holds() {
	as "$ROOT" GET /metrics | grep -qx "sessiond_sessions{tenant=\"$1\"} $2"
}

@test "setup runs once for each content, and the mirror is closed afterwards" {
	local first request="{\"image\": \"busybox\", $MIRROR, \"setup\": [\"$FETCH\",
		\"rm /bin/vi; id -u >/who; echo kept >/scratch/a; echo dropped >/tmp/a\"]}"
	create "$ROOT" "$request"
	first=$digest
	prints 'hello from mirror.example.com' inside 'cat /fetched'
	prints '0 kept' inside 'echo $(cat /who /scratch/a)'
	inside '! test -e /bin/vi && ! test -e /tmp/a && ! touch /x'
	prints 1 fetches ''

	reset_hosts
	not inside 'wget -qO- http://mirror.example.com/'
	create "$ROOT" "$(jq '.env = {A: "1"} | .limits.memory = "64M"' <<<"$request")"
	assert_equal "$digest" "$first"
	refute_hosts_saw

	create "$ROOT" "$(jq '.setup += ["touch /more"]' <<<"$request")"
	inside 'test -e /more'
	prints 1 fetches ''
}

@test "a build outlives its manager, and goes with its image" {
	local request="{\"image\": \"busybox\", $MIRROR, \"setup\": [\"$FETCH\", \"touch /restart\"]}"
	create "$ROOT" "$request"
	kill_manager
	start_manager --listen "$API_ADDRESS"
	inside 'test -e /restart'
	sessionctl destroy "$id"
	create "$ROOT" "$request"
	prints 1 fetches ''

	sessionctl destroy "$id"
	sessionctl image rm "$digest"
	create "$ROOT" "$request"
	prints 2 fetches ''
}

@test "creates that come together share one build, and take no quota while they wait" {
	local token pids=() i
	token=$(add_tenant crowd '{"quotas": {"sessions": 3}}')
	for i in 1 2 3 4; do
		as "$token" POST /v1/sessions -d "$(gated crowd)" >"$BATS_TEST_TMPDIR/$i" 3>&- &
		pids+=($!)
	done
	eventually holds crowd 5
	eventually prints 1 builds

	gets 200 "$token" GET /v1/sessions
	id=$(jq -r '.data[0].id' <<<"$output")
	gets 403 "$token" POST "/v1/sessions/$id/exec" -d '{"argv": ["touch", "/go"]}'

	touch "$TESTNET/www/go"
	wait "${pids[@]}"
	prints 1 fetches headers
	assert_json '(map(.image_digest // empty) | length == 3 and (unique | length) == 1) and
		(map(.error.message // empty) | length == 1)' "$(jq -s . "$BATS_TEST_TMPDIR"/[1-4])"
}

@test "a prune leaves the image that a waiting create is about to get" {
	local token pid cgroup
	needs_root "it makes a cgroup"
	token=$(add_tenant tidy)
	as "$token" POST /v1/sessions -d "$(gated tidy)" >"$BATS_TEST_TMPDIR/reply" 3>&- &
	pid=$!
	eventually prints 1 fetches headers

	# The create is told once the build's session has ended, which a cgroup beneath its own delays.
	id=$(as "$token" GET /v1/sessions | jq -r '.data[0].id')
	cgroup=$(find /sys/fs/cgroup -type d -name "$id" -print -quit 2>/dev/null || :)
	mkdir "${cgroup:?}/kept"
	touch "$TESTNET/www/go"
	is_stored() { as "$token" GET /v1/images | jq -e 'any(.data[]; .tenant == "tidy")'; }
	eventually is_stored
	run -0 as "$token" POST /v1/images/prune
	rmdir "$cgroup/kept"
	assert_json '.removed == []'
	wait "$pid"
	sessionctl destroy "$(jq -er .id "$BATS_TEST_TMPDIR/reply")"
	assert_json '.removed | length == 1' "$(as "$token" POST /v1/images/prune)"
}

@test "a repeated create takes the place of the one that waits" {
	local token first second request
	token=$(add_tenant again)
	request=$(gated again | jq '.name = "mine"')
	as "$token" POST /v1/sessions -H 'Idempotency-Key: k' -d "$request" >"$BATS_TEST_TMPDIR/1" 3>&- &
	first=$!
	eventually prints 1 fetches headers
	gets 409 "$token" POST /v1/sessions -H 'Idempotency-Key: k' -d '{"image": "busybox"}'
	as "$token" POST /v1/sessions -H 'Idempotency-Key: k' -d "$request" >"$BATS_TEST_TMPDIR/2" 3>&- &
	second=$!
	wait "$first"
	touch "$TESTNET/www/go"
	wait "$second"
	prints 1 fetches headers
	gets 201 "$token" POST /v1/sessions -H 'Idempotency-Key: k' -d "$request"
	assert_json ".id == $(jq .id "$BATS_TEST_TMPDIR/2")"
}

@test "a build that nobody waits for ends, as it does with its manager, and stores nothing" {
	local before client manager
	before=$(images "$ROOT")
	curl -s --unix-socket "$SESSIONCTL_ROOT/sessiond.sock" http://node/v1/sessions \
		-d "$(gated gone)" 3>&- &
	client=$!
	eventually prints 1 fetches headers
	kill "$client"
	eventually prints 0 builds

	as "$ROOT" POST /v1/images/build -d "$(gated gone)" 3>&- &
	eventually prints 2 fetches headers
	kill_manager
	start_manager --listen "$API_ADDRESS"
	eventually prints 0 builds

	as "$ROOT" POST /v1/sessions -d "$(gated gone)" 3>&- &
	eventually prints 3 fetches headers
	manager=$(manager_pid)
	kill "$manager"
	eventually gone "$manager"
	start_manager --listen "$API_ADDRESS"
	prints 0 builds
	prints "$before" images "$ROOT"
}

@test "a tenant can follow its build, which waits to be stored while its imports are many" {
	local token uploads=() client follower build
	token=$(add_tenant busy)
	as "$token" POST /v1/images/build -d "$(gated busy)" >"$BATS_TEST_TMPDIR/built" 3>&- &
	client=$!
	eventually prints 1 fetches headers
	build=$(as "$token" GET /v1/sessions | jq -r '.data[0].id')
	as "$token" GET "/v1/sessions/$build/events" -N -H 'Accept: text/event-stream' \
		>"$BATS_TEST_TMPDIR/events" 3>&- &
	follower=$!
	eventually grep -q exec.started "$BATS_TEST_TMPDIR/events"

	for _ in 1 2 3 4; do
		curl -s -H "Authorization: Bearer $token" -H 'Content-Length: 9999' -d x \
			--retry 30 --retry-delay 1 "http://$API_ADDRESS/v1/images" 3>&- &
		uploads+=($!)
	done
	eventually gets 429 "$token" GET /v1/images/busybox/export -o /dev/null
	touch "$TESTNET/www/go"
	eventually prints 2 grep -c '^data:.*"exec.exited"' "$BATS_TEST_TMPDIR/events"
	kill "${uploads[@]}"
	wait "$client" "$follower"
	assert_json '.digest' "$(cat "$BATS_TEST_TMPDIR/built")"
}

@test "a failure says why, stores nothing, and is not remembered" {
	local before request="{\"image\": \"busybox\", $MIRROR, \"setup\": [\"$FETCH\",
		\"wget -q http://collect.example.net/; touch /unreached\"]}"
	before=$(images "$ROOT")
	gets 400 "$ROOT" POST /v1/sessions -d "$request"
	assert_output --regexp 'build: step 2 of 2 \(wget .*exited with 1; refused: collect.example.net'
	assert_output --partial 'it said: wget: '
	gets 400 "$ROOT" POST /v1/sessions -d "$request"
	prints 2 fetches ''
	refute_hosts_saw 203.0.113.11

	gets 400 "$ROOT" POST /v1/sessions -d '{"image": "busybox", "packages": {"apt": ["jq"]}}'
	assert_output --partial 'step 1 of 3 (apt-get update) exited with 127'
	gets 400 "$ROOT" POST /v1/images/build \
		-d '{"image": "busybox", "setup": ["sleep 600"], "build": {"timeout": "300ms"}}'
	assert_output --partial 'timed out'
	gets 400 "$ROOT" POST /v1/images/build \
		-d '{"image": "busybox", "setup": ["yes >/full"], "build": {"scratch": "2M"}}'
	assert_output --partial 'build.scratch'
	prints "$before" images "$ROOT"
	prints 0 builds
}

@test "another tenant never gets the layer, by its recipe or its digest" {
	local one two request="{\"image\": \"busybox\", $MIRROR,
		\"setup\": [\"$FETCH\", \"cat /proc/sys/kernel/random/uuid >/private\"]}"
	one=$(add_tenant one)
	two=$(add_tenant two)
	create "$one" "$request"
	local private
	private=$(inside 'cat /private')
	gets 404 "$two" POST /v1/sessions -d "{\"image\": \"$digest\"}"
	gets 404 "$two" POST /v1/images/build -d "{\"image\": \"$digest\", \"setup\": [\"true\"]}"
	create "$two" "$request"
	not prints "$private" inside 'cat /private'
	prints 2 fetches ''
}

@test "a ceiling holds for a build, unless the operator's environment is left as it is" {
	local token environment="{\"image\": \"busybox\", $MIRROR, \"setup\": [\"$FETCH\"]}"
	token=$(add_tenant low '{"network": {"allow": ["pypi.org"]}}')
	gets 403 "$token" POST /v1/sessions -d "$environment"
	assert_output --partial ceiling
	gets 403 "$token" POST /v1/images/build -d "$environment"

	gets 201 "$ROOT" PUT /v1/environments/open -d "$environment"
	gets 403 "$token" POST /v1/sessions -d '{"environment": "open", "setup": ["true"]}'
	gets 403 "$token" POST /v1/sessions -d '{"environment": "open", "image": "busybox"}'
	gets 403 "$token" POST /v1/sessions -d '{"environment": "open", "build": {"env": {"A": "1"}}}'
	refute_hosts_saw
	create "$token" '{"environment": "open"}'
	inside 'test -s /fetched'
	not inside 'wget -qO- http://mirror.example.com/'
	prints 1 fetches ''

	gets 400 "$token" POST /v1/images/build -d '{"image": "busybox", "packages": {"pip": ["a"]}}'
	gets 200 "$token" GET '/v1/sessions?all=true&label=build'
	assert_json '.data[-1].network.allow == ["pypi.org:443"]'
}

@test "an environment's request rules bind its build" {
	gets 400 "$ROOT" POST /v1/sessions -d '{"image": "busybox",
		"network": {"allow": [{"host": "api.example.com", "paths": ["/headers"]}]},
		"setup": ["wget -qO- http://api.example.com/headers", "wget -qO- http://api.example.com/"]}'
	assert_output --partial 'step 2 of 2'
	assert_hosts_saw 'GET /headers$'
	refute_hosts_saw 'GET /$'
}

@test "a locked environment's build is its own, and shows no variable" {
	local token environment='{"image": "busybox", "build": {"env": {"KEY": "hunter2"}},
		"setup": ["test $KEY; cat /proc/sys/kernel/random/uuid >/made"]}'
	token=$(add_tenant held)
	gets 201 "$ROOT" PUT /v1/environments/fixed -d "$(jq '.locked = true' <<<"$environment")"
	refute_output --partial hunter2
	gets 403 "$token" POST /v1/sessions -d '{"environment": "fixed", "setup": ["true"]}'

	create "$token" "$environment"
	local copy=$digest
	create "$token" '{"environment": "fixed"}'
	assert_not_equal "$digest" "$copy"
	prints '' inside 'echo $KEY'
	gets 200 "$token" GET '/v1/sessions?all=true'
	refute_output --partial hunter2
}

@test "the route streams each step, names the image, and always builds" {
	local request
	request=$(jq -n --arg fetch "$FETCH" --arg split 'printf "\303"; sleep 0.1; printf "\251\377"' \
		'{image: "busybox", name: "made:1", setup: [$split, "echo oops >&2"],
		build: {allow: ["mirror.example.com"], prepare: [$fetch]}}')
	gets 200 "$ROOT" POST /v1/images/build -d "$request" -H 'Accept: application/x-ndjson'
	assert_json 'def text($type): map(select(.type == $type).data) | add;
		map(.number // empty) == [1, 2, 3] and text("stdout") == "é\ufffd" and
		text("stderr") == "oops\n" and .[-1].image.names == ["made:1"]' "$(jq -s . <<<"$output")"
	prints 'hello from mirror.example.com' sessionctl run --image made:1 -- cat /fetched
	gets 201 "$ROOT" POST /v1/images/build -d "$request"
	prints 2 fetches ''

	gets 200 "$ROOT" POST /v1/images/build -H 'Accept: application/x-ndjson' \
		-d '{"image": "busybox", "setup": ["yes | head -c 2000000; exit 3"]}'
	assert_json '(map(.data // empty) | add | length) == 2000000 and
		(.[-1].error.message | contains("exited with 3"))' "$(jq -s . <<<"$output")"
}

@test "a bad request for a build is refused with its cause" {
	local status body cause
	while IFS='|' read -r status body cause; do
		gets "$status" "$ROOT" POST /v1/images/build -d "$body"
		assert_output --partial "$cause"
	done <<-'END'
		400|{"image": "busybox"}|nothing to build
		400|{"setup": ["true"]}|no image
		404|{"image": "absent", "setup": ["true"]}|no image
		400|{"image": "busybox", "setup": ["true"], "name": "a b"}|image's name
		400|{"image": "busybox", "setup": ["true"], "mounts": []}|unknown key
		400|{"image": "busybox", "packages": {"pip": ["--index-url=x"]}}|not a package's name
	END
}
