# What a recording of a state directory holds, and how it is made. recording.bash has its form.
# Later recordings may hold more than earlier ones, but what is made here is never renamed.
# shellcheck disable=SC2016 # sessions expand their variables

load "$REPO/tests/lib/archives"
load "$REPO/tests/state/recording"

SECRET_VALUE=value-of-the-recorded-secret
DECLARED_TOKEN=sdt_$(printf '%064d' 1)
RECIPE='{"image": "base", "setup": ["echo $RANDOM$RANDOM >/data/built"], "env": {"KIND": "second"}}'

declared_image_is_ready() {
	api GET /v1/node | jq -e '.declared.images[0].ready'
}

# Lays out an image on a test host as a registry would, and prints its reference.
publish_image() {
	local digest blob folder=$TESTNET/www/v2/pulled
	make_tar 'file data/pulled from-a-registry' >pulled.tar
	make_image pulled base.tar pulled.tar >/dev/null
	digest=$(jq -r '.manifests[0].digest' pulled/index.json)
	mkdir -p "$folder"/{blobs,manifests}
	for blob in pulled/blobs/sha256/*; do
		cp "$blob" "$folder/blobs/sha256:${blob##*/}"
	done
	cp "$folder/blobs/$digest" "$folder/manifests/"
	echo "mirror.example.com/pulled@$digest"
}

declare_state() {
	cat >"$SESSIONCTL_ROOT/declared.yaml" <<-END
		tenants: [{name: declared, quotas: {sessions: 3}}]
		tokens:
		  - tenant: declared
		    name: backend
		    sha256: "$(printf %s "$DECLARED_TOKEN" | sha256sum | cut -c -64)"
		images: [{name: pulled, reference: "$(publish_image)"}]
		environments: [{name: declared, image: pulled}]
		secrets: [{tenant: declared, name: DECLARED, hosts: [api.example.com], value: declared}]
	END
}

make_base_archive() {
	make_tar 'dir bin' 'symlink bin/sh busybox' 'dir data' 'file data/gone soon' \
		'file data/owned mine uid=1000 gid=1001 mode=4750 mtime=1000000000 user.note=kept' \
		'hardlink data/again data/owned' 'symlink data/link owned' 'fifo data/fifo' >base.tar
	tar -rf base.tar --owner 0 --group 0 -C "$(dirname "$(command -v busybox)")" \
		--transform 's|^|bin/|' busybox
}

store_images() {
	sessionctl image import base.tar --name base
	make_tar 'file data/.wh.gone' 'file data/upper added' >upper.tar
	make_image --config '{"Env": ["FROM=image"], "WorkingDir": "/data", "Cmd": ["sh", "-c", "echo $FROM $PWD"]}' \
		layered base.tar upper.tar
	sessionctl image import layered --name team/layered:1
}

store_tenants() {
	sessionctl tenant add acme --quota sessions=9 --allow '*.example.com' --deny no.example.com
	sessionctl tenant add removed
	sessionctl token create removed >token.removed
	sessionctl tenant rm removed
	sessionctl token create acme --name backend >token.tenant
	sessionctl token create operator --ttl "$CENTURY" >token.operator
	sessionctl token create acme --ttl 1ms >token.expired
	sessionctl token create acme --json >revoked.json
	jq -r .token revoked.json >token.revoked
	sessionctl token revoke "$(jq -r .id revoked.json)"
	echo "$DECLARED_TOKEN" >token.declared
}

# A session that builds its image, fills a volume, leaves a snapshot and ends.
store_ended_session() {
	local token exec
	token=$(<token.tenant)
	as "$token" environment apply - --name agent <<<'{"image": "base"}'
	as "$token" environment apply - --name agent <<<"$RECIPE"
	as "$token" volume create work --size 16M
	as "$token" create --name ended --environment agent --rootfs ephemeral --volume work:/work \
		--label kept=yes --idempotency-key first
	as "$token" exec ended -- sh -ec 'cp /data/built /work/; rm /data/gone; echo noted >/scratch/note
		echo owned >/work/file; chown 1000:1001 /work/file; chmod 640 /work/file'
	exec=$(as "$token" exec -d ended -- sh -c 'exit 3')
	run -3 as "$token" wait ended "$exec"
	as "$token" snapshot ended snapshot
	as "$token" destroy ended
}

egress_is_stored() {
	not prints session_egress grep -x session_egress < <(fixture empty "$SESSIONCTL_ROOT/sessiond.db")
}

# A session that the manager never sees the end of.
store_running_session() {
	local token
	token=$(<token.tenant)
	echo "$SECRET_VALUE" | sessionctl secret set KEY --host api.example.com
	echo "$SECRET_VALUE" | as "$token" secret set KEY --host shared.example.com
	as "$token" create --name running --image snapshot --volume work:/work:ro --secret KEY \
		--allow api.example.com,shared.example.com --deny no.example.com --memory 64M \
		--budget calls=50 --budget egress=1M --budget cost=5 --ttl 1h
	as "$token" token create --session running --use-only >token.session
	as "$token" charge running 1.5
	as "$token" exec running -- sh -c 'wget -qO- api.example.com; ! wget -qO- collect.example.net'
	as "$token" exec -d running -- sh -c 'sleep 1000'
	eventually egress_is_stored
}

stop_manager() {
	local pid
	pid=$(manager_pid)
	kill "$pid"
	eventually gone "$pid"
}

# record_state FOLDER: the working directory is scratch.
record_state() {
	local recorded_at
	new_root
	make_base_archive
	declare_state
	configure
	start_manager --listen 127.0.0.1:0
	eventually declared_image_is_ready
	store_images
	store_tenants
	store_ended_session
	store_running_session
	stop_manager
	pack "$1"
	sessionctl destroy --all
	sessionctl shutdown

	recorded_at=$(date +%s.%N)
	unpack "$1"
	eventually has_no_sessions
	replies "$1" 'operator '{tenant,token,image,environment,secret}' ls' 'operator ls --all' \
		'operator tenant events acme' 'operator environment show declared' 'declared secret ls' \
		'tenant '{image,environment,secret,volume}' ls' 'tenant environment show agent' \
		'tenant '{events,execs}' '{ended,running} |
		jq "{recorded_at: $recorded_at, replies: .}" >"$1/replies.json"
	sessionctl shutdown
}
