# Installing from a clone of the last commit, as docs/install.md says. Run by `make test-package`.

load ../lib/harness
load ../lib/installed

setup_file() { :; }

@test "the main job runs from a clone's installed copy, once the clone is gone" {
	cd "$TESTNET"
	cp "$BUSYBOX_TAR" .
	printf '[safe]\ndirectory = *\n' >gitconfig
	GIT_CONFIG_GLOBAL=$PWD/gitconfig git clone -q "file://$REPO" clone
	unset MAKEFLAGS MAKELEVEL
	env -u BUILD make -s -C clone -j"$(nproc)"
	env -u BUILD make -s -C clone install PREFIX="$TESTNET/prefix"
	prints '' git -C clone status --short
	rm -rf clone

	main_job "${WITHOUT_CHECKOUT[@]}" "$TESTNET/prefix/bin/sessionctl"
	prints "$TESTNET/prefix/libexec/sessiond/sessiond" readlink "/proc/$(manager_pid)/exe"
	prefix/bin/sessionctl shutdown
}
