# What scripts/demo and the examples share. They set $repo, and run in tests/lib/testnet.

# Installs what is missing, builds, and starts script $1 again in a test network.
enter_test_network() {
	"${repo?}/scripts/install-packages" build testnet
	say 'Building.'
	make -C "$repo" -s -j"$(nproc)" BUILD="${BUILD#"$repo"/}"
	exec "$repo/tests/lib/testnet" "$1" --in-test-network
}

# Moves to a scratch folder that holds rootfs.tar.gz, with a manager's state of its own.
set_the_stage() {
	cd "${TESTNET?}/tmp" || exit
	export PATH=$BUILD:$PATH SESSIONCTL_ROOT=$TESTNET/state
	unset SESSIONCTL_HOST SESSIONCTL_TOKEN
	say 'Making rootfs.tar.gz from busybox and curl.'
	make_image
	trap 'env -u SESSIONCTL_HOST sessionctl shutdown &>/dev/null' EXIT
}

# Busybox, and this host's curl with its libraries, trusting the test hosts.
make_image() {
	local files
	mkdir -p root/etc/ssl/certs
	"${repo?}/scripts/make-rootfs" busybox busybox.tar
	tar -C root -xf busybox.tar
	mapfile -t files < <(ldd /usr/bin/curl | grep -o '/[^ ]*')
	cp -L --parents -t root /usr/bin/curl "${files[@]}"
	cp "$TESTNET/ca.pem" root/etc/ssl/certs/ca-certificates.crt
	tar -C root -cf - . | gzip -1 >rootfs.tar.gz
}

say() {
	if [[ -t 1 && -z ${NO_COLOR-} ]]; then
		printf '\n\e[1m# %s\e[0m\n' "$1"
	else
		printf '\n# %s\n' "$1"
	fi
}

# show succeeds|fails LINE: prints a line as one would type it, runs it, and checks the outcome.
show() {
	local outcome=succeeds
	echo "\$ $2"
	eval "$2" </dev/null || outcome=fails
	if [[ $outcome != "$1" ]]; then
		echo "${0##*/}: that command $outcome, which is wrong. About this host:" >&2
		sessionctl doctor >&2 || true
		exit 1
	fi
}
