#!/usr/bin/env bats
# What a session's processes can see and do: namespaces, ids, privileges and the root filesystem.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness

inside() {
	sessionctl run --image busybox "${@:2}" -- sh -c "$1"
}

@test "a session has all seven namespaces to itself" {
	local kind first second
	first=$(sessionctl create --image busybox)
	second=$(sessionctl create --image busybox)
	for kind in user mnt pid ipc uts cgroup net; do
		run sort -u < <(
			readlink "/proc/self/ns/$kind"
			sessionctl exec -n "$first" readlink "/proc/self/ns/$kind"
			sessionctl exec -n "$second" readlink "/proc/self/ns/$kind"
		)
		assert_equal "$kind ${#lines[@]}" "$kind 3"
	done
	prints "$first" sessionctl exec "$first" hostname
	prints / sessionctl exec "$first" sh -c 'cut -d: -f3 /proc/self/cgroup | sort -u'
}

@test "each session has its own 65,536 host ids, also under another manager" {
	needs_root "an ordinary user has one range"
	local ids=() id first
	for id in 1 2 3; do
		if ((id == 3)); then
			new_root
			import_images
		fi
		id=$(sessionctl create --image busybox)
		first=$(sessionctl inspect --json "$id" | jq .first_uid)
		prints "0 $first 65536" sessionctl exec "$id" sh -c 'echo $(cat /proc/self/uid_map)'
		prints "$first" stat -c %u "/proc/$(sessionctl inspect --json "$id" | jq .pid)/task"
		((first >= 65536))
		ids+=("$first")
	done
	prints 3 sh -c 'printf "%s\n" "$@" | sort -u | wc -l' sh "${ids[@]}"
}

@test "root keeps eight capabilities, other users only the low ports, and none can be regained" {
	run -0 inside 'cat /proc/self/status'
	assert_line $'CapEff:\t00000000000004fb'
	assert_line $'CapBnd:\t00000000000004fb'
	assert_line $'NoNewPrivs:\t1'
	assert_line $'Seccomp:\t2'
	run -0 inside 'cat /proc/self/status' -u 1000
	assert_line $'CapEff:\t0000000000000400'
	assert_line $'CapPrm:\t0000000000000400'
}

@test "system calls that lead out, or deep into the kernel, are refused" {
	local id call expected
	id=$(sessionctl create "${TOOLS[@]}")
	while read -r call expected; do
		assert_equal "$call $(sessionctl exec -n "$id" /tools/try-call "$call")" "$call $expected"
	done <<-END
		unix ok
		unshare-user EPERM
		clone-user EPERM
		unshare-mount ENOSYS
		clone3 ENOSYS
		io_uring ENOSYS
		bpf ENOSYS
		keyctl ENOSYS
		perf ENOSYS
		userfaultfd ENOSYS
		fsopen ENOSYS
		netfilter ENOSYS
		mount EPERM
		chroot EPERM
		mknod EPERM
		raw EPERM
		trace-init EPERM
		vsock EAFNOSUPPORT
		packet EAFNOSUPPORT
	END
}

@test "the root is read-only, and scratch, the temporary folders and HOME are not" {
	local path
	for path in /x /etc/x /bin/x /etc/resolv.conf /dev/x; do
		run -1 inside "echo x >$path"
		assert_output --partial 'Read-only file system'
	done
	inside 'for d in /scratch /tmp /var/tmp /run /dev/shm "$HOME"; do echo x >$d/f || exit; done'
	prints '' inside 'find /scratch /tmp /var/tmp /run /dev/shm "$HOME" -name f'
}

@test "an ephemeral root takes any write, and the next session sees none" {
	inside 'echo x >/etc/new && rm /etc/passwd && mv /usr/sbin /moved && test -d /moved' \
		--rootfs ephemeral
	inside 'test ! -e /etc/new && test -e /etc/passwd && test -d /usr/sbin' --rootfs ephemeral
}

@test "/dev is minimal, /sys is empty, and /proc is masked" {
	prints 'fd full null ptmx pts random shm stderr stdin stdout tty urandom zero' \
		inside 'echo $(ls /dev)'
	prints '' inside 'ls /sys; cat /proc/kallsyms /proc/cmdline /proc/keys /proc/timer_list'
	run -1 inside 'echo x >/proc/sys/kernel/hostname'
	assert_output --partial 'Read-only file system'
	prints 3 inside 'set -- /proc/[0-9]*; echo $#'
}

@test "a command can neither read nor kill init" {
	local id
	id=$(sessionctl create --image busybox -e TOKEN=hidden)
	not sessionctl exec "$id" cat /proc/1/environ
	not sessionctl exec "$id" readlink /proc/1/fd/3
	not sessionctl exec "$id" cat /proc/1/exe
	sessionctl exec "$id" sh -c 'kill -TERM 1; kill -KILL 1; kill -STOP 1'
	prints alive sessionctl exec "$id" echo alive
}

@test "a server can listen on port 80, as any user" {
	prints hello inside 'echo hello >/tmp/index.html; httpd -h /tmp; wget -qO- http://127.0.0.1/' \
		-u 1000
}

@test "ro, rw and cow mounts" {
	needs_root "it maps the files of another user"
	local dir=$BATS_TEST_TMPDIR/shared
	mkdir "$dir"
	echo old >"$dir/file"
	chown -R 1234:1234 "$dir"
	chmod 700 "$dir"

	prints old inside 'cat /m/file' --mount "$dir:/m"
	run -1 inside 'echo new >/m/file' --mount "$dir:/m:ro"
	assert_output --partial 'Read-only file system'
	prints new inside 'echo new >/m/file; echo x >/m/other; cat /m/file' --mount "$dir:/m:cow"
	prints old cat "$dir/file"
	[[ ! -e $dir/other ]]

	inside 'echo new >/m/file; echo x >/m/other' --mount "$dir:/m:rw"
	prints new cat "$dir/file"
	prints 1234:1234 stat -c %u:%g "$dir/other"
	prints new inside 'cat /etc/one' --mount "$dir/file:/etc/one"
}

@test "a read-only mount inside a writable one cannot be moved aside" {
	local dir=$BATS_TEST_TMPDIR/project
	mkdir -p "$dir/.git/hooks"
	local mounts=(--mount "$dir:/w:rw" --mount "$dir/.git/hooks:/w/.git/hooks:ro")
	inside 'touch /w/.git/index' "${mounts[@]}"
	not inside 'touch /w/.git/hooks/pre-commit' "${mounts[@]}"
	not inside 'mv /w/.git /w/aside' "${mounts[@]}"
	[[ -d $dir/.git/hooks && ! -e $dir/.git/hooks/pre-commit ]]
}

@test "no setuid file of root's can be left on the host, or rewritten there" {
	local dir=$BATS_TEST_TMPDIR/owned call
	mkdir "$dir"
	not inside 'cp /bin/busybox /m/sh && chmod 4755 /m/sh' --mount "$dir:/m:rw"
	for call in setuid-file setuid-tmpfile; do
		prints ok sessionctl run "${TOOLS[@]}" /tools/try-call "$call"
		run -0 sessionctl run "${TOOLS[@]}" --mount "$dir:/m:rw" -w /m /tools/try-call "$call"
		refute_output ok
	done
	prints '' find "$dir" -perm /6000

	chmod 4755 "$dir/sh"
	run -125 inside true --mount "$dir:/m:rw"
	assert_output --partial setuid
}

@test "a mount's symlinks lead nowhere outside the session" {
	local dir=$BATS_TEST_TMPDIR/links secret=$BATS_TEST_TMPDIR/secret
	mkdir "$dir" "$secret"
	echo hidden >"$secret/key"
	ln -s "$secret" "$dir/absolute"
	ln -s ../secret "$dir/relative"
	not inside 'cat /m/absolute/key' --mount "$dir:/m"
	not inside 'cat /m/relative/key' --mount "$dir:/m"
	run inside true --mount "$dir:/m:rw" --mount "$dir:/m/absolute/made"
	prints key ls "$secret"
}

@test "a mount that is missing, or would show the manager's state, is refused" {
	run -125 inside true --mount /no/such/folder:/m
	assert_output --partial /no/such/folder
	run -125 inside true --mount "$SESSIONCTL_ROOT/images:/m"
	assert_output --partial "the manager's state"
	run -125 inside true --mount "$TESTNET:/m"
	assert_output --partial "the manager's state"
}

@test "a session's mounts never appear on the host, and its variables never reach the disk" {
	local before id
	before=$(cat "/proc/$(manager_pid)/mountinfo")
	id=$(sessionctl create --image busybox --mount "$BATS_TEST_TMPDIR:/m" -e KEY=v4lue-one)
	prints v4lue-one sessionctl exec -e OTHER=v4lue-two "$id" sh -c 'echo $KEY'
	prints "$before" cat "/proc/$(manager_pid)/mountinfo"
	grep -rq KEY "$SESSIONCTL_ROOT"
	not grep -rq v4lue "$SESSIONCTL_ROOT"
}
