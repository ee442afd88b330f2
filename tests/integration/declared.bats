#!/usr/bin/env bats
# Tenants, tokens, secrets, environments and images from files. One comes from $DOCKER_REGISTRY.
# Sanitized by --asan
# shellcheck disable=SC2016,SC2030,SC2031 # sessions expand their variables; tests have their own

load ../lib/harness
load ../lib/registries

hash_of() {
	printf %s "$1" | sha256sum | cut -d ' ' -f 1
}

# Replaces the files with standard input as a kubelet does: by swapping a link to their folder.
publish() {
	local folder
	folder=$(mktemp -d "$FILES/..version.XXXXXX")
	cat >"$folder/main.yaml"
	ln -sT "${folder##*/}" "$FILES/..new"
	mv -T "$FILES/..new" "$FILES/..data"
	ln -sfT ..data/main.yaml "$FILES/main.yaml"
}

state() {
	api GET /v1/node | jq -r ".declared.$1"
}

# applies: publishes standard input, and waits for it to hold.
applies() {
	local before
	before=$(state applied_at)
	publish
	eventually not prints "$before" state applied_at
}

is_refused() {
	assert_regex "$(state error)" "$1"
}

# as TOKEN ARGUMENT...
as() {
	SESSIONCTL_HOST=http://127.0.0.1:$PORT SESSIONCTL_TOKEN=$1 sessionctl "${@:2}"
}

# usual [SECRET'S VALUE [QUOTA [TOKEN]]]
usual() {
	cat <<-END
		tenants: [{name: acme, quotas: {sessions: ${2:-5}}}]
		tokens: [{tenant: acme, name: app, sha256: $(hash_of "${3:-sdt_one}")}]
		secrets: [{tenant: acme, name: KEY, hosts: [api.example.com], value: ${1:-hush}}]
		environments:
		  - {name: agent, image: busybox, env: {PORT: 80}}
	END
}

start() {
	start_manager --listen 127.0.0.1:0
	PORT=$(listening_port)
}

setup_file() {
	:
}

setup() {
	new_root
	FILES=$SESSIONCTL_ROOT/declared
	mkdir "$FILES"
	printf '%s\n' 'declared: [declared]' "network: {trust_store: $TESTNET/ca.pem}" \
		>"$SESSIONCTL_ROOT/config.yaml"
	usual | publish
	start
}

@test "what is declared is there at the start, and follows the files" {
	sessionctl image import "$BUSYBOX_TAR" --name busybox
	id=$(as sdt_one create --environment agent)
	prints 80 as sdt_one exec "$id" sh -c 'echo $PORT'
	child=$(as sdt_one token create)
	as sdt_one exec "$id" sleep 777 3>&- &
	command=$!
	eventually prints 1 running 'sleep 777'

	usual other 7 sdt_two | applies
	ends_with 125 "$command"
	for token in sdt_one "$child"; do
		run -1 as "$token" ls
		assert_output --partial 'unknown, expired or revoked'
	done
	assert_json '.quotas.sessions == 7' "$(as sdt_two tenant show acme --json)"
	assert_json '.[0].version == 2' "$(as sdt_two secret ls --json)"

	# A tenant that is taken out keeps its sessions, for when it is put back.
	made=$(sessionctl token create acme)
	sessionctl environment apply <(echo 'name: mine')
	applies <<<'{}'
	not as "$made" ls
	not as sdt_two ls
	assert_json 'map(.name) == ["mine"]' "$(sessionctl environment ls --json)"
	usual | applies
	as sdt_one exec "$id" true
	not as "$child" ls
}

@test "the same files again change nothing, across a restart too" {
	events=$(api GET /v1/tenants/acme/events)
	usual | sed '1s/^/\xef\xbb\xbf/; s/$/\r/; s/sha256: \([0-9a-f]*\)/sha256: \U\1/' | applies
	kill_manager
	start
	prints null state error
	prints "$events" api GET /v1/tenants/acme/events
}

@test "a stop that waits for the gateway outlasts a look at the files" {
	sessionctl image import "$BUSYBOX_TAR" --name busybox
	id=$(sessionctl create --image busybox)
	sessionctl exec "$id" sleep 778 3>&- &
	command=$!
	eventually prints 1 running 'sleep 778'
	pid=$(manager_pid)
	gateway=$(gateway_pid)
	kill -STOP "$gateway"
	kill "$pid"
	sleep 0.6
	kill -CONT "$gateway" || :
	wait "$command" || :
	eventually gone "$pid"
	start
	prints null state error
}

@test "a bad file changes nothing, and is reported" {
	import_images
	id=$(as sdt_one create --image busybox)
	sessionctl secret set KEY --host api.example.com <<<operators
	events=$(api GET /v1/tenants/acme/events)

	# The fault comes after a change of every other kind.
	{ usual other 7 sdt_two && echo '  - {tenant: nobody, name: late}'; } | publish
	eventually is_refused 'main.yaml: environments: late: no file declares the tenant "nobody"'
	usual | sed s/quotas/quotsa/ | publish
	eventually is_refused 'main.yaml: line 1: tenants: item 1: unknown key "quotsa"'
	grep -q 'not applied.*quotsa' "$SESSIONCTL_ROOT/sessiond.log"
	api GET /metrics | grep -x 'sessiond_declared_refused 1'
	{ usual && echo '  - {name: agent}'; } | publish
	eventually is_refused 'agent: it is declared twice'
	usual | publish
	chmod o+w "$FILES/main.yaml"
	eventually is_refused 'any user can write'
	rm "$FILES/main.yaml"
	eventually is_refused 'has no .yaml'

	kill_manager
	start
	assert_json '.quotas.sessions == 5' "$(as sdt_one tenant show acme --json)"
	not as sdt_two ls
	prints "$events" api GET /v1/tenants/acme/events
	usual | applies
	prints null state error
}

@test "a folder that is open to all counts only if it is mounted read-only, as in a pod" {
	needs_root "it mounts a folder"
	chmod 1777 "$FILES"
	eventually is_refused 'any user can add a file'
	mount --bind -o ro "$FILES" "$FILES"
	eventually prints null state error
	umount -l "$FILES"
}

@test "a file that another user has put in a folder open to all is refused" {
	needs_root "it gives a file away"
	kill_manager
	chmod 777 "$FILES"
	usual hush 5 sdt_two >"$FILES/listed.yaml"
	chown 4001 "$FILES/listed.yaml"
	echo 'declared: [declared/listed.yaml]' >"$SESSIONCTL_ROOT/config.yaml"
	start
	eventually is_refused "listed.yaml is another user's"
	not as sdt_two ls
	chown 0 "$FILES/listed.yaml"
	eventually as sdt_two ls
}

@test "a running session gets a secret's new value, but not one from a refused file" {
	import_images
	sent() { as sdt_one exec "$id" sh -c 'curl -sS -H "X-Key: $KEY" https://api.example.com/headers'; }
	sessionctl environment apply <(echo '{name: tools, image: tools, mounts: [{source: /usr, target: /usr}]}')
	id=$(as sdt_one create --environment tools --secret KEY --allow api.example.com)
	assert_regex "$(sent)" hush
	{ usual refused 9 && echo '  - {name: agent}'; } | publish
	eventually is_refused twice
	assert_regex "$(sent)" hush
	assert_json '.quotas.sessions == 5' "$(as sdt_one tenant show acme --json)"
	usual rotated | applies
	assert_regex "$(sent)" rotated
}

@test "the API cannot change what the files own, and a stranger learns nothing of it" {
	token=$(as sdt_one token ls --json | jq -r '.[0].id')
	for call in 'tenant rm acme' 'tenant set acme --max-ttl 1h' "token revoke $token" 'environment rm agent'; do
		# shellcheck disable=SC2086 # it is several words
		run -1 sessionctl $call
		assert_output --partial 'files declare'
	done
	run -1 as sdt_one secret rm KEY
	assert_output --partial 'files declare'
	usual | cat - <(echo "images: [{name: pinned, reference: '127.0.0.1:1/box@sha256:$(hash_of x)'}]") | applies
	sessionctl image import "$BUSYBOX_TAR" --name busybox
	for call in "image import $BUSYBOX_TAR --name" 'image pull 127.0.0.1:1/box --name' \
		'image build --image busybox --setup true --name' "snapshot $(sessionctl create --image busybox)"; do
		# shellcheck disable=SC2086 # it is several words
		run -1 sessionctl $call pinned
		assert_output --partial 'files declare'
	done
	as sdt_one image import "$BUSYBOX_TAR" --name pinned
	as sdt_one secret set OWN --host api.example.com <<<value

	sessionctl tenant add stranger
	run -1 as "$(sessionctl token create stranger)" token revoke "$token"
	assert_output --partial 'no token with that id'
}

@test "a pinned image is pulled once its registry answers, and a new pin replaces it" {
	umoci init --layout "$TESTNET/oci"
	umoci new --image "$TESTNET/oci:1"
	umoci raw add-layer --image "$TESTNET/oci:1" "$BUSYBOX_TAR"
	umoci config --image "$TESTNET/oci:1" --config.env RELEASE=1
	umoci config --image "$TESTNET/oci:1" --tag 2 --config.env RELEASE=2
	start_registry 5000
	for tag in 1 2; do
		skopeo --insecure-policy copy -q --dest-tls-verify=false --digestfile "$TESTNET/digest$tag" \
			"oci:$TESTNET/oci:$tag" "docker://127.0.0.1:5000/box:$tag"
	done
	pin() { usual && echo "images: [{name: busybox, reference: '127.0.0.1:$1'}]"; }
	release() { as sdt_one run --environment agent -- sh -c 'echo $RELEASE'; }

	pin 5000/box:1 | publish
	eventually is_refused 'it has no digest'
	pin "5003/box@$(<"$TESTNET/digest1")" | applies
	assert_json '.error.code == "unavailable"' "$(api POST /v1/sessions -d '{"image": "busybox"}')"
	eventually not prints null state 'images[0].error'
	start_registry 5003
	eventually -t 60 prints true state 'images[0].ready'
	prints 1 release

	pin "5000/box@$(<"$TESTNET/digest2")" | applies
	eventually prints true state 'images[0].ready'
	prints 2 release

	# Nothing else displaces it, and the earlier pin's image is free to go.
	digest=$(sessionctl image inspect --json busybox | jq -r .digest)
	"$REPO/tests/lib/make-tar" 'file a text' >"$TESTNET/small.tar"
	umoci new --image "$TESTNET/oci:small"
	umoci raw add-layer --image "$TESTNET/oci:small" "$TESTNET/small.tar"
	skopeo --insecure-policy copy -q "oci:$TESTNET/oci:small" "oci-archive:$TESTNET/tagged.tar:busybox"
	for call in "rm $digest" 'rm busybox:latest' "import $TESTNET/tagged.tar"; do
		# shellcheck disable=SC2086 # it is several words
		run -1 sessionctl image $call
		assert_output --partial 'files declare'
	done
	assert_json "[.removed[].digest] | length == 1 and . != [\"$digest\"]" "$(api POST '/v1/images/prune?all=true')"
	prints 2 release
}
