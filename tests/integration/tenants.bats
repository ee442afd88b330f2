#!/usr/bin/env bats
# Tenants, their tokens, quotas and ceilings.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness
load tenants

setup_file() {
	start_manager --listen "$API_ADDRESS"
	import_images
}

@test "a token is shown once, and is nowhere on the disk" {
	local token
	token=$(add_tenant once)
	gets 200 "$token" GET /v1/tokens
	assert_json '.data | length == 1 and .[0].tenant == "once" and (.[0] | has("token") | not)'
	gets 200 "$token" GET /v1/tenants/once/events
	assert_json '[.data[].type] == ["tenant.added", "token.created"]'
	grep -rq once "$SESSIONCTL_ROOT"
	not grep -rq "${token#sdt_}" "$SESSIONCTL_ROOT"
	gets 401 "${token}0" GET /v1/tokens
}

@test "tenants share names, and see only their own sessions and images" {
	local a b mine digest
	a=$(add_tenant ann)
	b=$(add_tenant bob)
	mine=$(session_of "$a" '"name": "job", "labels": {"k": "v"}')
	gets 404 "$b" GET /v1/sessions/job
	session_of "$b" '"name": "job"'
	gets 200 "$b" GET '/v1/sessions?all=true&label=k'
	assert_json '.data == []'
	gets 200 "$b" GET '/v1/sessions?tenant=ann'
	assert_json '.data == []'
	assert_json '.tenant == "ann" and .ttl == 86400 and .idle_timeout == 3600' "$(api GET "/v1/sessions/$mine")"

	gets 201 "$a" POST '/v1/images?name=private' -T - < <(cat "$BUSYBOX_TAR" <(head -c 512 /dev/zero))
	digest=$(jq -r .digest <<<"$output")
	gets 404 "$b" POST /v1/sessions -d '{"image": "private"}'
	gets 404 "$b" POST /v1/sessions -d "{\"image\": \"$digest\"}"
	gets 200 "$b" GET /v1/images
	assert_json '[.data[].names[]] | sort == ["busybox", "tools"]'
	assert_json '.data[] | select(.names == ["busybox"]) | .sessions == 1'
	gets 403 "$b" DELETE /v1/images/tools

	gets 201 "$b" POST /v1/images -T - < <(cat "$BUSYBOX_TAR" <(head -c 512 /dev/zero))
	gets 200 "$a" DELETE /v1/images/private
	gets 201 "$b" POST /v1/sessions -d "{\"image\": \"$digest\"}"
}

@test "a token can be narrowed to one session, and to using it" {
	local token id other whole user
	token=$(add_tenant narrow)
	id=$(session_of "$token" '"name": "mine"')
	other=$(session_of "$token" '"name": "other"')
	whole=$(as "$token" POST /v1/tokens -f -d '{"session": "mine"}' | jq -r .token)
	gets 201 "$token" POST /v1/tokens -d '{"session": "mine", "use_only": true}'
	user=$output

	gets 200 "$(jq -r .token <<<"$user")" POST /v1/sessions/mine/exec -d '{"argv": ["true"]}'
	assert_json ".data[1].by == \"token:$(jq -r .id <<<"$user")\"" "$(api GET "/v1/sessions/$id/events")"
	gets 403 "$(jq -r .token <<<"$user")" PATCH /v1/sessions/mine -d '{"ttl": "9h"}'
	gets 404 "$whole" GET /v1/sessions/other
	gets 404 "$whole" GET "/v1/sessions/$other"
	gets 200 "$whole" GET /v1/sessions
	assert_json '[.data[].name] == ["mine"]'
	gets 200 "$whole" DELETE /v1/sessions/mine

	# The name passes to a new session; the token does not.
	session_of "$token" '"name": "mine"'
	gets 409 "$whole" POST /v1/sessions/mine/exec -d '{"argv": ["true"]}'
}

@test "revoking a token, or its expiry, ends its children and what it has open" {
	local token id child brief
	token=$(add_tenant revoked)
	id=$(session_of "$token")
	child=$(as "$token" POST /v1/tokens -f -d '{}' | jq -r .token)
	as "$child" POST "/v1/sessions/$id/exec" -d '{"argv": ["sleep", "2001"]}' 3>&- &
	eventually prints 1 running 'sleep 2001'
	api DELETE "/v1/tokens/$(as "$token" GET /v1/tokens | jq -r '.data[0].id')" -f
	eventually prints 0 running 'sleep 2001'
	gets 401 "$token" GET /v1/sessions
	gets 401 "$child" GET /v1/sessions

	brief=$(new_token '{"tenant": "revoked", "ttl": "3s"}')
	child=$(as "$brief" POST /v1/tokens -f -d '{"ttl": "1h"}' | jq -r .token)
	as "$child" POST "/v1/sessions/$id/exec" -d '{"argv": ["sleep", "2002"]}' 3>&- &
	eventually prints 1 running 'sleep 2002'
	eventually prints 0 running 'sleep 2002'
	gets 401 "$child" GET /v1/sessions
	gets 401 "$brief" GET /v1/sessions
}

@test "a tenant cannot make a token for another, or raise its own quota" {
	local token
	token=$(add_tenant modest)
	gets 404 "$token" POST /v1/tokens -d '{"tenant": "operator"}'
	gets 404 "$token" POST /v1/tokens -d "{\"session\": \"$(sessionctl create --image busybox)\"}"
	gets 403 "$token" PATCH /v1/tenants/modest -d '{"quotas": {"sessions": 999}}'
	gets 200 "$(new_token '{"tenant": "operator"}')" PATCH /v1/tenants/modest -d '{"quotas": {"sessions": 999}}'
	assert_json '.quotas.sessions == 999'
	assert_json '.quotas.sessions == 256' "$(api PATCH /v1/tenants/modest -d '{"quotas": {"sessions": null}}')"
}

@test "sessions, memory, CPUs and pids over quota are a 429 that starts nothing" {
	local token id limits quota
	token=$(add_tenant small '{"quotas": {"sessions": 2, "memory": "256M", "cpus": 1.5, "pids": 2100}}')
	id=$(session_of "$token" '"limits": {"memory": "128M"}')
	assert_json '.limits.cpus == 1' "$(api GET "/v1/sessions/$id")"
	while read -r quota limits; do
		gets 429 "$token" POST /v1/sessions -d "{\"image\": \"busybox\", \"limits\": $limits}"
		assert_json ".error.code == \"quota_exceeded\" and (.error.message | contains(\"$quota\"))"
	done <<-END
		memory {"memory": "129M", "cpus": 0.5}
		cpus {"memory": "128M"}
		pids {"memory": "128M", "cpus": 0.5, "pids": 2000}
	END
	session_of "$token" '"limits": {"memory": "64M", "cpus": 0.25}'
	gets 429 "$token" POST /v1/run -d '{"exec": {"argv": ["true"]},
		"session": {"image": "busybox", "limits": {"memory": "8M", "cpus": 0.1, "pids": 4}}}'
	gets 200 "$token" GET /v1/tenants/small
	assert_json '.usage.sessions == 2 and .usage.cpus == 1.25'
	gets 200 "$token" GET '/v1/sessions?all=true'
	assert_json '.data | length == 2'
	gets 200 "$token" DELETE "/v1/sessions/$id"
	session_of "$token" '"limits": {"memory": "128M"}'
}

@test "an image over quota is a 429, and is not kept" {
	local token
	token=$(add_tenant tiny '{"quotas": {"image_bytes": "1M"}}')
	gets 429 "$token" POST /v1/images -T - <"$BUSYBOX_TAR"
	assert_json '.error.message | contains("image_bytes")'
	assert_json '.usage.image_bytes == 0' "$(api GET /v1/tenants/tiny)"
	api PATCH /v1/tenants/tiny -f -d '{"quotas": {"image_bytes": "100M"}}'
	gets 201 "$token" POST /v1/images -T - <"$BUSYBOX_TAR"
}

@test "open requests and their rate are bounded for each tenant alone" {
	local token id calm
	calm=$(add_tenant calm)
	token=$(add_tenant chatty '{"quotas": {"connections": 1}}')
	id=$(session_of "$token")
	as "$token" POST "/v1/sessions/$id/exec" -d '{"argv": ["sleep", "2003"]}' 3>&- &
	eventually prints 1 running 'sleep 2003'
	gets 429 "$token" GET /v1/sessions
	gets 200 "$calm" GET /v1/sessions
	sessionctl destroy "$id"
	eventually as "$token" GET /v1/sessions -f

	api PATCH /v1/tenants/chatty -f -d '{"quotas": {"connections": 9, "request_rate": 2}}'
	run -0 as "$token" GET '/v1/sessions?limit=[1-40]' -i
	assert_output --regexp 'HTTP/1.1 200.*HTTP/1.1 429.*Retry-After: 1.*request_rate'
	gets 200 "$calm" GET /v1/sessions
	eventually as "$token" GET /v1/sessions -f
}

@test "only the operator names host paths and grants private addresses" {
	local token entry
	token=$(add_tenant fenced)
	gets 403 "$token" POST /v1/sessions -d '{"image": "busybox", "mounts": [{"source": "/etc", "target": "/m"}]}'
	for entry in 127.0.0.1 10.0.0.0/8; do
		gets 403 "$token" POST /v1/sessions -d "{\"image\": \"busybox\", \"network\": {\"allow\": [\"$entry\"]}}"
	done
	api PATCH /v1/tenants/fenced -f \
		-d '{"network": {"allow": ["*.example.com"], "deny": ["shared.example.com"]}}'
	gets 403 "$token" POST /v1/sessions -d '{"image": "busybox", "network": {"allow": ["collect.example.net"]}}'
	gets 200 "$token" POST /v1/run -d '{"session": {"image": "busybox", "network": {"allow": ["*.example.com"]}},
		"exec": {"argv": ["sh", "-c", "wget -qO- http://api.example.com/; wget -q http://shared.example.com/"]}}'
	assert_json '.stdout == "hello from api.example.com\n" and .refused[0].host == "shared.example.com"'
	refute_hosts_saw shared
}

@test "max_ttl and a locked environment bound a session's life, however it is extended" {
	local token id
	token=$(add_tenant brief '{"max_ttl": "1h"}')
	gets 403 "$token" POST /v1/sessions -d '{"image": "busybox", "ttl": "2h"}'
	id=$(session_of "$token" '"ttl": "1m"')
	gets 200 "$token" PATCH "/v1/sessions/$id" -d '{"ttl": "30m"}'
	gets 403 "$token" PATCH "/v1/sessions/$id" -d '{"ttl": "61m"}'
	gets 403 "$token" PATCH "/v1/sessions/$id" -d '{"ttl": 0}'

	api PUT /v1/environments/cell -f -d '{"image": "busybox", "ttl": "10m", "idle_timeout": "2m", "locked": true}'
	id=$(session_of "$token" '"environment": "cell", "ttl": "1m"')
	gets 200 "$token" PATCH "/v1/sessions/$id" -d '{"ttl": "5m", "idle_timeout": "1m"}'
	gets 403 "$token" PATCH "/v1/sessions/$id" -d '{"ttl": "11m"}'
	gets 403 "$token" PATCH "/v1/sessions/$id" -d '{"idle_timeout": 0}'
}

@test "a removed tenant loses its tokens and images, and keeps its log and its name" {
	local token id digest
	token=$(add_tenant leaving)
	gets 201 "$token" POST /v1/images -T - < <(cat "$BUSYBOX_TAR" <(head -c 1024 /dev/zero))
	digest=$(jq -r '.digest[7:]' <<<"$output")
	[[ -n $(find "$SESSIONCTL_ROOT/images" -maxdepth 3 -name "*$digest") ]]
	id=$(session_of "$token")
	assert_json '.error.code == "conflict"' "$(api DELETE /v1/tenants/leaving)"
	sessionctl destroy "$id"
	api DELETE /v1/tenants/leaving -f
	gets 401 "$token" GET /v1/sessions
	prints '' find "$SESSIONCTL_ROOT/images" -maxdepth 3 -name "*$digest"
	assert_json '.data[-1].type == "tenant.removed"' "$(api GET /v1/tenants/leaving/events)"
	not add_tenant leaving
	not new_token '{"tenant": "leaving"}'
}
