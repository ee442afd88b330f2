#!/usr/bin/env bats
# The seccomp filter, as a session meets it. tests/tools/ask-filter.c asks without running a call.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness
load containment

setup() {
	[[ $(uname -m) == x86_64 ]] || skip "the tables here are those of x86-64"
}

# Prints "NAME NUMBER" for each call that the kernel's headers know.
call_table() {
	sed -n 's/^#define __NR_//p' /usr/include/x86_64-linux-gnu/asm/unistd_64.h
}

# filter_says [OPTION...]: checks each line "VERDICT CALL [ARGUMENT...]" of the input, in a session.
filter_says() {
	local claims
	claims=$(awk 'NR == FNR { number[$1] = $2; next }
		{ label = $0; gsub(/ /, ",", label); verdict = $1; $1 = label; $2 = number[$2]
		  print verdict, $0 }' <(call_table) -)
	prints "$(awk '{ print $2, $1 }' <<<"$claims")" \
		sessionctl run "${TOOLS[@]}" "$@" /tools/ask-filter < <(cut -d' ' -f2- <<<"$claims")
}

# All that must not pass, up to the newest call that does. One that leaves this list needs a review.
FORBIDDEN='_sysctl acct add_key adjtimex afs_syscall bpf chroot clock_adjtime clock_settime clone3
	create_module delete_module epoll_ctl_old epoll_wait_old fanotify_init fanotify_mark
	finit_module fsconfig fsmount fsopen fspick get_kernel_syms get_thread_area getpmsg init_module
	io_cancel io_destroy io_getevents io_pgetevents io_setup io_submit io_uring_enter
	io_uring_register io_uring_setup ioperm iopl kcmp kexec_file_load kexec_load keyctl
	lookup_dcookie memfd_secret migrate_pages modify_ldt mount mount_setattr move_mount move_pages
	name_to_handle_at nfsservctl open_by_handle_at open_tree perf_event_open pidfd_getfd pivot_root
	process_madvise process_mrelease putpmsg query_module quotactl quotactl_fd reboot
	remap_file_pages request_key security set_thread_area setdomainname sethostname setns
	settimeofday swapoff swapon sysfs syslog tuxcall umount2 uselib userfaultfd ustat vhangup
	vmsplice vserver'
NEWEST=449

@test "of the whole table of system calls, no forbidden or unknown one passes" {
	local mounts passing
	for mounts in '' "--mount=$BATS_TEST_TMPDIR:/m:rw"; do
		# The kernel keeps 335 and 336, which only its own probes can use, from every filter.
		run -0 sessionctl run "${TOOLS[@]}" ${mounts:+"$mounts"} /tools/ask-filter \
			< <(seq 0 1023 | grep -vx '33[56]' | sed 's/.*/& &/')
		assert_equal "${#lines[@]}" 1022
		passing=$(awk -v newest=$NEWEST 'NR == FNR { if ($2 <= newest) name[$2] = $1; next }
			$2 == "passes" { print $1 in name ? name[$1] : "unknown" }' <(call_table) - <<<"$output")
		grep -qx getpid <<<"$passing"
		run -1 grep -xFf <(xargs -n 1 <<<"unknown $FORBIDDEN") <<<"$passing"
	done
}

@test "a call through the x32 or the i386 interface kills the process" {
	prints ok sessionctl run "${TOOLS[@]}" /tools/try-call getpid
	run -159 sessionctl run "${TOOLS[@]}" /tools/try-call x32-getpid
	"$BUILD/tests/tools/try-call" i386-getpid || skip "this kernel has no i386 interface"
	run -159 sessionctl run "${TOOLS[@]}" /tools/try-call i386-getpid
}

@test "no flag makes a namespace, and no upper half of an argument hides one" {
	local call flag
	for call in clone unshare; do
		echo "passes $call 0x400"
		echo "EPERM $call 0x10000000"
		echo "EPERM $call 0x110000400"
		for flag in 0x20000 0x2000000 0x4000000 0x8000000 0x20000000 0x40000000; do
			echo "ENOSYS $call $flag"
			echo "ENOSYS $call $((flag | 1 << 32 | 0x400))"
		done
	done | filter_says
	filter_says <<-END
		ENOSYS unshare 0x80
		passes personality 0x40000
		ENOSYS personality 0x400000
		ENOSYS personality 0x100100000
		passes socket 1 1
		EAFNOSUPPORT socket 0x100000028 1
	END
}

@test "a terminal takes no other line discipline" {
	filter_says <<-END
		passes ioctl 0 0x5424
		EPERM ioctl 0 0x5423
		EPERM ioctl 0 0x100005423
	END
}

@test "no call sets the core limit, and other limits can be set" {
	filter_says <<-END
		0 setrlimit 4 8
		0 setrlimit 0x100000004 8
		0 prlimit64 0 4 8 0
		0 prlimit64 9 0x100000004 8 0
		EPERM prlimit64 0 4 8 8
		EPERM prlimit64 0 4 0x100000000 0x100000000
		EPERM prlimit64 1 4 8 0
		passes prlimit64 0 4 0 8
		passes prlimit64 0 4 0 0x100000000
		passes prlimit64 0 7 8 8
		passes setrlimit 7 8
	END
}

@test "beside a writable mount of root's, no call takes a setuid or setgid mode" {
	local mode
	for mode in 04755 02755 0x100000800; do
		printf "%s $mode\n" {chmod,fchmod,creat,mknod}' 0' {fchmodat,mknodat}' 0 0' \
			{'open 0','openat 0 0'}' '{0101,020200001}
	done >"$BATS_TEST_TMPDIR/calls"
	sed 's/^/passes /' "$BATS_TEST_TMPDIR/calls" | filter_says
	{
		sed -E 's/^open/ENOSYS &/; t; s/^/EPERM /' "$BATS_TEST_TMPDIR/calls"
		sed -E 's/^/passes /; s/[^ ]+$/01777/' "$BATS_TEST_TMPDIR/calls"
		echo ENOSYS openat2
	} | filter_says --mount "$BATS_TEST_TMPDIR:/m:rw"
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
