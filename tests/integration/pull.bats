#!/usr/bin/env bats
# Pulls from Debian's registry ($DOCKER_REGISTRY) on loopback, of images that umoci made.

load ../lib/harness
load ../lib/registries

# push TAG NAME [SKOPEO OPTION...]
push() {
	skopeo --insecure-policy copy -q --dest-tls-verify=false "${@:3}" "oci:$TESTNET/oci:$1" \
		"docker://127.0.0.1:5000/$2"
}

# add_layer FROM TAG: with the file /TAG, which holds its name.
add_layer() {
	echo "$2" >"$TESTNET/$2"
	tar -cf "$TESTNET/$2.tar" -C "$TESTNET" "$2"
	umoci raw add-layer --image "$TESTNET/oci:$1" --tag "$2" "$TESTNET/$2.tar"
}

blobs_served() {
	grep -c '"GET /v2/.*/blobs/.* 200 .*sessiond/' "$TESTNET/server-127.0.0.1:5000.log"
}

setup_file() {
	# shellcheck disable=SC2016 # bcrypt of "open sesame"
	echo 'alice:$2b$04$z8xZDAJP/Rbt7NJITLGM4uKkEAyhvWSQdvrxhtldHCy7CVvpTRySq' >"$TESTNET/htpasswd"
	start_registry 5000
	start_registry 5002 "auth: {htpasswd: {realm: test, path: $TESTNET/htpasswd}}"
	umoci init --layout "$TESTNET/oci"
	umoci new --image "$TESTNET/oci:base"
	umoci raw add-layer --image "$TESTNET/oci:base" "$BUSYBOX_TAR"
	umoci config --image "$TESTNET/oci:base" --config.env GREETING=hello
	for tag in one two three; do
		add_layer base "$tag"
	done
	push base team/base:latest
	push one team/app:oci
	push two team/app:docker --format v2s2
	push three team/app:zstd --dest-compress-format zstd
}

setup() {
	new_root
	start_manager
}

@test "an image in OCI's or docker's types is pulled by tag, and runs under that name" {
	local row
	for row in oci:one docker:two zstd:three; do
		pulls "127.0.0.1:5000/team/app:${row%:*}"
		prints "${row#*:} hello" sessionctl run --image "127.0.0.1:5000/team/app:${row%:*}" -- \
			sh -c "echo \$(cat /${row#*:}) \$GREETING"
	done
}

@test "no tag means latest, localhost works, and a name can be given" {
	pulls ' localhost:5000/team/base\n' '"name": "mine"'
	assert_json '.names == ["mine"]'
	prints ok sessionctl run --image mine -- echo ok
}

@test "a digest wins over a tag, and is what progress and the log report" {
	local digest
	digest=$(skopeo inspect --tls-verify=false --format '{{.Digest}}' \
		docker://127.0.0.1:5000/team/app:oci)
	run -0 pull_lines "127.0.0.1:5000/team/app:docker@$digest" '"name": "pinned"'
	assert_json ".[0] | .type == \"resolved\" and .digest == \"$digest\" and .layers == 2"
	assert_json '.[0].bytes > 0 and .[-2].bytes == .[0].bytes and .[-2].layer == 2'
	assert_json '.[-1] | .type == "done" and .image.names == ["pinned"]'
	prints one sessionctl run --image pinned -- cat /one
	run -0 api GET /v1/tenants/operator/events
	assert_json ".data[-1] | .type == \"image.pulled\" and .digest == \"$digest\""
}

@test "an image pulled by digest runs under that reference" {
	local reference
	reference=127.0.0.1:5000/team/app@$(skopeo inspect --tls-verify=false --format '{{.Digest}}' \
		docker://127.0.0.1:5000/team/app:docker)
	pulls "$reference"
	prints two sessionctl run --image "$reference" -- cat /two
}

@test "layers that are here already are not fetched again" {
	local before
	pulls 127.0.0.1:5000/team/base
	before=$(blobs_served)
	run -0 pull_lines 127.0.0.1:5000/team/app:oci
	assert_json '.[0].held == 1 and .[-1].type == "done"'
	run -0 pull_lines 127.0.0.1:5000/team/app:oci
	assert_json '.[0].held == 2 and .[0].bytes == 0 and .[-1].type == "done"'
	# The configuration twice, and the top layer once.
	eventually prints $((before + 3)) blobs_served
	prints one sessionctl run --image 127.0.0.1:5000/team/app:oci -- cat /one
}

@test "what the registry lacks is not found" {
	refused image_not_found 'team/app:absent: .* 404: manifest unknown' 127.0.0.1:5000/team/app:absent
	refused image_not_found 404 "127.0.0.1:5000/team/app@sha256:$(printf '%064d' 0)"
}

@test "basic authentication needs the right password, every time, and it is kept nowhere" {
	refused forbidden 'needs credentials.*docker login 127.0.0.1:5002' 127.0.0.1:5002/team/base
	refused forbidden 'credentials were refused' 127.0.0.1:5002/team/base "${ALICE/open/shut}"
	pulls 127.0.0.1:5002/team/base "$ALICE"
	refused forbidden 'needs credentials' 127.0.0.1:5002/team/base
	run -1 grep -rlaF --exclude-dir images -e sesame -e "$(printf 'alice:open sesame' | base64)" \
		"$SESSIONCTL_ROOT"
}

@test "a bad request is refused by name" {
	refused invalid 'lower case' 127.0.0.1:5000/Team/app
	refused invalid 'cannot hold credentials' alice:sesame@127.0.0.1:5002/team/base
	refute_output --partial sesame
	refused invalid "cannot be an image's name" 127.0.0.1:5000/team/base '"name": "a b"'
	refused invalid platform 127.0.0.1:5000/team/base '"platform": "/"'
	refused invalid 'credentials: expected' 127.0.0.1:5000/team/base '"credentials": {"password": ""}'
	refused invalid 'registry_token' 127.0.0.1:5000/team/base \
		'"credentials": {"registry_token": "a\r\nHost: b"}'
}

@test "only session-pull links libcurl" {
	run -0 ldd "$BUILD/session-pull"
	assert_output --partial libcurl
	run -0 ldd "$BUILD"/{sessiond,sessionctl,session-unpack}
	refute_output --partial libcurl
}
