#!/usr/bin/env bats
# Serving the console's files, and `sessionctl console`. console.bats has the page itself.

load ../lib/harness
load ../lib/remote

setup_file() {
	start_remote_manager
}

setup() {
	OUT=$BATS_TEST_TMPDIR/out
	unset BROWSER DISPLAY WAYLAND_DISPLAY SUDO_USER SUDO_UID
}

teardown() {
	[[ -z ${COMMAND-} ]] || kill "$COMMAND" 2>/dev/null || true
}

# Sets $COMMAND to its pid, $URL and $CODE.
open_console() {
	sessionctl console >"$OUT" 2>"$OUT.err" 3>&- &
	COMMAND=$!
	eventually grep -qs '^Code:' "$OUT"
	URL=$(awk '$1 == "Address:" { print $2 }' "$OUT")
	CODE=$(awk '$1 == "Code:" { print $2 }' "$OUT")
}

# with SECRET METHOD PATH [CURL OPTION...]: a request to that console.
with() {
	curl -sS -X "$2" -H "Authorization: Bearer $1" "${URL%/console/}$3" "${@:4}"
}

status_with() {
	with "$@" -o /dev/null -w '%{http_code}'
}

# A browser that notes its arguments.
fake_browser() {
	export BROWSER=$BATS_TEST_TMPDIR/browser
	printf '#!/bin/sh\necho "$@" >%s\n' "$OUT.arguments" >"$BROWSER"
	chmod +x "$BROWSER"
}

@test "the front serves every file whole, with no token and while the manager is stopped" {
	local file differing=
	kill -STOP "$(manager_pid)"
	for file in "$REPO"/runtime/api/console/*.{js,css,svg}; do
		anonymous GET "/console/${file##*/}" | cmp -s - "$file" || differing+=" $file"
	done
	run anonymous GET /console/ -i
	kill -CONT "$(manager_pid)"
	assert_equal "$differing" ""
	assert_output --partial "Content-Security-Policy: default-src 'none'; script-src 'self';"
	assert_output --partial "frame-ancestors 'none'"
	assert_output --partial "Referrer-Policy: no-referrer"
	assert_output --partial "</html>"
	anonymous GET /nodes/n1/console/ | cmp - "$REPO/runtime/api/console/index.html"
}

@test "nothing else is served without a token" {
	local path
	for path in /console/tsconfig.json /console/../v1/sessions /console/main.js/ /consoles; do
		prints 401 anonymous GET "$path" --path-as-is -o /dev/null -w '%{http_code}'
	done
	prints 401 anonymous POST /console/ -o /dev/null -w '%{http_code}'
}

@test "the code works once, and its token only there and only for what the page does" {
	local key
	open_console
	[[ $URL == http://127.0.0.1:*/console/ ]]
	prints 401 status_with "$TOKEN" GET /v1/sessions
	prints 403 status_with "$CODE" GET /v1/sessions -H 'Host: rebound.example.net'
	prints 403 status_with '' GET /console/ -H 'Host: rebound.example.net'
	key=$(with "$CODE" GET /v1/sessions | jq -er .token)
	prints 401 status_with "$CODE" GET /v1/sessions
	prints 200 status_with "$key" GET /v1/sessions
	prints 403 status_with "$key" POST /v1/tokens -d '{"tenant": "operator"}'
	prints 403 status_with "$key" POST /v1/sessions -d '{"image": "busybox"}'
	prints 403 status_with "$key" POST /v1/console
	TOKEN=$key prints 401 remote GET /v1/sessions -o /dev/null -w '%{http_code}'
	not grep -rqF -e "$key" -e "$CODE" "$SESSIONCTL_ROOT"

	kill -KILL "$COMMAND"
	eventually not curl -s "$URL"
}

@test "the browser gets a private file, not the code, and the file goes once it is used" {
	local file
	fake_browser
	open_console
	eventually test -s "$OUT.arguments"
	file=$(<"$OUT.arguments")
	prints "600 $(id -un)" stat -c '%a %U' "$file"
	grep -qF "$URL#code=$CODE" "$file"
	with "$CODE" GET /v1/sessions -f
	eventually test ! -e "$file"
}

@test "the file goes with the command too" {
	fake_browser
	open_console
	eventually test -s "$OUT.arguments"
	kill "$COMMAND"
	eventually test ! -e "$(<"$OUT.arguments")"
}

@test "under sudo, the file and the browser are the user's" {
	needs_root "it stands in for sudo"
	local folder
	folder=$(mktemp -d -p /tmp)
	chmod 1777 "$folder"
	# shellcheck disable=SC2016 # for the script to expand
	printf '#!/bin/sh\ngrep -q code= "$1" && id -un >%s/reader\n' "$folder" >"$folder/browser"
	chmod 755 "$folder/browser"
	SUDO_USER=nobody SUDO_UID=$(id -u nobody) TMPDIR=$folder BROWSER=$folder/browser open_console
	eventually prints nobody cat "$folder/reader"
	rm -r "$folder"
}

@test "a browser that cannot be started leaves the console open" {
	BROWSER=/no/such/browser open_console
	eventually grep -q 'cannot run /no/such/browser.*open the address yourself' "$OUT.err"
	prints 200 status_with "$CODE" GET /v1/sessions
}

@test "a console closes when its time is up, which is 8 hours at most" {
	run api POST /v1/console -d '{"ttl": "50ms"}'
	assert_json '.console.reason == "unused"' "${lines[1]}"
	not curl -s "$(jq -r .url <<<"${lines[0]}")"
	run api POST /v1/console -d '{"ttl": "9h"}'
	assert_json '.error.code == "invalid"'
}

@test "for a remote manager it prints the address, without the token" {
	SESSIONCTL_HOST=https://node.example.com:8443/a SESSIONCTL_TOKEN=$TOKEN \
		run --separate-stderr -0 sessionctl console
	assert_output https://node.example.com:8443/a/console/
}

@test "the manager can shut down with a console open" {
	new_root
	open_console
	sessionctl shutdown
	ends_with 1 "$COMMAND"
	grep -q 'the console is closed' "$OUT.err"
}
