# Images from folders, layouts, bundles, registries, builds and snapshots; export and prune.
# shellcheck disable=SC2016 # the sessions' shells expand these

load ../lib/harness
load ../lib/registries

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export DOCKER_CONFIG=$PWD
}

teardown() {
	sessionctl destroy --all
}

make_root() {
	mkdir -p "$1"
	tar -xf "$BUSYBOX_TAR" -C "$1"
}

# The layout ./oci, whose image "app" greets.
make_layout() {
	umoci init --layout oci
	umoci new --image oci:app
	umoci raw add-layer --image oci:app "$BUSYBOX_TAR"
	umoci config --image oci:app --config.entrypoint echo --config.cmd greetings
}

@test "a folder is an image, with its owners and modes, and is read again once it changes" {
	make_root root
	echo one >root/etc/note
	chown 1234:567 root/etc/note
	chmod 4754 root/etc/note
	run -0 --separate-stderr sessionctl image import root/
	assert_stderr 'sessionctl: the image is named root'
	prints "$output" sessionctl image import -q ./root
	prints '1234 567 4754' sessionctl run --image root -- stat -c '%u %g %a' /etc/note
	prints one on_terminal 24x80 -- sessionctl run --image ./root -- cat /etc/note

	cp -p root/etc/note before
	echo two >root/etc/note
	touch -r before root/etc/note
	prints two sessionctl run --image ./root -- cat /etc/note
}

@test "a layout's folder runs its own command, and a bare folder has none" {
	make_layout
	prints greetings sessionctl run --image ./oci
	prints other sessionctl run --image ./oci -- echo other
	run -125 sessionctl run --image busybox
	assert_output --partial 'no Entrypoint or Cmd'
}

@test "--platform chooses from a file, however often that has been read" {
	make_layout
	here=linux/$(skopeo inspect --format '{{.Architecture}}' oci:oci:app)
	prints greetings sessionctl run --image ./oci --platform "$here"
	run -125 sessionctl run --image ./oci --platform linux/s390x
	assert_output --partial s390x
	run -2 sessionctl create --image busybox --platform "$here"
}

@test "a snapshot is exported as an archive that skopeo reads and import takes back" {
	s=$(sessionctl create --image busybox --rootfs ephemeral)
	sessionctl exec -n "$s" sh -c 'echo root >/kept; echo scratch >kept'
	run -0 sessionctl snapshot "$s" fork
	assert_json ".digest == \"$output\"" "$(sessionctl image inspect --json fork)"
	prints $'root\nscratch' sessionctl run --image fork -- cat /kept /scratch/kept

	prints '' sessionctl image export fork -o fork.tar
	sessionctl image export fork | cmp - fork.tar
	skopeo inspect oci-archive:fork.tar
	sessionctl image rm fork
	prints root sessionctl run --image fork.tar -- cat /kept
	run -1 sessionctl image inspect fork
}

@test "a failed export leaves the old file, and none goes to a terminal" {
	echo old >out.tar
	run -1 sessionctl image export nosuch -o out.tar
	run -1 sessionctl image export busybox -o nowhere/out.tar
	prints $'out.tar\nold' eval 'ls -A; cat out.tar'
	run -1 on_terminal 24x80 -- sessionctl image export busybox
	assert_output --partial 'not for a terminal'
}

@test "build shows its steps on standard error, and prints the digest alone" {
	run -0 --separate-stderr sessionctl image build --image busybox --name built -e WORD=made \
		--setup 'printf working' --setup 'echo $WORD >/made'
	assert_json ".digest == \"$output\"" "$(sessionctl image inspect --json built)"
	assert_stderr --regexp $'step 1 of 2: printf working\nworking\nsessionctl: step 2 of 2'
	prints made sessionctl run --image built -- cat /made

	sessionctl image build --image built --name again --prepare 'cp /made /copy' --setup 'test -s /copy' \
		--allow api.example.com --memory 64M --scratch 8M --timeout 5m
	run -1 --separate-stderr sessionctl image build -q --image "$BUSYBOX_TAR" --name failed --setup 'exit 3'
	refute_output
	assert_stderr --partial 'exited with 3'
	run -1 sessionctl image inspect failed
}

@test "pull sends docker's credentials, shows progress on a terminal, and reports a late failure" {
	serve_here 127.0.0.1:5001 "$REPO/tests/lib/mock-registry" http://127.0.0.1:5001
	elsewhere http://127.0.0.1:5001/token
	jq -n '{auths: {"127.0.0.1:5001": {auth: ("alice:wrong" | @base64)}}}' >config.json
	run -1 sessionctl image pull 127.0.0.1:5001/token/a:v1
	assert_output --partial 'credentials were refused'
	jq -n '{auths: {"127.0.0.1:5001": {auth: ("alice:open sesame" | @base64)}}}' >config.json
	run -0 on_terminal 24x80 -- sessionctl image pull 127.0.0.1:5001/token/a:v1 --name pulled
	assert_output --regexp 'layers to fetch.*pulling 127.0.0.1:5001/token/a:v1: .*100%'
	assert_registry_saw "GET /token.* authorization=Basic $(printf 'alice:open sesame' | base64)"
	digest=${output##*$'\r\e[K'}
	assert_json ".digest == \"$digest\"" "$(sessionctl image inspect --json pulled)"
	run -0 sessionctl image pull -q 127.0.0.1:5001/token/a:v1
	assert_output "$digest"

	echo '{"credsStore": "test"}' >config.json
	run -1 sessionctl image pull 127.0.0.1:5001/token/a:v1
	assert_output --partial 'cannot run the credential helper docker-credential-test'
	printf '%s\n' '#!/bin/sh' 'cat >asked' "echo '{\"Username\": \"alice\", \"Secret\": \"wrong\"}'" \
		>docker-credential-test
	chmod +x docker-credential-test
	PATH=$PWD:$PATH run -1 sessionctl image pull 127.0.0.1:5001/token/a:v1
	assert_output --partial 'credentials were refused'
	prints 127.0.0.1:5001 cat asked

	rm config.json
	run -1 --separate-stderr sessionctl image pull 127.0.0.1:5001/damaged/layer:v1
	refute_output
	assert_stderr --regexp 'layers to fetch.*digest'
}

@test "a bundle gives the root, process and limits, options beat it, and the rest is named" {
	make_root b/rootfs
	jq -n '{root: {path: "rootfs", readonly: true}, mounts: [{destination: "/host", source: "/"}],
		process: {args: ["sh", "-c", "echo $A $B $PWD $(id -u)"], env: ["A=1", "B=2"], cwd: "/etc",
			user: {uid: 7, gid: 7}}, linux: {resources: {pids: {limit: 77}}}}' >b/config.json
	run -0 --separate-stderr sessionctl run --bundle b
	assert_output '1 2 /etc 7'
	assert_stderr --partial 'mounts: /host is not honoured'
	prints '1 3 /bin 0' sessionctl run -q --bundle b -e B=3 -w /bin -u 0
	prints other sessionctl run -q --bundle b -- echo other
	assert_json '.limits.pids == 77 and .limits.memory == 67108864' \
		"$(sessionctl create -q --json --bundle b --memory 64M)"

	jq -n '{root: {path: "rootfs"}, process: {args: ["stty", "size"], terminal: true}}' >b/config.json
	prints '50 132' on_terminal 50x132 -- sessionctl run --bundle b
}

@test "what umoci unpacks runs as a bundle" {
	make_layout
	umoci unpack --image oci:app b
	give_to_user b
	run -0 sessionctl run -n -q --bundle b
	assert_output --partial greetings
}

@test "a bundle's root cannot be outside it" {
	make_root b-side
	mkdir b
	ln -s ../b-side b/link
	for path in link ../b-side "$PWD/b-side"; do
		jq -n --arg path "$path" '{root: {path: $path}, process: {args: ["true"]}}' >b/config.json
		run -125 sessionctl run --bundle b
		assert_output --partial root.path
	done
}

@test "prune spares names unless told, and always what a session uses" {
	sessionctl image prune
	echo "$RANDOM" >file
	unnamed=$(tar -c file | sessionctl image import -)
	prints "$unnamed" sessionctl image prune
	prints '[]' sessionctl image prune --json
	sessionctl create --image busybox
	sessionctl image prune --all
	assert_json 'length == 1 and (.[0].names | index("busybox"))' "$(sessionctl image ls --json)"
}
