# A few of the steps that `make test-faults` fails: one of each way of giving up or trying again.
# Plain build only: the sanitizers' own system calls would renumber the steps.

load ../lib/harness
load ../lib/trials

@test "a create whose record, network, capabilities or seccomp filter cannot be set up" {
	sweep '^0:(pwrite64:1|sendto:4)\s|^2:(prctl:9|seccomp:1)\s' try_create
	prints 4 grep -c 'sessionctl: cannot' outcomes
}

@test "a writable mount that cannot be searched to its end for setuid programs is refused" {
	mkdir "$BATS_TEST_TMPDIR/source"
	sweep ':getdents64:.*/source$' try_create --mount "$BATS_TEST_TMPDIR/source:/rw:rw"
	prints 2 grep -c 'cannot check .*/source: Input/output error' outcomes
}

@test "a command whose user cannot be read, or whose input or init's descriptors will not go" {
	sweep '^0:sendmsg:2\s|^3:close_range:1\s|:openat:.*/etc/group$' try_exec
	prints 2 grep -c 'sessionctl: cannot' outcomes
}

@test "an import whose unpacker cannot be started, be confined, or tell what it has unpacked" {
	make_small_archive
	sweep '^0:clone3:3\s|^2:prctl:9\s|oci-layout$' try_import small.tar.gz
	prints 3 grep -c 'sessionctl: cannot' outcomes
}

@test "a destroy whose cgroup, socket or set elements will not go at first" {
	sweep '^0:(rmdir|unlinkat|sendto):1\s' try_destroy
}
