# The host's own limits on how many sessions there can be.

load ../lib/harness

setup_file() {
	:
}

teardown() {
	sessionctl shutdown >/dev/null
}

# fill_up COUNT LIMIT: that many fit, doctor and the next create name LIMIT, and all still works.
fill_up() {
	local n
	run sessionctl doctor
	assert_line --regexp "room: .*$2.* room for $1 sessions"
	for ((n = 0; n < $1; n++)); do
		sessionctl create --image busybox --name "s$n"
	done
	run -1 sessionctl create --image busybox
	assert_output --regexp "this node is full: .*$2"
	run -0 api POST /v1/sessions -d '{"image": "busybox"}' -o /dev/null -w '%{http_code}'
	assert_output 503
	run -0 api GET /metrics
	assert_line "sessiond_capacity_sessions $1"
	prints alive sessionctl exec s0 -- echo alive
	sessionctl destroy s0
	sessionctl create --image busybox
}

@test "few descriptors" {
	new_root
	ulimit -n 112
	sessionctl image import "$BUSYBOX_TAR" --name busybox
	fill_up 4 'open files'
}

@test "few processes, until the limit is raised" {
	local cgroup
	start_manager_with_pids 41
	fill_up 3 pids.max
	assert_json '.free_percent == 0' "$(api GET /v1/node)"
	echo max >"$cgroup/pids.max"
	assert_json '.free_percent > 0' "$(api GET /v1/node)"
	sessionctl create --image busybox
}
