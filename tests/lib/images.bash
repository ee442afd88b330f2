# The root filesystems that tests use.

export BUSYBOX_TAR=$REPO/build/test-images/busybox.tar
export DEBIAN_TAR=$REPO/build/test-images/debian.tar # made if a test file names this variable
export TOOLS_TAR=$TESTNET/tools.tar

# For create and run: a session with the host's own curl, python3, git, ssh and node, which trust
# the test hosts, and with the programs of tests/tools in /tools.
TOOLS=(--image tools --mount /usr:/usr -e NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt)
if [[ -d $BUILD/tests/tools ]]; then
	TOOLS+=(--mount "$BUILD/tests/tools:/tools")
fi

# The skeleton of a system, for the host's /usr to be mounted in.
make_tools_image() {
	local root=$TESTNET/tools name
	mkdir -p "$root"/{usr,root,tools,etc/ssl/certs}
	for name in bin sbin lib lib64; do
		ln -s "usr/$name" "$root/$name"
	done
	printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/nonexistent:/bin/sh \
		>"$root/etc/passwd"
	printf '%s\n' root:x:0: nogroup:x:65534: >"$root/etc/group"
	cp "$TESTNET/ca.pem" "$root/etc/ssl/certs/ca-certificates.crt"
	tar -cf "$TOOLS_TAR" -C "$root" . \
		-C / ./etc/{ld.so.cache,ssl/openssl.cnf} ./etc/alternatives/{awk,which}
}

# Stores the images "busybox" and "tools" in the current manager.
import_images() {
	[[ -e $TOOLS_TAR ]] || make_tools_image
	sessionctl image import "$BUSYBOX_TAR" --name busybox >/dev/null
	sessionctl image import "$TOOLS_TAR" --name tools >/dev/null
}
