#!/usr/bin/env bats
# Stored environments, locks and tenants' ceilings, through the API.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness
load ../lib/archives
load tenants

# The test network's own address, and so the manager's.
OWN=203.0.113.254

setup_file() {
	echo 'defaults: {limits: {pids: 500}}' >"$TESTNET/config.yaml"
	start
	import_images
	ROOT=$(new_token '{"tenant": "operator"}')
	export ROOT

	mkdir "$TESTNET/own"
	echo "hello from the host" >"$TESTNET/own/index.html"
	busybox httpd -f -vv -p 8099 -h "$TESTNET/own" >>"$TESTNET/own.log" 2>&1 3>&- 4>&- &
	disown
	eventually curl -fs "http://$OWN:8099/"
}

start() {
	start_manager --listen "$API_ADDRESS" --config "$TESTNET/config.yaml"
}

# store STATUS TOKEN NAME JSON
store() {
	gets "$1" "$2" PUT "/v1/environments/$3" -d "$4"
}

# create TOKEN JSON: sets $id.
create() {
	gets 201 "$1" POST /v1/sessions -d "$2"
	id=$(jq -r .id <<<"$output")
}

# forbids TOKEN JSON CAUSE
forbids() {
	gets 403 "$1" POST /v1/sessions -d "$2"
	assert_output --partial "$3"
}

# inside SCRIPT: runs it in session $id.
inside() {
	sessionctl exec -n -q "$id" -- sh -c "$1"
}

reaches() {
	[[ $(inside "wget -qO- http://$1/") == "hello from "* ]]
}

# cannot_reach HOST REASON: no server hears of it, and the log says why.
cannot_reach() {
	: >"$TESTNET/hosts.log"
	: >"$TESTNET/own.log"
	not inside "wget -qO- http://$1/"
	refute_hosts_saw
	assert_equal "$(<"$TESTNET/own.log")" ""
	eventually was_refused "${1%:*}" "$2"
}

was_refused() {
	assert_json "any(.data[]; .type == \"net.refused\" and .host == \"$1\" and (.reason | contains(\"$2\")))" \
		"$(api GET "/v1/sessions/$id/events")"
}

@test "a version rises only when the content changes, and sessions keep theirs" {
	gets 201 "$ROOT" POST /v1/environments \
		-d '{"name": "job", "image": "busybox", "ttl": "1h", "env": {"A": "one"}}'
	assert_json '.version == 1 and .changed and .env == ["A"] and .network.allow == []'
	gets 409 "$ROOT" POST /v1/environments -d '{"name": "job"}'
	store 200 "$ROOT" job '{"env": {"A": "one"}, "ttl": 3600, "image": "busybox", "mounts": []}'
	assert_json '.version == 1 and (.changed | not)'
	create "$ROOT" '{"environment": "job"}'
	assert_json '.name == null and .ttl == 3600'

	store 200 "$ROOT" job '{"image": "busybox", "ttl": "1h", "env": {"A": "two"}}'
	assert_json '.version == 2 and .changed'
	gets 200 "$ROOT" POST /v1/run \
		-d '{"session": {"environment": "job"}, "exec": {"argv": ["sh", "-c", "echo $A"]}}'
	assert_json '.stdout == "two\n"'
	gets 200 "$ROOT" DELETE /v1/environments/job
	gets 404 "$ROOT" GET /v1/environments/job
	gets 404 "$ROOT" POST /v1/sessions -d '{"environment": "job"}'

	prints one inside 'echo $A'
	gets 200 "$ROOT" GET "/v1/sessions/$id"
	assert_json '.environment == "job" and .environment_version == 1'
}

@test "a bad environment is refused with its cause, and nothing is stored" {
	local status name body cause
	while IFS='|' read -r status name body cause; do
		store "$status" "$ROOT" "$name" "$body"
		assert_output --partial "$cause"
		gets 404 "$ROOT" GET "/v1/environments/$name"
	done <<-'END'
		400|bad|{"netwrok": {}}|network
		400|bad|{"name": "other"}|differs
		400|-bad|{}|not a valid name
		400|bad|{"mounts": [{"source": "in", "target": "/in"}]}|absolute
		400|bad|{"network": {"ceiling": ["*"]}}|only the manager
		400|bad|{"setup": "make"}|setup
		422|bad|{"config": {"networking": {"type": "limited", "allow_mcp_servers": true}}}|allowed_hosts
	END
	gets 400 "$ROOT" POST /v1/environments -d '{}'
	gets 400 "$ROOT" POST /v1/sessions -d '{"environment": 7}'
}

@test "no network setting means no network, and a request adds to its environment" {
	store 201 "$ROOT" closed '{"image": "busybox", "config": {"type": "cloud"}, "env": {"A": "a"}}'
	create "$ROOT" '{"environment": "closed"}'
	cannot_reach api.example.com "allow list"
	inside 'echo mine >/scratch/file'

	create "$ROOT" '{"environment": "closed", "network": {"allow": ["api.example.com"]}, "env": {"B": "b"}}'
	reaches api.example.com
	prints ab inside 'echo $A$B'
	inside '! test -e /scratch/file'

	create "$ROOT" '{"image": "busybox", "network": {"allow": ["example.org"]}, "environment":
		{"config": {"networking": {"type": "limited", "allowed_hosts": ["api.example.com"]}}}}'
	reaches api.example.com
	reaches example.org
	cannot_reach collect.example.net "allow list"
}

@test "tenants have their own environments, listed in pages beside the operator's" {
	local ann bob page="" seen=""
	ann=$(add_tenant ann)
	bob=$(add_tenant bob)
	store 201 "$ROOT" p-shared '{"image": "busybox", "env": {"WHO": "operator"}}'
	store 201 "$ann" p-shared '{"image": "busybox", "env": {"WHO": "ann"}}'
	store 201 "$ann" p-own '{"image": "busybox"}'
	gets 404 "$bob" GET /v1/environments/p-own
	gets 404 "$bob" DELETE /v1/environments/p-own
	gets 404 "$bob" POST /v1/sessions -d '{"environment": "p-own"}'
	gets 403 "$bob" DELETE /v1/environments/p-shared
	create "$ann" '{"environment": "p-shared"}'
	prints ann inside 'echo $WHO'
	create "$bob" '{"environment": "p-shared"}'
	prints operator inside 'echo $WHO'

	while [[ $page != null ]]; do
		gets 200 "$ann" GET "/v1/environments?limit=1${page:+&page=$page}"
		seen+=$(jq -j '.data[] | select(.name | startswith("p-")) | "\(.name):\(.tenant) "' <<<"$output")
		page=$(jq -r .next_page <<<"$output")
	done
	assert_equal "$seen" "p-own:ann p-shared:ann p-shared:operator "
	gets 200 "$bob" GET /v1/environments
	assert_json 'all(.data[]; .tenant == "operator")'
}

@test "no reply, event or log holds a variable's value" {
	local token path
	token=$(add_tenant reader)
	store 201 "$ROOT" keyed '{"image": "busybox", "env": {"KEY": "hunter2"}}'
	refute_output --partial hunter2
	store 201 "$token" mine '{"env": {"KEY": "hunter2"}}'
	store 200 "$token" mine '{"env": {"KEY": "hunter22"}}'
	create "$token" '{"environment": "keyed"}'
	prints hunter2 inside 'echo $KEY'
	gets 200 "$token" DELETE /v1/environments/mine
	refute_output --partial hunter2
	for path in environments{,/keyed} sessions/"$id"{,/events} tenants/reader/events; do
		gets 200 "$token" GET "/v1/$path"
		refute_output --partial hunter2
	done
	assert_json '[.data[] | select(.environment == "mine") | "\(.type) \(.version)"] ==
		["environment.created 1", "environment.changed 2", "environment.removed 2"]'
	not grep -q hunter2 "$SESSIONCTL_ROOT/sessiond.log"
}

@test "a locked environment can be narrowed, and neither widened nor shadowed" {
	local token digest
	token=$(add_tenant locked)
	store 201 "$token" vault '{"image": "busybox"}'
	store 201 "$ROOT" vault '{"image": "busybox", "locked": true, "network": {"allow": ["*.example.com"]}}'
	store 403 "$token" vault '{"image": "busybox"}'
	forbids "$token" '{"environment": "vault", "network": {"allow": ["example.org"]}}' example.org
	forbids "$ROOT" '{"environment": "vault", "env": {"A": "b"}}' "env: "
	forbids "$token" '{"environment": "vault", "limits": {"pids": 501}}' "pids: "

	gets 201 "$token" POST '/v1/images?name=busybox' -T - < <(make_tar 'file a text')
	digest=$(api GET /v1/images/busybox | jq -er .digest)
	assert_json ".digest != \"$digest\""
	create "$token" '{"environment": "vault", "limits": {"pids": 50}, "network": {"allow": ["api.example.com"]}}'
	assert_json ".image_digest == \"$digest\" and .limits.pids == 50 and .locked"
	reaches api.example.com
	cannot_reach mirror.example.com "allow list"

	gets 200 "$token" DELETE /v1/environments/vault
	assert_json '.tenant == "locked"'
	gets 403 "$token" DELETE /v1/environments/vault
}

@test "only the operator's environment gives a tenant a host path or a private address" {
	local token mount="{\"source\": \"$TESTNET/own\", \"target\": \"/in\""
	token=$(add_tenant paths '{"network": {"allow": []}}')
	dns_set db.example.com A 127.0.0.1
	store 403 "$token" granted "{\"mounts\": [$mount}]}"
	forbids "$token" "{\"image\": \"busybox\", \"environment\": {\"mounts\": [$mount}]}}" "host path"
	store 201 "$token" private '{"image": "busybox", "network": {"allow": ["127.0.0.1"]}}'
	forbids "$token" '{"environment": "private"}' ceiling

	store 201 "$ROOT" granted "{\"image\": \"busybox\", \"mounts\": [$mount}],
		\"network\": {\"allow\": [\"db.example.com\", \"127.0.0.1:8099\"]}}"
	forbids "$token" "{\"environment\": \"granted\", \"mounts\": [$mount, \"mode\": \"rw\"}]}" "host path"
	forbids "$token" '{"environment": "granted", "network": {"allow": ["127.0.0.1:22"]}}' ceiling
	create "$token" '{"environment": "granted"}'
	prints "hello from the host" inside 'cat /in/index.html'
	reaches db.example.com:8099
}

@test "a ceiling holds at each connection, and after a restart" {
	local wary trusted round
	local request="{\"image\": \"busybox\", \"network\": {\"allow\": [\"*\", \"$OWN\"]}}"
	wary=$(add_tenant wary '{"network": {"deny": ["collect.example.net", "203.0.113.12"]}}')
	trusted=$(add_tenant trusted "{\"network\": {\"allow\": [\"*\", \"$OWN\"]}}")
	dns_set own.example.com A "$OWN"
	create "$trusted" "$request"
	reaches "$OWN:8099"
	reaches own.example.com:8099
	grep -q url: "$TESTNET/own.log"

	create "$wary" "$request"
	for round in first restarted; do
		if [[ $round == restarted ]]; then
			kill_manager
			start
		fi
		reaches api.example.com
		cannot_reach "$OWN:8099" "operator's grant"
		cannot_reach own.example.com:8099 "operator's grant"
		cannot_reach collect.example.net "deny list"
		cannot_reach example.org "deny list"
	done
}

@test "narrowing a locked range does not open the host's own address" {
	store 201 "$ROOT" range '{"image": "busybox", "locked": true, "network": {"allow": ["203.0.113.0/24"]}}'
	create "$ROOT" "{\"environment\": \"range\", \"network\": {\"allow\": [\"203.0.113.10\", \"$OWN\"]}}"
	reaches 203.0.113.10
	cannot_reach "$OWN:8099" "operator's grant"
}

@test "a tenant's environments are bounded, and go with the tenant" {
	local token
	token=$(add_tenant many '{"quotas": {"request_rate": "unlimited"}}')
	as "$token" PUT '/v1/environments/bulk-[1-1000]' -f -d '{}' >/dev/null
	store 429 "$token" another '{}'
	store 200 "$token" bulk-1 "$(jq -cn '{network: {allow: [range(5000) | "h\(.)"]}}')"
	store 400 "$token" bulk-1 "$(jq -cn '{network: {allow: [range(5001) | "h\(.)"]}}')"

	assert_equal "$(stored_for many)" 1000
	gets 200 "$ROOT" DELETE /v1/tenants/many
	assert_equal "$(stored_for many)" 0
}

stored_for() {
	python3 -c '
import sqlite3, sys
database = sqlite3.connect(f"file:{sys.argv[1]}?mode=ro", uri=True)
print(*database.execute("SELECT count(*) FROM environments WHERE tenant = ?", sys.argv[2:]).fetchone())' \
		"$SESSIONCTL_ROOT/sessiond.db" "$1"
}
