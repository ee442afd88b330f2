# Snapshots: what a fork starts with, what it does not, and whose the image is.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions
# shellcheck disable=SC2030,SC2031 # each test sets its own $id

load ../lib/harness
load ../lib/archives
load tenants

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	start_manager --listen "$API_ADDRESS"
	import_images
	make_tar 'file data/kept 1' 'file data/edited 2' 'file data/gone 3' 'file data/owned 4' \
		'file data/moved/deep/file 5' 'file data/emptied/old 6' 'file data/to-file/x 7' \
		'file data/to-folder 8' 'file data/twin 9' 'hardlink data/other-twin data/twin' \
		'file home/ann/old 10' 'file root/old 11' >data.tar
	"$REPO/tests/lib/make-image" --config '{"Env": ["FROM=image"], "WorkingDir": "/made/for/it"}' \
		image "$BUSYBOX_TAR" data.tar
	tar -c -C image . | sessionctl image import - --name base
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	sessionctl destroy --all --all-tenants >/dev/null
}

# session [OPTION...]: sets $id.
session() {
	id=$(sessionctl create --image base "$@")
}

inside() {
	sessionctl exec "$id" -- sh -ec "$1"
}

# snapshot [NAME]: prints the reply.
snapshot() {
	api POST "/v1/sessions/$id/snapshot" --fail-with-body -d "{\"name\": \"${1:-fork}\"}"
}

# in_fork SCRIPT [OPTION...]
in_fork() {
	sessionctl run --image fork "${@:2}" -- sh -ec "$1"
}

# listing FOLDER...: a script that prints all that a fork must keep.
listing() {
	echo "cd /; find $* | sort | while IFS= read -r f; do
		stat -c '%N %F %a %u:%g %Y' \"\$f\"; [ ! -f \"\$f\" ] || md5sum \"\$f\"; done"
}

# forks_alike FOLDER...
forks_alike() {
	local expected
	expected=$(inside "$(listing "$@")")
	snapshot
	run -0 in_fork "$(listing "$@")"
	assert_output "$expected"
}

# Leaves its files in bundle/rootfs.
unpack_fork() {
	sessionctl image export fork -o fork.tar
	skopeo copy -q --insecure-policy oci-archive:fork.tar oci:copy:fork
	umoci unpack --image copy:fork bundle
}

# refused STATUS TEXT: nothing is stored, and the session runs on.
refused() {
	local before
	before=$(api GET /v1/images)
	run -0 api POST "/v1/sessions/$id/snapshot" -d '{}' -w ' %{http_code}'
	assert_output --regexp "$2.* $1\$"
	prints "$before" api GET /v1/images
	inside true
}

reader_pid() {
	pgrep -P "$(manager_pid)" -x session-snapsho
}

# From here on an import waits while the file "stall" exists. The mount is this file's alone.
make_imports_stall() {
	cp "$BUILD/session-unpack" .
	cat >wrapper <<-EOF
		#!/bin/sh
		while [ -e "$PWD/stall" ]; do sleep 0.1; done
		exec "$PWD/session-unpack" "\$@"
	EOF
	chmod +x wrapper
	mount --bind wrapper "$BUILD/session-unpack"
}

# Sets $client and $reader. The session has more than the pipes hold.
stalled_snapshot() {
	touch stall
	curl -sS --unix-socket "$SESSIONCTL_ROOT/sessiond.sock" -d '{"name": "stalled"}' -o reply.json \
		"http://localhost/v1/sessions/$id/snapshot" 3>&- &
	client=$!
	eventually reader_pid
	reader=$(reader_pid)
}

@test "a fork has an ephemeral root's edits, deletions, renames, links and owners" {
	session --rootfs ephemeral
	inside 'cd /data; echo more >>edited; rm gone; chown 1000:2000 owned; chmod 4751 owned
		mv moved renamed; rm -r emptied; mkdir emptied; echo new >emptied/new
		rm -r to-file; echo file >to-file; rm to-folder; mkdir to-folder; echo a >to-folder/a
		echo linked >first; ln first /usr-second; ln -s ../nowhere soft; chown -h 7:8 soft; mkfifo pipe
		rm twin; mkdir -m 0 shut; echo x >shut/x; chown -R 65535:65535 shut
		touch -d "2001-02-03 04:05:06" edited; printf odd >"$(printf "caf\351 \033 x")"'
	forks_alike data usr-second bin home root
	prints '2 1' in_fork 'echo $(stat -c %h /data/first) $(stat -c %i /data/first /usr-second | uniq | wc -l)'
	prints 3 sessionctl run --image base -- cat /data/gone
}

@test "a fork has a read-only root's home, and all of the scratch" {
	session
	inside 'rm /home/ann/old; echo 1 >/home/ann/new; echo 2 >>/root/old; echo 3 >/run/new
		for d in /scratch /tmp /var/tmp /dev/shm; do
			mkdir -p $d/a/b; echo $d >$d/a/b/f; ln $d/a/b/f $d/hard; ln -s /etc $d/soft
			mkfifo $d/pipe; chown -R 5:6 $d/a; chmod 2750 $d/a; touch -d 2002-03-04 $d/a $d/hard
		done; chmod 755 /scratch'
	forks_alike home root run/new scratch tmp var/tmp dev/shm
	prints 2 in_fork 'stat -c %h /tmp/hard'
	prints tmpfs in_fork 'rm -r /scratch/a; chown 0 /tmp/hard; echo x >>/tmp/hard; stat -f -c %T /scratch'
	prints /scratch in_fork 'cat /scratch/a/b/f'
}

@test "a fork has the image's settings and none of the session's, and the two then part" {
	session -e OWN=1 --name origin
	inside 'echo before >/scratch/f; sleep 600 >/dev/null 2>&1 &'
	run -0 snapshot
	assert_json '.names == ["fork"] and (.layers | length) == 3'
	assert_json "map(select(.type == \"session.snapshot\")) | length == 1 and .[0].name == \"fork\"
		and .[0].frozen and .[0].digest == $(jq .digest <<<"$output")" \
		"$(sessionctl events --json "$id" | jq -s .)"
	inside 'echo after >/scratch/f'
	prints 'before image unset 0' in_fork 'echo $(cat /scratch/f) $FROM ${OWN-unset} $(ps | grep -c "sleep 6[0]0")'
}

@test "an image's missing WorkingDir is made, in a read-only root too" {
	prints /made/for/it sessionctl run --image base -- pwd
}

@test "a file with holes keeps a long name" {
	local files='/root/$(printf %0120d 1) /scratch/$(printf %0120d 2)'
	session
	inside "for f in $files; do echo x | dd of=\$f bs=1M seek=1 2>/dev/null; done"
	snapshot
	prints '1048578 1048578' in_fork "echo \$(stat -c %s $files)"
}

@test "holes and user attributes are kept" {
	id=$(sessionctl create "${TOOLS[@]}")
	inside 'for f in /root/f /scratch/f; do
		truncate -s 3G $f; echo x | dd of=$f bs=1M seek=1024 conv=notrunc status=none; truncate -s 1M $f.void
	done'
	local script='import os; print(*(os.getxattr(f, "user.a") for f in ("/root/f", "/scratch/f")))'
	local has_attributes=true
	inside "python3 -c '${script/getxattr(f, \"user.a\")/setxattr(f, \"user.a\", b\"1\")}'" ||
		has_attributes=false # a tmpfs has them since Linux 6.6
	snapshot
	prints '3221225472 x 1048576 3221225472 x 1048576' in_fork 'echo $(for f in /root/f /scratch/f; do
		stat -c %s $f; dd if=$f bs=1 skip=1G count=1 status=none; echo; stat -c %s $f.void; done)' \
		--mount /usr:/usr --scratch 8M
	if $has_attributes; then
		prints "b'1' b'1'" in_fork "python3 -c '$script'" --mount /usr:/usr
	fi
}

@test "mounts, volumes, sockets and the runtime's files are left out, and links are not followed" {
	needs_root "volumes need a loop device"
	mkdir host
	echo host-only >host/file
	sessionctl volume create kept --size 16M
	sessionctl secret set TOKEN --host api.example.com <<<value-of-the-secret
	id=$(sessionctl create "${TOOLS[@]}" --rootfs ephemeral --mount "$PWD/host:/scratch/in" \
		--mount "$PWD/host:/tmp:cow" --mount "$PWD/host/file:/root/file" --volume kept:/home \
		--secret TOKEN --allow api.example.com)
	inside "echo host-only | tee /home/file >/tmp/new; ln -s $PWD/host /scratch/out; ln -s in/file /scratch/near
		python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind(\"/scratch/socket\")'
		test -s /run/sessiond/authority.pem"
	prints 2 inside 'grep -c BEGIN /etc/ssl/certs/ca-certificates.crt'
	snapshot
	unpack_fork
	not grep -r -e host-only -e "$id" bundle/rootfs
	cmp "$TESTNET/ca.pem" bundle/rootfs/etc/ssl/certs/ca-certificates.crt
	not test -e bundle/rootfs/run/sessiond
	prints $'near\nout' ls bundle/rootfs/scratch
	prints '' ls bundle/rootfs/usr
}

@test "sessionctl snapshot prints the image, and names what is wrong" {
	session --name job
	inside 'echo 1 >/scratch/f'
	run -0 --separate-stderr sessionctl snapshot job fork
	prints 1 sessionctl run --image "$output" -- cat /scratch/f
	prints 1 in_fork 'cat /scratch/f'
	run ! sessionctl snapshot absent fork
	assert_output --partial absent
}

@test "a fork's own mounts are not written to" {
	mkdir host
	session
	inside 'mkdir /scratch/in; echo 1 | tee /scratch/in/f /scratch/beside /tmp/f'
	snapshot
	prints 1 in_fork 'cat /scratch/beside; ls /scratch/in; ls /tmp' \
		--mount "$PWD/host:/scratch/in:rw" --mount "$PWD/host:/tmp:rw"
	prints '' ls host
}

@test "a snapshot of a snapshot has both, and outlives the first" {
	session --rootfs ephemeral
	inside 'echo 1 | tee /data/a /data/b /scratch/a /scratch/b /tmp/a; rm /data/gone'
	snapshot first
	id=$(sessionctl create --image first --rootfs ephemeral)
	inside 'rm /data/a /scratch/a /tmp/a; echo 2 | tee /data/gone /scratch/c'
	forks_alike data scratch
	sessionctl destroy "$id"
	sessionctl image rm first
	prints '1 2 b c' in_fork 'echo $(cat /data/b /data/gone; ls /scratch; ls /tmp)'
}

@test "skopeo and umoci read an exported snapshot, with its deletions and its scratch" {
	session --rootfs ephemeral
	inside 'rm -r /data/gone /data/emptied; mv /data/moved /data/renamed; echo 1 >/scratch/f; chown 5:6 /scratch/f'
	snapshot
	unpack_fork
	prints "$(inside "$(listing data scratch/f)")" \
		env -C bundle/rootfs busybox sh -c "$(listing data scratch/f | sed 's,^cd /;,,')"
}

@test "a paused session stays paused, and a busy one is read at one moment" {
	session
	inside 'cd /root; touch $(seq 500); (while :; do i=$((i + 1)); echo $i >>/root/n; echo $i >>/tmp/n; done) >/dev/null 2>&1 &'
	eventually inside 'test -s /tmp/n'
	snapshot
	in_fork 'test $(($(wc -l </root/n) - $(wc -l </tmp/n))) -ge 0'
	inside true
	sessionctl pause "$id"
	snapshot
	assert_json '.state == "paused"' "$(sessionctl inspect --json "$id")"
	sessionctl resume "$id"
	inside true
}

@test "a scratch that is too small for a snapshot fails the create" {
	session
	inside 'dd if=/dev/urandom of=/scratch/f bs=1M count=3; dd if=/dev/zero of=/scratch/zeros bs=1k count=300'
	forks_alike scratch
	run ! sessionctl create --image fork --scratch 2M
	assert_output --partial 'do not fit in a scratch of 2M'
	in_fork true --scratch 4M
}

@test "trees that no image can hold are refused, and the session runs on" {
	session --rootfs ephemeral
	inside 'touch /data/.wh.kept'
	refused 400 '/data/.wh.kept: an image cannot hold'
	inside 'rm /data/.wh.kept; truncate -s 2000G /tmp/huge'
	refused 413 '1 TiB'
	inside 'rm /tmp/huge; mkdir -p /scratch/$(seq -s/ 300)'
	refused 413 'over 250 deep'
	inside 'rm -r /scratch/1; cd /scratch; n=$(printf %0250d 0); mkdir -p $(for i in $(seq 16); do printf $n/; done)'
	refused 413 'over 4000 bytes'
	inside 'rm -r /scratch/0*; for d in /scratch /var/tmp /data; do mkdir -p $d/$(seq -s/ 249); done'
	snapshot
	in_fork 'for d in /scratch /var/tmp /data; do test -d $d/$(seq -s/ 249); done'
	run -22 snapshot 'not a name'

	session
	inside 'touch /root/$(printf %0252d 0)'
	snapshot
	id=$(sessionctl create --image fork)
	inside 'rm /root/0*'
	refused 413 'over 251 bytes'
}

@test "a session that moves or replaces the system's folders gets only its own files" {
	needs_root "it renames the image's folders"
	mkdir -p host/tmp
	echo host-only >host/tmp/file
	session --rootfs ephemeral --mount "$PWD/host:/in"
	inside 'mv /var /moved; ln -s /in /var; rm -r /home /run; ln -s /in /home; ln -s /proc/1/root /run
		rm -r /root; mkfifo /root; mv /etc /etc2; ln -s /in /etc'
	snapshot
	unpack_fork
	prints /in readlink bundle/rootfs/var
	not grep -r -D skip host-only bundle/rootfs
	prints 1 in_fork 'cat /data/kept'
}

@test "the image is the session's tenant's alone, within its quota" {
	local ann bob digest narrow
	ann=$(add_tenant ann '{"quotas": {"image_bytes": "16M"}}')
	bob=$(add_tenant bob)
	id=$(as "$ann" POST /v1/sessions -f -d '{"image": "base"}' | jq -er .id)
	inside 'echo private >/scratch/f'
	narrow=$(as "$ann" POST /v1/tokens -f -d "{\"session\": \"$id\"}" | jq -er .token)
	gets 403 "$narrow" POST "/v1/sessions/$id/snapshot" -d '{}'
	gets 404 "$bob" POST "/v1/sessions/$id/snapshot" -d '{}'
	gets 201 "$ann" POST "/v1/sessions/$id/snapshot" -d '{}'
	digest=$(jq -r .digest <<<"$output")
	gets 404 "$bob" POST /v1/sessions -d "{\"image\": \"$digest\"}"
	gets 404 "$bob" GET "/v1/images/$digest/export"
	gets 201 "$ann" POST /v1/sessions -d "{\"image\": \"$digest\"}"

	assert_json '.tenant == "ann"' "$(snapshot by-operator)"
	gets 200 "$ann" GET /v1/images/by-operator
	inside 'dd if=/dev/urandom of=/scratch/f bs=1M count=20'
	run -22 snapshot
	assert_output --partial image_bytes
	inside true
}

@test "the reader is confined, and ends with its client, its session or its manager" {
	local client reader
	session
	inside 'dd if=/dev/urandom of=/root/large bs=1M count=16'
	make_imports_stall
	stalled_snapshot
	eventually grep -q '^Seccomp:.2' "/proc/$reader/status"
	not grep -q '^Uid:.0' "/proc/$reader/status"
	prints '' ls "/proc/$reader/root"
	run -22 snapshot
	assert_output --partial 'is being taken'
	run ! sessionctl pause "$id"
	assert_output --partial 'is being taken'
	kill "$client"
	eventually gone "$reader"
	inside true

	stalled_snapshot
	kill -KILL "$reader"
	rm stall
	wait "$client"
	assert_json '.error.message | test("status 137")' "$(cat reply.json)"

	stalled_snapshot
	kill_manager
	eventually gone "$reader"
	rm stall
	start_manager --listen "$API_ADDRESS"
	inside 'echo adopted >/scratch/f'
	snapshot
	prints adopted in_fork 'cat /scratch/f'

	stalled_snapshot
	sessionctl destroy "$id"
	wait "$client"
	assert_json '.error.code == "session_ended"' "$(cat reply.json)"
	run -22 api GET /v1/images/stalled -f
	rm stall
	umount -l "$BUILD/session-unpack"
}
