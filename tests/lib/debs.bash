# A Debian package on the test mirror: `load ../lib/debs`.

# publish_greeter <POSTINST: the package "greeter", in http://mirror.example.com/debian.
publish_greeter() {
	local tree=$BATS_FILE_TMPDIR/package mirror=$TESTNET/www/debian
	mkdir -p "$tree"/{DEBIAN,usr/bin} "$mirror"
	printf '%s\n' 'Package: greeter' 'Version: 1.0' 'Architecture: all' \
		'Maintainer: test <test@example.com>' 'Description: says hello' >"$tree/DEBIAN/control"
	cat <(echo '#!/bin/sh -e') - >"$tree/DEBIAN/postinst"
	printf '#!/bin/sh\necho hello from the package\n' >"$tree/usr/bin/greeter"
	chmod -R u=rwx,go=rx "$tree"
	dpkg-deb -Zgzip --build "$tree" "$mirror/greeter.deb" >/dev/null
	cat "$tree/DEBIAN/control" - >"$mirror/Packages" <<-END
		Filename: ./greeter.deb
		Size: $(stat -c %s "$mirror/greeter.deb")
		SHA256: $(sha256sum <"$mirror/greeter.deb" | cut -c -64)
	END
}
