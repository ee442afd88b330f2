#!/usr/bin/env bats
# Where a pull connects, and who gets its credentials. tests/lib/mock-registry plays the servers.
# shellcheck disable=SC2030,SC2031,SC2034 # each test chooses its own caller, with a TOKEN
# Sanitized by --asan alone: it is slow there.

load ../lib/harness
load ../lib/remote
load ../lib/registries

REGISTRY=registry.example.com

setup_file() {
	start_mock_registries
	start_remote_manager "registries: {authorities: $TESTNET/ca.pem}"
}

setup() {
	reset_mock_registries
	elsewhere https://auth.example.com/token
}

# with_config LINE...: a manager of this test's own.
with_config() {
	new_root
	start_remote_manager "$@"
}

# as_tenant [JSON]: later pulls are those of a new tenant with these settings.
as_tenant() {
	local name=t$BATS_TEST_NUMBER-$((++tenants))
	TOKEN=$(new_tenant "$name")
	api PATCH "/v1/tenants/$name" -f -d "${1:-{\}}" >/dev/null
	export VIA=remote
	: >"$TESTNET/registry.log"
}

@test "a token is fetched without credentials, with a password or with an identity token" {
	pulls "$REGISTRY/token:anonymous"
	assert_registry_saw '^203.0.113.21 GET /token\?service=mock%20registry&scope=repository%3Atoken%3Apull&client_id=sessiond$'
	prints 1 grep -c '^203.0.113.21' "$TESTNET/registry.log"
	pulls "$REGISTRY/token:password" "$ALICE"
	assert_registry_saw '^203.0.113.21 GET .*account=alice.* authorization=Basic'
	pulls "$REGISTRY/token:identity" '"credentials": {"identity_token": "r&fresh"}'
	assert_registry_saw '^203.0.113.21 POST /token grant_type=refresh_token&'
	refute_registry_saw '^203.0.113.20 .*(Basic|fresh)'
}

@test "a given token is used as it is, and an expired one is renewed" {
	pulls "$REGISTRY/token:given" '"credentials": {"registry_token": "given-token"}'
	refute_registry_saw '^203.0.113.21'
	pulls "$REGISTRY/expiring/a"
	prints 4 grep -c '^203.0.113.21' "$TESTNET/registry.log"
}

@test "wrong credentials are refused once, with advice" {
	refused forbidden 'token service: .* 401; the credentials were refused' "$REGISTRY/token" \
		"${ALICE/open/shut}"
	refused forbidden 'unknown grant' "$REGISTRY/token" '"credentials": {"identity_token": "old"}'
	refused forbidden 'were refused' "$REGISTRY/token" '"credentials": {"registry_token": "old"}'
	prints 2 grep -c '^203.0.113.21' "$TESTNET/registry.log"
}

@test "credentials follow a redirect only within the origin, and only when asked for" {
	pulls "$REGISTRY/public" "$ALICE"
	refute_registry_saw authorization
	elsewhere '/store/{}'
	pulls "$REGISTRY/redirect:same" "$ALICE"
	assert_registry_saw '^203.0.113.20 GET /store/.* authorization=Basic'
	elsewhere 'https://blobs.example.net/store/{}?signed=yes'
	pulls "$REGISTRY/redirect:other" "$ALICE"
	assert_registry_saw '^203.0.113.22 GET /store/.*signed=yes$'
	elsewhere 'https://blobs.example.net/locked?signed=yes'
	refused forbidden 'blobs.example.net:443 answered 401' "$REGISTRY/redirect:asks" "$ALICE"
	refute_output --partial signed

	elsewhere https://auth.example.com/moved
	pulls "$REGISTRY/token:moved" "$ALICE"
	pulls "$REGISTRY/token:moved" '"credentials": {"identity_token": "r&fresh"}'
	refute_registry_saw '^203.0.113.22 .*(authorization|fresh)'
}

@test "a pull never goes down to plain HTTP, nor to another protocol" {
	with_config "registries: {authorities: $TESTNET/ca.pem, plain_http: ['$REGISTRY:5000']}"
	elsewhere "http://$REGISTRY:5000/store/{}"
	refused forbidden 'down to plain HTTP' "$REGISTRY/redirect" "$ALICE"
	refused forbidden 'down to plain HTTP' "$REGISTRY/token" "$ALICE"
	elsewhere "file://$TESTNET/ca.pem"
	refused invalid 'not http or https' "$REGISTRY/redirect" "$ALICE"
	refute_registry_saw /store/
}

@test "plain HTTP beyond loopback needs the operator's entry" {
	refused unavailable 'does not speak TLS.*registries.plain_http' "$REGISTRY:5000/a"
	elsewhere "http://$REGISTRY:5000/store/{}"
	refused forbidden 'registries.plain_http' 127.0.0.1:5001/redirect "$ALICE"
	refute_registry_saw '^203'
	with_config "registries: {plain_http: ['$REGISTRY:5000']}"
	pulls "$REGISTRY:5000/a"
	pulls 127.0.0.1:5001/redirect "$ALICE"
}

@test "a short name is Docker Hub's, and is stored short however it is written" {
	serve 203.0.113.23:80 "$REPO/tests/lib/mock-registry" http://203.0.113.23:80
	dns_add registry-1.docker.io A 203.0.113.23
	with_config 'registries: {plain_http: [registry-1.docker.io]}'
	pulls docker.io/library/app:1
	assert_json '.names == ["app:1"]'
	pulls app:1
	assert_json '.names == ["app:1"]'
	prints 2 grep -c '^203.0.113.23 GET /v2/library/app/manifests/1$' "$TESTNET/registry.log"
}

@test "a certificate must be trusted and for that name, on loopback too" {
	refused unavailable 'cannot verify the certificate of 203.0.113.20:443' 203.0.113.20/a
	refused unavailable 'cannot verify the certificate of localhost:5443' localhost:5443/a
	with_config
	refused unavailable 'cannot verify.*registries.authorities' "$REGISTRY/a"
	refute_registry_saw
}

@test "the authorities may be saved as on Windows, and a file with none is named" {
	with_config 'registries: {authorities: extra.pem}'
	refused internal 'registries.authorities: cannot read .*extra.pem' "$REGISTRY/a"
	openssl x509 -in "$TESTNET/ca.pem" -outform der >"$SESSIONCTL_ROOT/extra.pem"
	refused internal 'holds no PEM certificate' "$REGISTRY/a"
	sed '1s/^/\xef\xbb\xbf/; s/$/\r/' "$TESTNET/ca.pem" >"$SESSIONCTL_ROOT/extra.pem"
	pulls "$REGISTRY/a"
}

@test "a ceiling holds for the registry, its token service and its redirects" {
	as_tenant '{"network": {"allow": ["other.example.com", "registry.example.com:8443"]}}'
	refused forbidden "$REGISTRY:443 is not within this tenant's ceiling" "$REGISTRY/a"
	refused forbidden "203.0.113.20:443 is not within" 203.0.113.20/a
	refute_registry_saw
	refute_dns_saw

	as_tenant '{"network": {"allow": ["registry.example.com"]}}'
	pulls "$REGISTRY/ceiling"
	refused forbidden 'token service: auth.example.com:443 is not within' "$REGISTRY/token" "$ALICE"
	elsewhere 'https://blobs.example.net/store/{}'
	refused forbidden 'blobs.example.net:443 is not within' "$REGISTRY/redirect:ceiling" "$ALICE"
	refute_registry_saw '^203.0.113.2[12]'

	as_tenant '{"network": {"deny": ["203.0.113.22"]}}'
	refused forbidden 'blobs.example.net:443 is denied' "$REGISTRY/redirect:ceiling" "$ALICE"
	as_tenant
	pulls "$REGISTRY/redirect:ceiling" "$ALICE"
}

@test "a tenant reaches the host's own addresses only by an address entry, however they are spelt" {
	local host
	as_tenant
	dns_set inner.example.com A 127.0.0.1
	dns_set own.example.com A 203.0.113.254
	refused forbidden 'private or special address' 127.0.0.1:5001/a
	refused forbidden 'private or special address' localhost:5001/a
	for host in inner.example.com own.example.com 0x7f.1 2130706433 '[::ffff:127.0.0.1]'; do
		elsewhere "https://$host:5443/store/{}"
		refused forbidden 'private or special address' "$REGISTRY/redirect:own" "$ALICE"
		refused forbidden 'private or special address' "$REGISTRY/token" "$ALICE"
	done
	refute_registry_saw '^127'

	as_tenant '{"network": {"allow": ["*", "127.0.0.1:5001", "127.0.0.1:5443"]}}'
	pulls 127.0.0.1:5001/granted
	pulls inner.example.com:5443/granted
}

@test "of a name's addresses, only those that pass are dialled" {
	as_tenant '{"network": {"deny": ["203.0.113.21"]}}'
	dns_set "$REGISTRY" A 203.0.113.21 203.0.113.22
	pulls "$REGISTRY/mixed"
	refute_registry_saw '^203.0.113.21'
}

@test "a tenant gets neither another's credentials nor its layers" {
	elsewhere '/store/{}'
	as_tenant
	pulls "$REGISTRY/redirect:private" "$ALICE"
	as_tenant
	refused forbidden 'needs credentials' "$REGISTRY/redirect:private"
	run -0 pull_lines "$REGISTRY/redirect:private" "$ALICE"
	assert_json '.[0].held == 0 and .[-1].type == "done"'
}

@test "an image over the quota is refused before any layer is fetched" {
	as_tenant '{"quotas": {"image_bytes": "150K"}}'
	refused quota_exceeded image_bytes "$REGISTRY/large/a"
	prints 1 grep -c /blobs/ "$TESTNET/registry.log"
	pulls "$REGISTRY/large"
}

@test "the operator's proxy is given checked addresses, and not loopback or its exceptions" {
	with_config "registries: {authorities: $TESTNET/ca.pem}" \
		'network: {proxy: {url: "127.0.0.1:5001", user: u, password: "%41", except: [auth.example.com]}}'
	pulls localhost:5001/direct
	refute_registry_saw CONNECT
	as_tenant '{"network": {"deny": ["203.0.113.22"]}}'
	pulls "$REGISTRY/token:proxied"
	assert_registry_saw "^127.0.0.1 CONNECT 203.0.113.20:443 .*=Basic $(printf u:%%41 | base64)"
	refused forbidden denied blobs.example.net/a
	refute_registry_saw 'CONNECT .*(\.2[12]|example)|^203.* proxy-authorization'
}

@test "a proxy that resolves is given names, within the ceiling" {
	with_config "registries: {authorities: $TESTNET/ca.pem}" \
		'network: {proxy: {url: "localhost:5001", resolve: proxy}}'
	as_tenant '{"network": {"allow": ["registry.example.com"]}}'
	pulls "$REGISTRY/a"
	assert_registry_saw "CONNECT $REGISTRY:443"
	refused forbidden 'not within' blobs.example.net/a
	refute_registry_saw blobs.example
}
