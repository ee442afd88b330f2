# Reaching a remote manager, and tenants and tokens. The NAME_tls.bats files do the rest remotely.

load ../lib/harness

setup_file() {
	start_tls_manager
	import_images
}

setup() {
	reset_hosts
	cd "$BATS_TEST_TMPDIR" || return
	use_token "$OPERATOR_TOKEN"
}

# fails PART COMMAND...: with that message, which does not hold the token.
fails() {
	run -1 "${@:2}"
	assert_output --partial "$1"
	refute_output --partial "${SESSIONCTL_TOKEN:-sdt_}"
}

@test "the lean program loads none of the large libraries" {
	run -0 ldd "$BUILD/sessionctl-full"
	assert_output --partial libssl
	run -0 ldd "$BUILD/sessionctl"
	refute_output --regexp 'libssl|libcrypto|libarchive|libyaml|libidn'
}

@test "the certificate's issuer and name are both verified" {
	unset SSL_CERT_FILE
	SESSIONCTL_HOST=${MANAGER_URL/127.0.0.1/localhost} sessionctl ls
	SESSIONCTL_CA='' fails 'certificate is not trusted' sessionctl ls
	SESSIONCTL_CA='' SSL_CERT_FILE=$TESTNET/ca.pem sessionctl ls
	SESSIONCTL_CA=$TESTNET/host.pem SSL_CERT_FILE=$TESTNET/ca.pem fails 'not trusted' sessionctl ls
	SESSIONCTL_CA=/nosuch fails 'No such file' sessionctl ls
	SESSIONCTL_CA=/dev/null fails 'found no certificate' sessionctl ls

	dns_set other.example.com A 127.0.0.1
	SESSIONCTL_HOST=${MANAGER_URL/127.0.0.1/other.example.com} fails 'hostname mismatch' sessionctl ls
	SESSIONCTL_HOST=https://203.0.113.13 fails 'IP address mismatch' sessionctl ls
	refute_hosts_saw '^http'
}

@test "a token goes over plain http only to loopback, or when the user says so" {
	dns_set localhost.example.com A 203.0.113.10
	for host in 203.0.113.10 localhost.example.com '[::ffff:203.0.113.10]'; do
		SESSIONCTL_HOST=http://$host fails 'would show the token' sessionctl ls
	done
	SESSIONCTL_HOST=http://203.0.113.10 SESSIONCTL_ALLOW_PLAIN_HTTP=0 fails 'would show' sessionctl ls
	refute_hosts_saw
	SESSIONCTL_HOST=http://203.0.113.10 SESSIONCTL_ALLOW_PLAIN_HTTP=1 fails 404 sessionctl ls
	assert_hosts_saw '^http 203.0.113.10:80 203.0.113.10 GET /v1/sessions'
}

@test "a remote manager is never replaced by a local one" {
	new_root
	for command in ls doctor shutdown 'destroy --all'; do
		read -ra words <<<"$command"
		SESSIONCTL_HOST=http://127.0.0.1:1 fails 'Connection refused' sessionctl "${words[@]}"
	done
	SESSIONCTL_HOST=127.0.0.1:8443 fails 'start with https://' sessionctl ls
	SESSIONCTL_TOKEN='' fails 'needs SESSIONCTL_TOKEN' sessionctl ls
	fails 'different managers' sessionctl --root "$SESSIONCTL_ROOT" ls
	prints '' ls -A "$SESSIONCTL_ROOT"
	SESSIONCTL_HOST='' run -0 sessionctl shutdown
	assert_output --partial 'SESSIONCTL_TOKEN is ignored'
}

@test "the token is never shown, wherever it was put" {
	SESSIONCTL_HOST=$SESSIONCTL_TOKEN fails SESSIONCTL_HOST sessionctl ls
	SESSIONCTL_HOST=https://me:$SESSIONCTL_TOKEN@localhost fails password sessionctl ls
	SESSIONCTL_TOKEN=$SESSIONCTL_TOKEN$'\r\nX: y' fails 'not a token' sessionctl ls
	SESSIONCTL_TOKEN=${SESSIONCTL_TOKEN}0 fails 'unknown, expired or revoked' sessionctl ls
	fails '"[token]"' sessionctl inspect "$SESSIONCTL_TOKEN"
	run -2 sessionctl token revoke "$SESSIONCTL_TOKEN"
	refute_output --partial sdt_
}

@test "IPv6, image import, doctor and shutdown work remotely" {
	[[ $(ip -6 address show lo) == *::1* ]] || skip 'this host has no IPv6'
	new_root
	start_tls_manager '[::1]'
	use_token "$OPERATOR_TOKEN"
	manager=$(manager_pid)
	prints hi sessionctl run --image "$BUSYBOX_TAR" echo hi
	run -1 sessionctl image import - --name junk < <(yes)
	refute_output --partial 'closed the connection'
	assert_json '.checks | length > 0' "$(sessionctl doctor --json)"
	sessionctl shutdown
	eventually gone "$manager"
}

@test "a tenant's settings can be set, changed and restored, and they bind it" {
	prints acme sessionctl tenant add acme --quota sessions=1 --quota memory=2G --quota cpus=unlimited \
		--allow '*.example.com' --deny admin.example.com --ttl 1h --idle-timeout 0 --max-ttl 8h
	run -0 sessionctl tenant show acme
	assert_line --regexp '^  memory: +2G$'
	assert_line --regexp '^max_ttl: +8h$'

	token=$(sessionctl token create acme)
	SESSIONCTL_TOKEN=$token fails example.org sessionctl create --image busybox --allow example.org
	id=$(SESSIONCTL_TOKEN=$token sessionctl create --image busybox --allow api.example.com)
	SESSIONCTL_TOKEN=$token fails sessions sessionctl create --image busybox
	SESSIONCTL_TOKEN=$token fails operator sessionctl tenant set acme --quota sessions=9
	run -0 sessionctl tenant ls
	assert_line --regexp '^acme +1/1 +1G/2G +0B?/20G +\*\.example\.com$'
	run -0 sessionctl ls --tenant acme
	assert_line --regexp "^$id .* acme "
	prints '[]' sessionctl ls --tenant operator --json

	run -0 sessionctl tenant set --json acme --reset quotas.sessions --reset max_ttl --allow example.org
	assert_json '.quotas.sessions == 256 and .max_ttl == null and .network.allow == ["example.org"]'
	fails sessions sessionctl tenant set acme --quota sesions=1
	run -0 sessionctl tenant events acme
	assert_line --partial tenant.changed
	refute_output --partial sdt_
	run -1 sessionctl tenant rm acme
	sessionctl destroy "$id"
	prints acme sessionctl tenant rm acme
}

@test "a token is printed alone, can be narrowed, and ends when it is revoked" {
	sessionctl tenant add beta
	run -0 sessionctl token create beta --name ci --ttl 1h
	assert_output --regexp '^sdt_[0-9a-f]{64}$'
	use_token "$output"
	sessionctl create --image busybox --name one
	sessionctl create --image busybox --name two
	narrow=$(sessionctl token create --session one --use-only)
	SESSIONCTL_TOKEN=$narrow sessionctl exec one true
	SESSIONCTL_TOKEN=$narrow run -1 sessionctl inspect two
	SESSIONCTL_TOKEN=$narrow run -1 sessionctl destroy one

	run -1 sh -c 'sessionctl token create --name lost >/dev/full'
	run -0 sessionctl token ls
	assert_line --regexp ' beta +ci +valid +20'
	assert_line --regexp ' beta +lost +revoked '
	assert_line --partial '(use only)'
	refute_output --partial sdt_
	sessionctl token revoke "$(awk '/use only/ { print $1 }' <<<"$output")"
	SESSIONCTL_TOKEN=$narrow fails revoked sessionctl ls
}

@test "killing a remote run ends its session" {
	sessionctl run --image busybox --name doomed sleep 1000 3>&- &
	eventually prints 1 running 'sleep 1000'
	kill -KILL $!
	eventually prints 0 running 'sleep 1000'
}

@test "the operator's destroy --all spares other tenants' sessions unless it names them" {
	sessionctl destroy --all --all-tenants
	sessionctl tenant add spared
	token=$(sessionctl token create spared)
	as_tenant() { SESSIONCTL_TOKEN=$token sessionctl "$@"; }
	theirs=$(as_tenant create --image busybox --label k=v)
	ours=$(sessionctl create --image busybox --label k=v)

	run -0 --separate-stderr sessionctl destroy --label k=v
	assert_output "$ours"
	assert_stderr --partial "other tenants' sessions left running: 1"
	prints '' locally sessionctl destroy --all
	prints "$theirs" as_tenant destroy --all
	for flag in --tenant=spared --all-tenants; do
		theirs=$(as_tenant create --image busybox)
		prints "$theirs" sessionctl destroy --all "$flag"
	done
}
