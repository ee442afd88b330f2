#!/usr/bin/env bats
# An environment's `packages`, with Debian's own apt and pip, from a test mirror.
# Plain build only: build.bats takes the manager down the same paths.

load ../lib/harness
load ../lib/debs

# The image has no pip, so the mirror has that too.
publish_wheel() {
	local tree=$BATS_FILE_TMPDIR/wheel wheel=waver-1.0-py3-none-any.whl
	local info=$tree/waver-1.0.dist-info
	mkdir -p "$info"
	echo 'print("hello from pip")' >"$tree/waver.py"
	printf '%s\n' 'Metadata-Version: 2.1' 'Name: waver' 'Version: 1.0' >"$info/METADATA"
	printf '%s\n' 'Wheel-Version: 1.0' 'Root-Is-Purelib: true' 'Tag: py3-none-any' >"$info/WHEEL"
	touch "$info/RECORD"
	(cd "$tree" && python3 -m zipfile -c "$TESTNET/www/$wheel" ./*)
	echo "<a href=\"/$wheel\">$wheel</a>" >"$TESTNET/www/wheels.html"
	tar -C /usr/lib/python3/dist-packages -chf "$TESTNET/www/pip.tar" pip
}

setup_file() {
	start_manager
	sessionctl image import "$DEBIAN_TAR" --name debian
	publish_greeter <<<'useradd --system greeter'
	publish_wheel
}

@test "packages are installed once, and sessions have them with the mirror closed" {
	cat >"$BATS_TEST_TMPDIR/tools.yaml" <<-'END'
		image: debian
		packages: {apt: [greeter], pip: ["waver>=1,<2"]}
		setup: ["git config --system init.defaultBranch trunk"]
		build:
		  allow: [mirror.example.com]
		  prepare:
		    - rm -f /etc/apt/sources.list.d/*
		    - echo 'deb [trusted=yes] http://mirror.example.com/debian ./' >/etc/apt/sources.list
		    - curl -fsS http://mirror.example.com/pip.tar | tar -xC /tmp
		  env:
		    PYTHONPATH: /tmp
		    PIP_NO_INDEX: 1
		    PIP_FIND_LINKS: http://mirror.example.com/wheels.html
		    PIP_TRUSTED_HOST: mirror.example.com
	END
	local options=(--environment "$BATS_TEST_TMPDIR/tools.yaml")
	prints 'hello from the package' sessionctl run "${options[@]}" -u greeter -- greeter
	assert_hosts_saw 'mirror.example.com GET /debian/.*greeter.deb$'
	assert_hosts_saw 'mirror.example.com GET /waver-1.0'

	reset_hosts
	prints 'hello from pip' sessionctl run "${options[@]}" -- python3 -m waver
	prints trunk sessionctl run "${options[@]}" -- git config init.defaultBranch
	run -22 sessionctl run "${options[@]}" -- curl -fsS http://mirror.example.com/
	refute_hosts_saw
	run -1 sessionctl run --image debian -- test -e /usr/bin/greeter
}
