# The packages of `make deb`, installed in an overlay of this host's root. Run by `make test-package`.

load ../lib/harness
load ../lib/installed

export ROOT=$TESTNET/root

# The overlay is mounted in the test network's namespace alone, and its writes end with it.
setup_file() {
	mkdir -p "$ROOT" "$TESTNET"/{layer,state,debs}
	mount -t tmpfs layer "$TESTNET/layer"
	mkdir -m 755 "$TESTNET"/layer/{upper,work}
	mount -t overlay root -o "lowerdir=/,upperdir=$TESTNET/layer/upper,workdir=$TESTNET/layer/work" "$ROOT"
	for folder in /{dev,proc,sys}; do
		mount --rbind "$folder" "$ROOT$folder"
	done
	for folder in /run "$REPO"; do
		mkdir -p "$ROOT$folder"
		mount -t tmpfs empty "$ROOT$folder"
	done
	mkdir -p "$ROOT"/{var/lib/sessiond,"$TESTNET"}
	mount --bind "$TESTNET" "$ROOT$TESTNET"
	mount --bind "$TESTNET/state" "$ROOT/var/lib/sessiond"
	cp --remove-destination /etc/{resolv.conf,hosts,nsswitch.conf} "$ROOT/etc"
	cp "$BUSYBOX_TAR" "$TESTNET"
	cp "$BUILD"/deb/{sessiond,libsessiond0,libsessiond-dev}_*.deb "$TESTNET/debs"
	inside dpkg -i "$TESTNET"/debs/*.deb
}

# Not chroot, under which no user namespace can be made.
inside() {
	# shellcheck disable=SC2016 # sh expands these
	env -u SESSIONCTL_ROOT PATH=/usr/sbin:/usr/bin unshare --mount --wd="$ROOT" \
		sh -ec 'pivot_root . mnt; cd /; umount -l /mnt; exec "$@"' - "$@" 3>&-
}

@test "lintian has no error or warning" {
	lintian --fail-on error,warning "$BUILD"/deb/*.changes
}

@test "the main job runs from the package" {
	main_job inside sessionctl
	prints /usr/libexec/sessiond/sessiond readlink "/proc/$(<"$TESTNET/state/sessiond.pid")/exe"
}

@test "the service is enabled and well formed, and its command starts a manager" {
	prints enabled inside systemctl is-enabled sessiond
	prints '' inside sh -c 'systemd-analyze verify sessiond.service sessiond-sessions.service 2>&1'
	command=$(inside sed -n 's/^ExecStart=//p' /lib/systemd/system/sessiond.service)
	inside sh -c "$command --daemon"
	assert_json '.config == "/etc/sessiond.yaml"' "$(<"$TESTNET/state/options.json")"
}

@test "man, both shells and pkg-config find their files" {
	inside man -w sessionctl sessiond sessiond.yaml sessiond-environment
	inside test -f /usr/share/bash-completion/completions/sessionctl
	# shellcheck disable=SC2016 # zsh expands it
	prints _sessionctl inside zsh -fc 'autoload compinit; compinit -uD; echo $_comps[sessionctl]'
	# shellcheck disable=SC2016 # sh expands it
	inside sh -ec 'cd /tmp; printf "#include <sessiond.h>\nint main(void) {}" >user.c
		cc user.c -o user -Wl,--no-as-needed $(pkg-config --cflags --libs sessiond); ./user'
}

@test "a session outlives an upgrade, and ends with the package; stored data stays" {
	inside sessionctl create --image "$TESTNET/busybox.tar" --name kept
	inside sessionctl exec kept -- touch file
	pid=$(inside sessionctl inspect --json kept | jq -e .pid)
	inside dpkg -i "$TESTNET"/debs/sessiond_*.deb
	inside sessiond --replace --daemon
	inside sessionctl exec kept -- test -e file

	inside dpkg --purge sessiond libsessiond0 libsessiond-dev
	gone "$pid"
	prints '' find "$TESTNET"/layer/upper/{usr,etc} ! -type d ! -type c -path '*session*'
	test -f "$TESTNET/state/sessiond.db"
}
