#!/usr/bin/env bats
# Every route, with every kind of token that should not get through. A new route needs a row here.
# Sanitized by --asan alone: openapi.bats draws every route under the sanitizers too.

load ../lib/harness
load tenants

# ROUTE | the request that aims at the victim's objects | its body | the stranger's status
requests() {
	cat <<-END
		POST /v1/sessions|/v1/sessions|{"environment": "victim-env"}|404
		POST /v1/sessions|/v1/sessions|{"image": "victim-image"}|404
		GET /v1/sessions|/v1/sessions?all=true||200
		GET /v1/sessions/*|/v1/sessions/$SESSION||404
		GET /v1/sessions/*|/v1/sessions/victim-session||404
		PATCH /v1/sessions/*|/v1/sessions/$SESSION|{"ttl": "1h"}|404
		POST /v1/sessions/*/pause|/v1/sessions/$SESSION/pause||404
		POST /v1/sessions/*/resume|/v1/sessions/$SESSION/resume||404
		GET /v1/sessions/*/events|/v1/sessions/$SESSION/events||404
		POST /v1/sessions/*/exec|/v1/sessions/$SESSION/exec|{"argv": ["true"]}|404
		GET /v1/sessions/*/execs|/v1/sessions/$SESSION/execs||404
		GET /v1/sessions/*/execs/*|/v1/sessions/$SESSION/execs/$EXEC||404
		POST /v1/sessions/*/execs/*/signal|/v1/sessions/$SESSION/execs/$EXEC/signal||404
		GET /v1/sessions/*/files|/v1/sessions/$SESSION/files?path=/etc/passwd||404
		PUT /v1/sessions/*/files|/v1/sessions/$SESSION/files?path=/tmp/f|x|404
		DELETE /v1/sessions/*/files|/v1/sessions/$SESSION/files?path=/tmp/f||404
		GET /v1/sessions/*/files/tree|/v1/sessions/$SESSION/files/tree?path=/tmp||404
		PUT /v1/sessions/*/files/tree|/v1/sessions/$SESSION/files/tree?path=/tmp|x|404
		GET /v1/sessions/*/files/stat|/v1/sessions/$SESSION/files/stat?path=/tmp||404
		GET /v1/sessions/*/files/list|/v1/sessions/$SESSION/files/list?path=/tmp||404
		POST /v1/sessions/*/files/mkdir|/v1/sessions/$SESSION/files/mkdir?path=/tmp/d||404
		POST /v1/sessions/*/files/move|/v1/sessions/$SESSION/files/move?path=/tmp/f&to=/tmp/g||404
		POST /v1/sessions/*/tools/*|/v1/sessions/$SESSION/tools/ping|{}|404
		POST /v1/hold|/v1/hold|{"image": "victim-image"}|404
		GET /v1/sessions/*/ports/*|/v1/sessions/$SESSION/ports/80||404
		POST /v1/sessions/*/allow|/v1/sessions/$SESSION/allow|{"hosts": ["a.example.com"]}|404
		PUT /v1/sessions/*/hosts|/v1/sessions/$SESSION/hosts|{"allow": [], "deny": []}|404
		POST /v1/sessions/*/revoke|/v1/sessions/$SESSION/revoke|{"hosts": ["a.example.com"]}|404
		POST /v1/sessions/*/mocks|/v1/sessions/$SESSION/mocks|{"host": "a.example.com", "port": 9}|403
		POST /v1/sessions/*/events/sync|/v1/sessions/$SESSION/events/sync||404
		POST /v1/sessions/*/charge|/v1/sessions/$SESSION/charge|{"cost": 1}|404
		GET /v1/approvals|/v1/approvals||200
		GET /v1/approvals/*|/v1/approvals/$APPROVAL||404
		POST /v1/approvals/*/approve|/v1/approvals/$APPROVAL/approve||404
		POST /v1/approvals/*/deny|/v1/approvals/$APPROVAL/deny||404
		DELETE /v1/sessions/*|/v1/sessions/$SESSION||404
		POST /v1/run|/v1/run|{"session": {"image": "victim-image"}, "exec": {"argv": ["true"]}}|404
		POST /v1/volumes|/v1/volumes|{"name": "plain", "size": "16M"}|201
		GET /v1/volumes|/v1/volumes||200
		GET /v1/volumes/*|/v1/volumes/victim-volume||404
		DELETE /v1/volumes/*|/v1/volumes/victim-volume||404
		POST /v1/images|/v1/images?digest=$DIGEST|not an archive|400
		POST /v1/images/pull|/v1/images/pull|{}|400
		POST /v1/images/build|/v1/images/build|{"image": "victim-image", "setup": ["true"]}|404
		POST /v1/sessions/*/snapshot|/v1/sessions/$SESSION/snapshot||404
		POST /v1/images/prune|/v1/images/prune||200
		GET /v1/images/*/export|/v1/images/$DIGEST/export||404
		GET /v1/images|/v1/images||200
		GET /v1/images/*|/v1/images/$DIGEST||404
		DELETE /v1/images/*|/v1/images/victim-image||404
		POST /v1/environments|/v1/environments|{"name": "plain"}|201
		GET /v1/environments|/v1/environments||200
		GET /v1/environments/*|/v1/environments/victim-env||404
		DELETE /v1/environments/*|/v1/environments/victim-env||404
		PUT /v1/environments/*|/v1/environments/plain|{}|200
		GET /v1/secrets|/v1/secrets||200
		GET /v1/secrets/*|/v1/secrets/victim_key||404
		DELETE /v1/secrets/*|/v1/secrets/victim_key||404
		PUT /v1/secrets/*|/v1/secrets/victim_key|{"value": "with no hosts, only a rotation"}|400
		POST /v1/sessions|/v1/sessions|{"image": "busybox", "secrets": ["victim_key"]}|404
		POST /v1/tenants|/v1/tenants|{"name": "new"}|403
		GET /v1/tenants|/v1/tenants||200
		GET /v1/tenants/*|/v1/tenants/victim||404
		PATCH /v1/tenants/*|/v1/tenants/victim|{}|403
		DELETE /v1/tenants/*|/v1/tenants/victim||403
		GET /v1/tenants/*/events|/v1/tenants/victim/events||404
		POST /v1/tokens|/v1/tokens|{"tenant": "victim"}|404
		POST /v1/tokens|/v1/tokens|{"session": "$SESSION"}|404
		GET /v1/tokens|/v1/tokens||200
		DELETE /v1/tokens/*|/v1/tokens/$TOKEN_ID||404
		GET /healthz|/healthz||200
		GET /metrics|/metrics||403
		POST /v1/console|/v1/console||403
		GET /v1/doctor|/v1/doctor||403
		GET /v1/node|/v1/node||403
		POST /v1/node/drain|/v1/node/drain||403
		DELETE /v1/node/drain|/v1/node/drain||403
		POST /v1/shutdown|/v1/shutdown||403
	END
}

waiting_approval() {
	api GET /v1/approvals | jq -er '.data[0].id'
}

# An ordinary user's manager has no volumes.
servable_requests() {
	requests | awk -F'|' -v uid="$EUID" 'uid == 0 || $1 !~ /\/volumes/'
}

setup_file() {
	start_manager --listen "$API_ADDRESS"
	VICTIM=$(add_tenant victim)
	TOKEN_ID=$(as "$VICTIM" GET /v1/tokens -f | jq -r '.data[0].id')
	DIGEST=$(cat "$BUSYBOX_TAR" <(head -c 512 /dev/zero) |
		as "$VICTIM" POST '/v1/images?name=victim-image' -f -T - | jq -r .digest)
	as "$VICTIM" PUT /v1/environments/victim-env -f -d '{"image": "victim-image"}'
	((EUID != 0)) || as "$VICTIM" POST /v1/volumes -f -d '{"name": "victim-volume", "size": "16M"}'
	as "$VICTIM" PUT /v1/secrets/victim_key -f -d '{"value": "value", "hosts": ["api.example.com"]}'
	sessionctl image import "$BUSYBOX_TAR" --name busybox
	SESSION=$(as "$VICTIM" POST /v1/sessions -f \
		-d '{"environment": "victim-env", "name": "victim-session",
			"network": {"unlisted": "ask", "ask_timeout": "1h"}}' | jq -r .id)
	EXEC=$(sessionctl exec -d "$SESSION" httpd -f)
	sessionctl exec -d "$SESSION" wget http://victim.example.net/
	eventually waiting_approval
	APPROVAL=$(waiting_approval)
	export VICTIM TOKEN_ID DIGEST SESSION EXEC APPROVAL
}

# ask STATUS TOKEN ROUTE PATH BODY
ask() {
	local upgrade=()
	[[ $3 != */ports/* ]] || upgrade=(-H 'Connection: Upgrade' -H 'Upgrade: sessiond-port/1')
	gets "$1" "$2" "${3%% *}" "$4" ${5:+-d "$5"} "${upgrade[@]}"
}

victims_state() {
	local list
	for list in sessions "sessions/$SESSION/events" "sessions/$SESSION/execs" images environments \
		volumes tokens approvals secrets; do
		as "$VICTIM" GET "/v1/$list" -f
	done
	as "$VICTIM" GET '/v1/tenants/victim/events?limit=1000' -f |
		jq -c '.data[] | select(.type | startswith("request.") | not)' # a refusal changes nothing else
}

@test "the table covers every route, and no other" {
	prints "$(sessiond --routes | cut -d' ' -f1,2 | sort)" sort -u < <(requests | cut -d'|' -f1)
}

@test "with no token, or a revoked one, every route but /healthz is a 401" {
	local revoked route path body token before
	revoked=$(new_token '{"tenant": "victim"}')
	gets 200 "$revoked" GET "/v1/sessions/$SESSION"
	api DELETE "/v1/tokens/$(as "$revoked" GET /v1/tokens | jq -r '.data[-1].id')" -f
	before=$(victims_state)
	while IFS='|' read -r route path body _; do
		[[ $path != /healthz ]] || continue
		for token in '' "$revoked"; do
			ask 401 "$token" "$route" "$path" "$body"
			assert_json '.error.code == "unauthorized"'
		done
	done < <(requests)
	prints "$before" victims_state
}

@test "another tenant finds nothing, learns nothing and changes nothing" {
	local stranger route path body expected before
	stranger=$(add_tenant stranger)
	before=$(victims_state)
	while IFS='|' read -r route path body expected; do
		ask "$expected" "$stranger" "$route" "$path" "$body"
		refute_output --partial 'no route'
		((expected >= 400)) || refute_output --regexp "victim|$SESSION|$DIGEST|$TOKEN_ID"
	done < <(servable_requests)
	prints "$before" victims_state
}

@test "the owner finds what the stranger did not" {
	local route path expected
	while IFS='|' read -r route path _ expected; do
		if [[ $route == GET* && $route != */ports/* && $expected == 404 ]]; then
			gets 200 "$VICTIM" GET "$path" -o /dev/null
		fi
	done < <(servable_requests)
}

@test "a narrowed token reaches only its own session, and use_only changes nothing" {
	local own whole user route path body needs before
	own=$(as "$VICTIM" POST /v1/sessions -f -d '{"environment": "victim-env"}' | jq -r .id)
	whole=$(new_token "{\"session\": \"$own\"}")
	user=$(new_token "{\"session\": \"$SESSION\", \"use_only\": true}")
	before=$(victims_state)
	while IFS='|' read -r route path body _; do
		if [[ $route == */snapshot || $route == */mocks ]]; then
			ask 403 "$whole" "$route" "$path"
		elif [[ $route == *' /v1/sessions/*'* || $route == *' /v1/approvals/*'* ]]; then
			ask 404 "$whole" "$route" "$path" "$body"
		elif [[ $route =~ ^GET\ /(v1/sessions|v1/approvals|healthz)$ ]]; then
			ask 200 "$whole" "$route" "$path"
			refute_output --partial "$SESSION"
		else
			ask 403 "$whole" "$route" "$path" "$body"
		fi
		needs=$(sessiond --routes | grep -F "$route " | cut -d' ' -f3)
		[[ $needs == use ]] || ask 403 "$user" "$route" "$path" "$body"
	done < <(requests)
	prints "$before" victims_state
	run -0 sessiond --routes
	refute_line --regexp '^(DELETE|PATCH) /v1/sessions/\* use$'
	refute_line --regexp '/(pause|resume|allow|revoke|hosts|charge|approve|deny|snapshot) use$'
}
