#!/usr/bin/env bats
# An ordinary user's manager: alice has no subordinate ids, and bob has.
# Sanitized by --asan

load ../lib/harness
load ../lib/archives

setup_file() {
	make_tools_image
}

ctl() {
	as_user sessionctl "$@"
}

# begin_as NAME: sessionctl starts that user's manager by itself.
begin_as() {
	use_user "$1"
	cd "$USER_HOME" || return
	ctl image import "$BUSYBOX_TAR" --name busybox >/dev/null
}

status_of() {
	awk -v key="$2:" '$1 == key { print $2 }' "/proc/$1/status"
}

main_job() {
	begin_as "$1"
	ctl image import "$TOOLS_TAR" --name tools >/dev/null
	as_user mkdir work
	prints "$TEST_UID" status_of "$(manager_pid)" Uid

	ctl create -q "${TOOLS[@]}" --name job --allow api.example.com --mount "$PWD/work:/work:rw"
	run -35 ctl exec job -- curl -sS https://collect.example.net/
	refute_hosts_saw
	ctl exec job -- curl -sS -o /work/page https://api.example.com/
	assert_hosts_saw '^tls 203.0.113.10:443 api.example.com$'
	prints 'hello from api.example.com' cat work/page
	prints "$TEST_UID" stat -c %u work/page
	run -1 ctl exec job -- chmod u+s /work/page
	run -1 ctl exec job -- touch /usr/x /etc/x
	prints '' ctl exec job -- sh -c 'head -c 8 /dev/urandom >/dev/null'

	# The session and its files outlive the manager, and the next one gives it a network again.
	ctl exec job -- sh -c 'echo kept >/scratch/note'
	kill_manager
	reset_hosts
	prints kept ctl exec job -- cat /scratch/note
	prints 'hello from api.example.com' ctl exec job -- curl -sS https://api.example.com/
	run -35 ctl exec job -- curl -sS https://collect.example.net/
	refute_hosts_saw '203.0.113.11'

	ctl snapshot job saved >/dev/null
	prints kept ctl run -q --image saved --mount /usr:/usr -- cat /scratch/note
}

@test "the main job, without subordinate ids" {
	main_job alice
}

@test "the main job, with subordinate ids" {
	main_job bob
}
