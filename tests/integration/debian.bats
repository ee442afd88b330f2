# The main job on a real Debian root filesystem, with the clients that agents use.
# Sanitized by --asan alone: its programs are not ours.

load ../lib/harness
load ../lib/debs

# Debian's own trust store is covered with the test CA. There are no proxy variables.
DEBIAN=(--image debian --mount "$TESTNET/ca.pem:/etc/ssl/certs/ca-certificates.crt"
	-e NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt)

publish_repository() {
	local tree=$BATS_FILE_TMPDIR/tree
	git init -q -b main "$tree"
	echo 'cloned text' >"$tree/README"
	git -C "$tree" add README
	git -C "$tree" -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false \
		commit -qm first
	git clone -q --bare "$tree" "$TESTNET/www/project.git"
	git -C "$TESTNET/www/project.git" update-server-info
}

# Installing it does what real packages do: adds a user, changes an owner, moves an image's folder.
publish_package() {
	publish_greeter <<-END
		useradd --system greeter
		install -d -o greeter /var/lib/greeter
		# Without root, an image's folder moves only by being copied.
		[ $EUID != 0 ] || exec perl -e 'rename "/etc/skel", "/etc/skel.old" or die \$!'
		mv /etc/skel /etc/skel.old
	END
}

setup_file() {
	start_manager
	sessionctl image import "$DEBIAN_TAR" --name debian
	sessionctl create "${DEBIAN[@]}" --name agent --allow api.example.com
	publish_repository
	publish_package
}

# is_refused COMMAND...: for a command that calls collect.example.net over TLS.
is_refused() {
	reset_hosts
	run --separate-stderr sessionctl exec agent -- "$@"
	assert_failure
	assert_stderr --partial \
		"sessionctl: refused collect.example.net:443: not on this session's allow list"
	refute_hosts_saw
	refute_dns_saw
}

@test "create, reach, be refused, read the events, destroy" {
	id=$(sessionctl create "${DEBIAN[@]}" --allow api.example.com)
	pid=$(sessionctl inspect --json "$id" | jq -e .pid)
	run -0 sessionctl exec "$id" -- sh -c 'cat /etc/os-release; env'
	assert_line ID=debian
	refute_output --regexp '_(proxy|PROXY)='

	prints 'hello from api.example.com' sessionctl exec "$id" -- curl -sS https://api.example.com/
	run -35 sessionctl exec "$id" -- curl -sS https://collect.example.net/
	assert_output --partial 'access denied'
	assert_hosts_saw '^http 203.0.113.10:443 api.example.com GET /$'
	refute_hosts_saw 203.0.113.11

	sessionctl destroy "$id"
	gone "$pid"
	run -125 sessionctl exec "$id" -- true
	run -0 sessionctl ls --json
	refute_output --partial "$id"

	run -0 jq -r '"\(.type) \(.host):\(.port)"' < <(sessionctl events --json "$id")
	assert_line 'net.allowed api.example.com:443'
	assert_line 'net.refused collect.example.net:443'
}

@test "the refused host answers a session that lists it" {
	prints 'hello from collect.example.net' sessionctl run "${DEBIAN[@]}" \
		--allow collect.example.net -- curl -sS https://collect.example.net/
}

@test "curl reaches the listed host and no other" {
	prints 'hello from api.example.com' sessionctl exec agent -- curl -sS http://api.example.com/
	is_refused curl -sS https://collect.example.net/
	run -22 sessionctl exec -q agent -- curl -sS --fail-with-body http://collect.example.net/
	assert_output --partial 403
	assert_output --partial 'allow list'
	refute_hosts_saw
}

@test "git reaches the listed host and no other" {
	sessionctl exec agent -- git clone -q https://api.example.com/project.git
	prints 'cloned text' sessionctl exec agent -- cat project/README
	is_refused git clone -q https://collect.example.net/project.git other
	assert_stderr --regexp '[Aa]ccess (was )?denied|fatal alert'
}

@test "Python reaches the listed host and no other" {
	get='import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read().decode())'
	prints 'hello from api.example.com' \
		sessionctl exec agent -- python3 -c "$get" https://api.example.com/
	is_refused python3 -c "$get" https://collect.example.net/
	assert_stderr --partial ACCESS_DENIED
}

@test "Node reaches the listed host and no other" {
	get='fetch(process.argv[1]).then(reply => reply.text()).then(console.log)'
	prints 'hello from api.example.com' \
		sessionctl exec agent -- node --no-warnings -e "$get" https://api.example.com/
	is_refused node --no-warnings -e "$get" https://collect.example.net/
	assert_stderr --partial ACCESS_DENIED
}

@test "apt-get installs into an ephemeral root, and the next session does not see it" {
	id=$(sessionctl create "${DEBIAN[@]}" --rootfs ephemeral --allow mirror.example.com)
	echo 'deb [trusted=yes] http://mirror.example.com/debian ./' |
		sessionctl exec "$id" -- tee /etc/apt/sources.list
	run -0 sessionctl exec "$id" -- apt-get update
	refute_line --regexp '^(W|E):'
	run -0 sessionctl exec "$id" -- apt-get install -y greeter
	refute_line --regexp '^(W|E):'
	assert_hosts_saw '^http 203.0.113.13:80 mirror.example.com GET /debian/.*greeter.deb$'
	prints 'hello from the package' sessionctl exec -u greeter "$id" -- greeter
	prints greeter sessionctl exec "$id" -- stat -c %U /var/lib/greeter

	run -1 sessionctl exec agent -- test -e /usr/bin/greeter
	sessionctl destroy "$id"
	run -1 sessionctl run "${DEBIAN[@]}" --rootfs ephemeral -- \
		sh -c 'ls -d /etc/skel && dpkg-query -W greeter'
	assert_line /etc/skel
	assert_line --partial 'no packages found matching greeter'
}
