#!/usr/bin/env bats
# What a session can see and change of files: its root, /proc, /dev and the host's mounts.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness
load containment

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

@test "the mount table has nothing of the host's, no setuid, and few places to write" {
	local table
	table=$(inside 'cat /proc/self/mountinfo' | awk '$5 !~ "^/proc/"')
	# An ordinary user's manager cannot make devices, and borrows the host's.
	((EUID == 0)) || table=$(grep -vE ' /dev/(null|zero|full|u?random|tty) ' <<<"$table")
	prints '/ /dev /dev/pts /dev/shm /home /proc /root /run /scratch /tmp /var/tmp' \
		xargs < <(cut -d' ' -f5 <<<"$table" | LC_ALL=C sort)
	prints '/ /dev' xargs < <(awk '$6 ~ /^ro/ { print $5 }' <<<"$table")
	prints '/dev /dev/pts' xargs < <(awk '$6 !~ /nodev/ { print $5 }' <<<"$table")
	prints '' awk '$6 !~ /nosuid/ || $7 != "-"' <<<"$table"
	prints '' awk 'NR == FNR { host[$3]; next } $3 in host' /proc/self/mountinfo - <<<"$table"
}

@test "no path climbs out of the root or out of a mount" {
	local dir=$BATS_TEST_TMPDIR
	mkdir -p "$dir/given/sub"
	touch "$dir/beside" "$dir/given/within"
	run -0 inside 'for top in / /m /m/sub /tmp /dev/pts /proc/self/root /proc/self/cwd; do
		stat -Lc %d:%i $top/../../../../../../..; done | sort -u; stat -c %d:%i /
		find / -name proc -prune -o \( -name beside -o -name within \) -print' --mount "$dir/given:/m"
	assert_output "${lines[0]}"$'\n'"${lines[0]}"$'\n/m/within'
}

@test "/dev is minimal, /sys is empty, and /proc is masked" {
	prints 'fd full null ptmx pts random shm stderr stdin stdout tty urandom zero' \
		inside 'echo $(ls /dev)'
	prints '1:7 1:3 1:8 5:0 1:9 1:5 5:2' \
		inside 'cd /dev; echo $(stat -c %t:%T full null random tty urandom zero pts/*)'
	prints '' inside 'ls /sys'

	# Of what can be read, all but `sys` is harmless. Not every kernel has every file.
	local harmless='buddyinfo consoles cpuinfo crypto devices dma execdomains filesystems iomem
		ioports loadavg meminfo misc softirqs stat sysvipc uptime version vmstat zoneinfo'
	local readable='cd /proc; for name in [a-z]*; do
		if test -L $name; then continue; elif test -d $name; then ls $name; else head -c 1 $name; fi \
			2>/dev/null | grep -q "" && echo $name; done; :'
	run -0 inside "$readable"
	assert_line meminfo
	prints sys xargs < <(grep -vxFf <(xargs -n 1 <<<"$harmless") <<<"$output")
}

@test "nothing in /proc can be written but a process's own files" {
	run -0 sessionctl run "${TOOLS[@]}" sh -c 'find /proc/[a-z]* /proc/self/comm ! -type l -writable |
		while read -r path; do test ! -f "$path" || echo "$path"; done'
	assert_output /proc/self/comm
	run -1 inside 'echo x >/proc/sys/kernel/hostname'
	assert_output --partial 'Read-only file system'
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

@test "nothing changes the source of a ro or cow mount, or a mount beneath it" {
	local dir=$BATS_TEST_TMPDIR/source mode before
	mkdir -p "$dir"/{sub,beneath}
	mount -t tmpfs beneath "$dir/beneath"
	echo old | tee "$dir"/{file,sub/file,beneath/file}
	give_to_user "$dir"
	state() { find "$dir" -printf '%p %y %m %U %n %s %T@ %C@\n' | sort; }
	local attempts='for d in /m /m/sub /m/beneath; do cd $d
		echo new >>file; (exec 5<file; echo new >/proc/self/fd/5); chmod 777 file .; touch file new
		ln file /tmp/link && echo new >/tmp/link; ln file hard; mv file moved; rm -f moved; done; :'
	before=$(state)
	for mode in ro cow; do
		# Where mounts are locked, a folder with one beneath it cannot be an overlay's layer.
		[[ $mode == ro ]] || ((EUID == 0)) || continue
		inside "$attempts" --mount "$dir:/m:$mode"
		prints "$before" state
	done
	inside "$attempts" --mount "$dir/sub:/m:rw"
	not prints "$before" state
	umount "$dir/beneath"
}

@test "in a mount, devices are dead and other users' files are beyond the session's root" {
	needs_root "it makes a device, and files of other users"
	local dir=$BATS_TEST_TMPDIR/mixed mode
	mkdir "$dir"
	mknod -m 666 "$dir/zero" c 1 5
	echo x | tee "$dir"/{own,private,public}
	chmod 600 "$dir"/{own,private}
	chown 1234:1234 "$dir" "$dir"/{own,zero}
	for mode in ro rw cow; do
		prints $'x\nx' inside 'cd /m; cat own public; exec 2>/dev/null
			head -c 1 zero | tr "\0" z
			cat private; echo y >>public; chmod 666 public; chown 0 private; :' \
			--mount "$dir:/m:$mode"
	done
	prints $'600 0 2\n644 0 2' stat -c '%a %u %s' "$dir"/{private,public}
}

@test "a volume has no setuid and no devices, and a read-only one takes no write" {
	needs_root "volumes need it"
	local mode
	for mode in rw ro; do
		echo "volumes: [{name: kept, target: /v, size: 16M, mode: $mode}]" >"$BATS_TEST_TMPDIR/$mode.yaml"
		run -0 inside 'grep " /v " /proc/self/mountinfo' --environment "$BATS_TEST_TMPDIR/$mode.yaml"
		assert_output --partial " /v $mode,nosuid,nodev"
	done
	inside 'echo old >/v/file' --environment "$BATS_TEST_TMPDIR/rw.yaml"
	prints old inside 'exec 2>/dev/null; echo new >/v/file; rm /v/file; cat /v/file' \
		--environment "$BATS_TEST_TMPDIR/ro.yaml"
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

@test "the search for such programs goes down, follows no link, and refuses what is too deep" {
	local dir=$BATS_TEST_TMPDIR/searched
	mkdir -p "$dir"/{a/b,z/y}
	touch "$dir"/{a/b,z/y,.}/plain
	install -m 2755 /dev/null "$BATS_TEST_TMPDIR/outside"
	ln -s ../outside "$dir/to-file"
	ln -s .. "$dir/to-folder"
	inside true --mount "$dir:/m:rw"
	run -125 inside true --mount "$BATS_TEST_TMPDIR/outside:/m:rw"
	assert_output --partial "privileged program $BATS_TEST_TMPDIR/outside"

	mv "$BATS_TEST_TMPDIR/outside" "$dir/z/y"
	run -125 inside true --mount "$dir:/m:rw"
	assert_output --partial "privileged program $dir/z/y/outside"
	rm "$dir/z/y/outside"
	mkdir -p "$dir/$(printf 'd/%.0s' {1..512})"
	run -125 inside true --mount "$dir:/m:rw"
	assert_output --partial 'more than 512 deep'
}

@test "a mount's symlinks lead nowhere outside the session" {
	local dir=$BATS_TEST_TMPDIR/links secret=$BATS_TEST_TMPDIR/secret link
	mkdir "$dir" "$secret"
	echo hidden >"$secret/key"
	ln -s "$secret" "$dir/absolute"
	ln -s ../secret "$dir/relative"
	for link in absolute relative; do
		prints hidden cat "$dir/$link/key"
		run -1 inside "test -L /m/$link && cat /m/$link/key" --mount "$dir:/m"
		assert_output --partial 'No such file'
	done
	run inside true --mount "$dir:/m:rw" --mount "$dir:/m/absolute/made"
	prints key ls "$secret"
}

@test "a link that one session plants does not steer the next one's mounts" {
	local dir=$BATS_TEST_TMPDIR source
	mkdir -p "$dir"/{project/data/in,secret/in}
	echo given >"$dir/project/data/in/file"
	echo hidden >"$dir/secret/in/file"
	ln -s project "$dir/alias"
	ln -s "$dir/project/data/in" "$dir/deep"
	for source in project/data/in alias/data/in deep; do
		prints given inside 'cat /in/file' --mount "$dir/alias:/w:rw" --mount "$dir/$source:/in"
	done
	inside 'mv /w/data /w/aside && ln -s ../secret /w/data' --mount "$dir/project:/w:rw"
	for source in project/data/in alias/data/in deep; do
		run -125 inside 'cat /in/file' --mount "$dir/$source:/in" --mount "$dir/alias:/w:rw"
		assert_output --partial "the link data, which a session could have made"
	done
}

@test "a mount's source leads through no link that the host's kernel would refuse" {
	needs_root 'the manager of an ordinary user has its own copy of each mount, with the old flags'
	local dir=$BATS_TEST_TMPDIR/strict
	mkdir "$dir"
	mount --bind "$dir" "$dir"
	echo given >"$dir/file"
	ln -s file "$dir/link"
	prints given inside 'cat /m' --mount "$dir/link:/m"
	mount -o remount,bind,nosymfollow "$dir"
	run inside 'cat /m' --mount "$dir/link:/m"
	umount "$dir"
	assert_failure 125
	assert_output --partial 'Too many levels of symbolic links'
}

@test "a mount that is missing, or would show the manager's state, is refused" {
	run -125 inside true --mount /no/such/folder:/m
	assert_output --partial /no/such/folder
	run -125 inside true --mount "$SESSIONCTL_ROOT/images:/m"
	assert_output --partial "the manager's state"
	run -125 inside true --mount "$TESTNET:/m"
	assert_output --partial "the manager's state"
}

@test "mounts pass neither from a session to the host, nor from the host to a session" {
	local dir=$BATS_TEST_TMPDIR/shared before id
	mkdir -p "$dir/later"
	mount --bind "$dir" "$dir"
	mount --make-shared "$dir"
	before=$(cat "/proc/$(manager_pid)/mountinfo")
	id=$(sessionctl create --image busybox --mount "$dir:/m" --mount "$dir:/n" --mount "$dir:/n/later")
	prints "$before" cat "/proc/$(manager_pid)/mountinfo"
	mount -t tmpfs later "$dir/later"
	touch "$dir/later/file" "$dir/seen"
	prints $'/m/later\n/m/seen' sessionctl exec "$id" sh -c 'find /m -mindepth 1 | sort'
	umount "$dir/later" "$dir"
}
