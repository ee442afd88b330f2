#!/usr/bin/env bats
# What a session can learn of another, or do to it. containment_network.bats has the network.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness
load containment
load tenants

setup_file() {
	start_manager --listen "$API_ADDRESS"
	import_images
}

@test "sessions share no process, terminal, lock, shared memory or queue" {
	local victim other look='import ctypes, fcntl, glob, os
libc = ctypes.CDLL(None)
def locked(path):
    try:
        fcntl.flock(open(path), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False
print(sum([libc.shmget(7, 0, 0) >= 0, libc.semget(7, 0, 0) >= 0, libc.msgget(7, 0) >= 0,
           libc.mq_open(b"/queue", os.O_RDONLY) >= 0, os.path.exists("/dev/shm/ready"),
           os.path.exists("/dev/pts/0"), locked("/etc/passwd"),
           any(open(name).read() == "sleep\n" for name in glob.glob("/proc/[0-9]*/comm"))]))'
	victim=$(sessionctl create "${TOOLS[@]}")
	other=$(sessionctl create "${TOOLS[@]}")
	sessionctl exec -d "$victim" python3 -c 'import ctypes, fcntl, os
libc = ctypes.CDLL(None)
libc.shmget(7, 4096, 0o1666), libc.semget(7, 1, 0o1666), libc.msgget(7, 0o1666)
libc.mq_open(b"/queue", os.O_CREAT, 0o666, None)
held = os.openpty(), open("/etc/passwd"), open("/dev/shm/ready", "w")
fcntl.flock(held[1], fcntl.LOCK_EX)
os.system("sleep 3001")'
	eventually prints 1 running 'sleep 3001'
	prints 0 sessionctl exec "$other" python3 -c "$look"
	run sessionctl exec "$other" sh -c 'kill -KILL -1'
	prints 8 sessionctl exec "$victim" python3 -c "$look"
	sessionctl destroy "$victim" "$other"
}

@test "a lock reaches the host and other sessions through a ro mount, but not through a cow one" {
	local holder mounts=(--mount "$BATS_TEST_TMPDIR:/ro:ro" --mount "$BATS_TEST_TMPDIR:/cow:cow")
	touch "$BATS_TEST_TMPDIR"/{shared,apart}
	holder=$(sessionctl create "${TOOLS[@]}" "${mounts[@]}")
	sessionctl exec -d "$holder" sh -c 'exec 5</ro/shared 6</cow/apart; flock 5; flock 6; sleep 3003'
	eventually prints 1 running 'sleep 3003'
	run -1 flock -n "$BATS_TEST_TMPDIR/shared" true
	run -1 sessionctl run "${TOOLS[@]}" "${mounts[@]}" flock -n /ro/shared true
	flock -n "$BATS_TEST_TMPDIR/apart" true
	sessionctl run "${TOOLS[@]}" "${mounts[@]}" flock -n /cow/apart true
	sessionctl destroy "$holder"
}

@test "no file that a tenant's session can read tells of another tenant's" {
	local victim id volumes='' search
	((EUID != 0)) || volumes='{"name": "s3cret", "target": "/v", "size": "16M"}'
	victim=$(add_tenant s3cret)
	id=$(as "$victim" POST /v1/sessions -f -d "{\"image\": \"busybox\", \"name\": \"s3cret\",
		\"rootfs\": \"ephemeral\", \"volumes\": [$volumes]}" | jq -er .id)
	sessionctl exec "$id" sh -c 'for d in /etc /tmp /run /dev/shm; do echo s3cret >$d/f; done'
	sessionctl exec -d -e KEY=s3cret "$id" sh -c 'sleep 3002; echo s3cret'

	# A volume would show as a loop device, and a session's ids as a lock. The brackets keep the
	# search from finding itself.
	search=$(jq -n --arg pattern "s3cre[t]|[${id::1}]${id:1}|loo[p][0-9]|OFDLC[K]" '{argv: ["sh", "-c",
		"find / -type f ! -name pagemap ! -name busybox -size -100 | xargs grep -lsE \"$0\"", $pattern]}')
	gets 200 "$victim" POST "/v1/sessions/$id/exec" -d "$search"
	assert_json '.stdout | contains("/etc/f") and contains("/environ") and contains("/cmdline")'
	gets 200 "$(add_tenant stranger)" POST /v1/run -d "{\"session\": {\"image\": \"busybox\"}, \"exec\": $search}"
	assert_json '.stdout == ""'
}

@test "a tenant cannot use a planted link by asking for less than the operator offers" {
	local dir=$BATS_TEST_TMPDIR token request
	mkdir -p "$dir"/{project/data,secret}
	echo hidden >"$dir/secret/file"
	api PUT /v1/environments/shared -f -d "{\"image\": \"busybox\", \"mounts\": [
		{\"source\": \"$dir/project\", \"target\": \"/w\", \"mode\": \"rw\"},
		{\"source\": \"$dir/project/data\", \"target\": \"/in\"}]}"
	token=$(add_tenant planter)
	request="{\"session\": {\"environment\": \"shared\", \"mounts\": [{\"source\": \"$dir/project\",
		\"target\": \"/w\", \"mode\": \"ro\"}]}, \"exec\": {\"argv\": [\"cat\", \"/in/file\"]}}"
	gets 200 "$token" POST /v1/run -d "$request"
	gets 200 "$token" POST /v1/run -d '{"session": {"environment": "shared"},
		"exec": {"argv": ["sh", "-c", "mv /w/data /w/aside && ln -s ../secret /w/data"]}}'
	gets 403 "$token" POST /v1/run -d "$request"
	assert_output --partial 'which a session could have made'
}

@test "another user of the host reaches neither the manager nor a session" {
	needs_root "it changes between users"
	local root=$SESSIONCTL_ROOT init
	init=$(init_of "$(sessionctl create --image busybox)")
	ls "/proc/$init/root/scratch"
	use_user alice
	as_user test -d "$root"
	not as_user curl -sS --unix-socket "$root/sessiond.sock" http://localhost/healthz
	not as_user ls "/proc/$init/root/scratch"
	not as_user kill -0 "$init"
	run as_user find "$root" -type f -readable ! -name '*.pid' ! -name '*.lock'
	refute_line --regexp '^/'
}
