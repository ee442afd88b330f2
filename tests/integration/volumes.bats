#!/usr/bin/env bats
# Named volumes.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness
load files
load tenants

setup_file() {
	start_manager --listen "$API_ADDRESS"
	import_images
}

setup() {
	needs_root "volumes need a loop device"
	reset_hosts
}

teardown() {
	local name
	sessionctl destroy --all --all-tenants >/dev/null
	for name in $(api GET /v1/volumes | jq -r '.data[].name'); do
		api DELETE "/v1/volumes/$name" -f >/dev/null
	done
}

# with_volume NAME [JSON MEMBERS]: prints the id of a session that has it at /w.
with_volume() {
	new_session "\"volumes\": [{\"name\": \"$1\", \"target\": \"/w\", \"size\": \"16M\"${2:+, $2}}]"
}

end() {
	api DELETE "/v1/sessions/$1" -f >/dev/null
}

stored() {
	find "$SESSIONCTL_ROOT/volumes/v1" -mindepth 1
}

loop_devices() {
	cat /sys/block/loop*/loop/backing_file 2>/dev/null | grep -c "${SESSIONCTL_ROOT##*/}/volumes" || true
}

@test "create, list, show and remove" {
	answers 201 POST /v1/volumes -d '{"name": "b", "size": "32M"}'
	assert_json 'del(.created_at) == {name: "b", tenant: "operator", size: 33554432, sessions: []}'
	assert [ "$(du -k "$SESSIONCTL_ROOT"/volumes/v1/*/image | cut -f1)" -ge 32768 ]
	answers 409 POST /v1/volumes -d '{"name": "b"}'
	answers 201 POST /v1/volumes -d '{"name": "a"}'
	assert_json '.size == 1073741824'
	answers 200 GET '/v1/volumes?limit=1'
	assert_json '.data[0].name == "a" and .next_page == "a"'
	answers 200 GET '/v1/volumes?page=a'
	assert_json '(.data | map(.name)) == ["b"] and .next_page == null'

	S=$(with_volume b)
	answers 200 GET /v1/volumes/b
	assert_json ".size == 33554432 and .sessions == [\"$S\"]"
	answers 409 DELETE /v1/volumes/b
	says "$S"
	end "$S"
	answers 200 DELETE /v1/volumes/a
	answers 200 DELETE /v1/volumes/b
	answers 404 DELETE /v1/volumes/b
	prints '' stored
	eventually prints 0 loop_devices
	answers 200 GET /v1/tenants/operator/events
	assert_json '[.data[] | select(.name == "b") | .type] == ["volume.created", "volume.removed"]'
}

@test "a bad request says why, and leaves nothing" {
	local code body cause
	while IFS='|' read -r code body cause; do
		answers "$code" POST /v1/volumes -d "$body"
		says "$cause"
	done <<-'END'
		400|{}|name
		400|{"name": "../x"}|name
		400|{"name": "x", "size": 0}|size
		400|{"name": "x", "size": "1M"}|16M
		400|{"name": "x", "size": "2T"}|1T
		400|{"name": "x", "sise": "1G"}|size
	END
	answers 400 POST /v1/sessions -d '{"image": "busybox", "volumes": [{"name": "x", "target": "/bin/busybox", "size": "16M"}]}'
	says 'volume x'
	prints '[]' jq -c .data < <(api GET /v1/volumes)
	eventually prints '' stored
}

@test "a volume that the disk cannot hold is 507, and leaves nothing" {
	(($(df --output=avail -BG "$SESSIONCTL_ROOT" | tr -dc 0-9) < 1000)) || skip "1T would fit on this disk"
	answers 507 POST /v1/volumes -d '{"name": "x", "size": "1T"}'
	answers 507 POST /v1/sessions -d '{"image": "busybox", "volumes": [{"name": "x", "target": "/w", "size": "1T"}]}'
	answers 404 GET /v1/volumes/x
	eventually prints '' stored
}

@test "files and owners last from one session to the next, and no mount shows on the host" {
	local first_uid mounts
	mounts=$(<"/proc/$(manager_pid)/mountinfo")
	S=$(with_volume work)
	first_uid=$(api GET "/v1/sessions/$S" | jq .first_uid)
	prints 1777 inside 'ls -A /w; stat -c %a /w'
	inside 'echo kept >/w/mine' -u 1000:2000
	files 200 PUT '?path=/w/roots' -d x
	prints 1 loop_devices
	prints "$mounts" cat "/proc/$(manager_pid)/mountinfo"
	end "$S"
	eventually prints 0 loop_devices

	S=$(with_volume work)
	assert_not_equal "$(api GET "/v1/sessions/$S" | jq .first_uid)" "$first_uid"
	prints $'kept\n1000:2000\n0:0' inside 'cd /w; cat mine; stat -c %u:%g mine roots'
}

@test "the size is enforced, for bytes and for inodes" {
	S=$(with_volume small)
	run -1 inside 'dd if=/dev/zero of=/w/fill bs=1M count=20'
	assert_output --partial 'No space left'
	assert [ "$(inside 'stat -c %s /w/fill')" -gt 10000000 ]
	head -c 1M /dev/zero >"$BATS_TEST_TMPDIR/more"
	files 507 PUT '?path=/w/more' -T "$BATS_TEST_TMPDIR/more"
	inside 'echo x >/scratch/has-room; rm /w/fill'
	run -1 inside 'cd /w; touch $(seq 2100)'
	assert_output --partial 'No space left'
	inside 'rm /w/*; echo x >/w/again'
}

@test "a small session can make a volume, and fill it past its own memory limit" {
	S=$(new_session '"limits": {"memory": "16M", "pids": 8},
		"volumes": [{"name": "roomy", "target": "/w", "size": "128M"}]')
	inside 'dd if=/dev/zero of=/w/fill bs=64k count=1600 && sync'
	assert [ "$(du -k "$SESSIONCTL_ROOT"/volumes/v1/*/image | cut -f1)" -ge 131072 ]
}

@test "sessions that start together share one volume live, and one may be read-only" {
	local i id ids=$BATS_TEST_TMPDIR/ids starts=()
	for i in 1 2 3 4; do
		with_volume shared >>"$ids" 3>&- &
		starts+=($!)
	done
	for i in "${starts[@]}"; do wait "$i"; done
	prints 1 loop_devices
	while read -r id; do S=$id inside 'echo x >>/w/tally'; done <"$ids"
	S=$(with_volume shared '"mode": "ro"')
	prints 4 inside 'wc -l </w/tally'
	files 403 PUT '?path=/w/tally' -d y
}

@test "a session can start as the volume's last user ends" {
	local round previous
	S=$(with_volume busy)
	for round in 1 2 3 4 5 6 7 8; do
		inside "echo $round >>/w/rounds"
		end "$S" 3>&- &
		previous=$!
		S=$(with_volume busy)
		wait "$previous"
	done
	prints '1 2 3 4 5 6 7 8' inside 'xargs </w/rounds'
}

@test "after a crash a volume is still shared and in use, and a half-done removal ends" {
	local first
	first=$(with_volume work)
	S=$first inside 'echo before >/w/f'
	kill_manager
	mkdir "$SESSIONCTL_ROOT/volumes/v1/removed-0123456789abcdef"
	touch "$SESSIONCTL_ROOT/volumes/v1/removed-0123456789abcdef/image"
	start_manager --listen "$API_ADDRESS"
	answers 409 DELETE /v1/volumes/work
	S=$(with_volume work)
	prints before inside 'cat /w/f'
	prints 1 loop_devices
	eventually not test -e "$SESSIONCTL_ROOT/volumes/v1/removed-0123456789abcdef"
}

@test "a volume that could not be released at first is released later" {
	local id
	id=$(with_volume stuck)
	refuse_sql DELETE ON volume_users
	run end "$id"
	permit_sql DELETE
	assert_success
	eventually api DELETE /v1/volumes/stuck -f
}

@test "a crash between a volume's folder and its record loses no file, and leaves no folder" {
	local store=$SESSIONCTL_ROOT/volumes/v1 folder
	eventually not compgen -G "$store/*"
	S=$(with_volume work)
	inside 'echo before >/w/f'
	end "$S"
	folder=$(ls "$store")
	kill_manager
	mv "$store/$folder" "$store/removed-$folder"
	mkdir "$store"/{empty,stranger}
	touch "$store/stranger/image"
	start_manager --listen "$API_ADDRESS"
	S=$(with_volume work)
	prints before inside 'cat /w/f'
	prints "$folder"$'\nstranger' ls "$store"
	rm -r "$store/stranger"
}

@test "after a reboot a volume is free, and holds its files" {
	local pid
	S=$(with_volume work)
	inside 'echo before >/w/f'
	pid=$(api GET "/v1/sessions/$S" | jq .pid)
	kill_manager
	kill -KILL "$pid"
	cat /proc/sys/kernel/random/uuid >"$BATS_TEST_TMPDIR/boot_id"
	unshare --mount sh -c 'mount --bind "$1" /proc/sys/kernel/random/boot_id &&
		sessiond --root "$SESSIONCTL_ROOT" --daemon --listen "$API_ADDRESS"' sh \
		"$BATS_TEST_TMPDIR/boot_id" 3>&- 4>&-
	eventually eval 'api GET /v1/volumes/work | jq -e ".sessions == []"'
	S=$(with_volume work)
	prints before inside 'cat /w/f'
}

@test "each tenant has its own volumes, within its quota" {
	local token id
	token=$(add_tenant acme '{"quotas": {"volume_bytes": "40M"}}')
	S=$(with_volume work)
	inside 'touch /w/operators'
	gets 404 "$token" GET /v1/volumes/work
	gets 404 "$token" DELETE /v1/volumes/work
	gets 201 "$token" POST /v1/sessions -d '{"image": "busybox", "volumes": [{"name": "work", "target": "/w", "size": "32M"}]}'
	id=$(jq -r .id <<<"$output")
	gets 200 "$token" GET "/v1/sessions/$id/files/list?path=/w"
	assert_json '.data == []'
	gets 429 "$token" POST /v1/volumes -d '{"name": "more", "size": "16M"}'
	gets 429 "$token" POST /v1/sessions -d '{"image": "busybox", "volumes": [{"name": "more", "target": "/w"}]}'
	end "$id"
	gets 200 "$token" DELETE /v1/volumes/work
	prints operators inside 'ls /w'
}

@test "a host with no mke2fs says what to install" {
	local SESSIONCTL_ROOT
	new_root
	unshare --mount sh -c 'mount --bind /dev/null /usr/sbin/mke2fs &&
		{ [ -L /sbin ] || mount --bind /dev/null /sbin/mke2fs; } &&
		sessiond --root "$SESSIONCTL_ROOT" --daemon' 3>&- 4>&-
	answers 422 POST /v1/volumes -d '{"name": "x"}'
	says 'install e2fsprogs'
	answers 200 GET /v1/doctor
	assert_json '.checks[] | select(.name == "volumes") | .status == "warning"'
}
