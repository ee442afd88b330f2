# Fixtures, mocks, await and refusals, through sessionctl.

load ../lib/harness
load fixtures/common

setup_file() {
	isolate_fixtures
	start_manager
	import_images
}

new_owner() {
	sleep 1000 3>&- &
	owner=$!
}

@test "a killed owner takes its own sessions with it, and no others" {
	local first second first_owner ours theirs plain
	new_owner
	first=$(sessionctl fixture start "$owner") first_owner=$owner
	new_owner
	second=$(sessionctl fixture start "$owner")
	ours=$(SESSIONCTL_FIXTURE=$first sessionctl create --image busybox --label a=b)
	theirs=$(SESSIONCTL_FIXTURE=$second sessionctl create --image busybox)
	plain=$(sessionctl create --image busybox)
	assert_json '.labels.a == "b"' "$(sessionctl inspect --json "$ours")"

	kill -KILL "$first_owner"
	eventually has_ended "$ours"
	eventually test ! -e "$first"
	sessionctl exec "$theirs" true
	SESSIONCTL_FIXTURE=$first run -1 sessionctl create --image busybox
	assert_output --partial 'is not a running fixture'

	sessionctl fixture stop "$second"
	has_ended "$theirs"
	sessionctl fixture stop "$second"
	sessionctl exec "$plain" true
	kill "$owner"
	eventually no_fixture_is_left
}

@test "with no manager, each fixture has a private one, which a killed process group leaves nothing of" {
	local n folder pids=() groups=()
	for n in 1 2; do
		# shellcheck disable=SC2016 # the inner shell expands it
		env -u SESSIONCTL_ROOT setsid bash -ec 'export SESSIONCTL_FIXTURE=$(sessionctl fixture start $$)
			sessionctl create --image "$BUSYBOX_TAR" --name same
			echo "$SESSIONCTL_FIXTURE" >"$0"
			sleep 1000' "$BATS_TEST_TMPDIR/$n" 3>&- &
		groups+=("-$!")
	done
	for n in 1 2; do
		eventually test -s "$BATS_TEST_TMPDIR/$n"
		folder=$(<"$BATS_TEST_TMPDIR/$n")
		pids+=("$(<"$folder/root/sessiond.pid")")
		pids+=("$(SESSIONCTL_FIXTURE=$folder sessionctl inspect --json same | jq .pid)")
	done
	kill -KILL -- "${groups[@]}"
	eventually no_fixture_is_left
	for n in "${pids[@]}"; do
		eventually gone "$n"
	done
	prints '' ls -A /var/lib
}

@test "a fixture that cannot start says why, and stop removes nothing else" {
	run -1 sessionctl fixture start me
	assert_output --partial 'is not a process id'
	run -1 sessionctl fixture start 4194303
	assert_output --partial 'cannot watch process'
	SESSIONCTL_FIXTURE_PARENT=$TESTNET/nosuch run -1 sessionctl fixture start $$
	assert_output --partial 'cannot make a fixture in'
	run -1 sessionctl fixture start --root "$BUSYBOX_TAR" $$
	mkdir "$BATS_TEST_TMPDIR/sessiond-fixture.0"
	run -1 sessionctl fixture stop "$BATS_TEST_TMPDIR"
	run -1 sessionctl fixture stop "$BATS_TEST_TMPDIR/sessiond-fixture.0"
	test -d "$BATS_TEST_TMPDIR/sessiond-fixture.0"
	eventually no_fixture_is_left
}

@test "a mock replaces one name for one session, opens nothing else, and outlives the manager" {
	local id other server
	echo mocked >"$BATS_TEST_TMPDIR/index.html"
	busybox httpd -f -p 127.0.0.1:8123 -h "$BATS_TEST_TMPDIR" 3>&- &
	server=$!
	eventually curl -fs http://127.0.0.1:8123/
	id=$(sessionctl create --image busybox)
	other=$(sessionctl create --image busybox --allow api.example.com)

	sessionctl mock "$id" API.example.com:80 8123
	sessionctl allow "$id" example.org
	prints mocked sessionctl exec "$id" wget -qO- http://api.example.com/
	refute_hosts_saw
	refute_dns_saw api.example.com
	prints '' sessionctl refusals "$id"
	prints 'hello from api.example.com' sessionctl exec "$other" wget -qO- http://api.example.com/

	run -1 sessionctl exec "$id" wget -qO- http://api.example.com:8123/
	run -0 sessionctl refusals "$id"
	assert_output --partial 'refused api.example.com:8123: not on'

	kill_manager
	prints mocked sessionctl exec "$id" wget -qO- http://api.example.com/
	sessionctl revoke "$id" api.example.com:80
	run -1 sessionctl exec "$id" wget -qO- http://api.example.com/
	sessionctl allow "$id" api.example.com:80
	prints 'hello from api.example.com' sessionctl exec "$id" wget -qO- http://api.example.com/
	kill "$server"
}

@test "a mock is one name, and no document can bring one" {
	local id host
	id=$(sessionctl create --image busybox)
	for host in '*.example.com' 203.0.113.10 udp://a.example.com:53; do
		run -1 sessionctl mock "$id" "$host" 8123
		assert_output --partial 'one name over TCP'
	done
	run -2 sessionctl mock "$id" a.example.com 65536
	assert_json '.network.allow == []' "$(sessionctl inspect --json "$id")"

	local network='"network": {"mocks": {"a.example.com": 8123}}' request
	for request in "sessions {\"image\": \"busybox\", $network}" \
		"sessions {\"image\": \"busybox\", \"environment\": {$network}}" \
		"environments {\"name\": \"e\", $network}"; do
		run api POST "/v1/${request%% *}" -d "${request#* }"
		assert_output --partial 'only the manager sets this'
	done
}

@test "await returns for a daemon, quotes a server that fails, and gives up" {
	local id
	id=$(sessionctl create --image busybox)
	sessionctl await "$id" 80 "$(sessionctl exec -d "$id" httpd -p 80)"
	run -1 sessionctl await "$id" 81 "$(sessionctl exec -d "$id" sh -c 'echo bad config >&2; exit 3')"
	assert_output --partial 'exited with 3 before port 81 was open: bad config'
	run -1 sessionctl await --timeout 50ms "$id" 81
	assert_output --partial 'port 81 is not open after 50ms'
}

@test "an ordinary user's private manager goes too, with images of subordinate ids" {
	local user folder
	needs_root "it becomes other users"
	chmod 1777 "$SESSIONCTL_FIXTURE_PARENT"
	new_owner
	for user in alice bob; do
		use_user "$user"
		folder=$(as_user sessionctl fixture start --private "$owner")
		SESSIONCTL_FIXTURE=$folder as_user sessionctl create --image "$BUSYBOX_TAR"
		as_user sessionctl fixture stop "$folder"
		eventually no_fixture_is_left
	done
	kill "$owner"
}
