# Calling the routes for files, ports and volumes.

# Unless a file says otherwise, each test has a session of its own in $S.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	S=$(new_session '"scratch": "32M"')
}

teardown() {
	api DELETE "/v1/sessions/$S" >/dev/null
}

# new_session [JSON MEMBERS]: prints the id of a new busybox session.
new_session() {
	api POST /v1/sessions --fail-with-body -d "{\"image\": \"busybox\"${1:+, $1}}" |
		jq -nr 'input | .id // (.error | halt_error)'
}

# answers STATUS METHOD PATH [CURL OPTION...]: leaves the body in $output.
answers() {
	run -0 --separate-stderr api "${@:2}" -g --max-time $((60 * ${TEST_SLOWNESS:-1})) -w '%{stderr}%{http_code}'
	[[ ${stderr-} == "$1" ]] || fail "$2 $3: expected $1, got ${stderr-}: ${output-}"
}

# files STATUS METHOD REST [CURL OPTION...]: the same, under the files of the session $S.
files() {
	answers "$1" "$2" "/v1/sessions/$S/files$3" "${@:4}"
}

# fetch REST: prints a download from $S.
fetch() {
	api GET "/v1/sessions/$S/files$1" -f
}

# inside SCRIPT [EXEC OPTION...]: runs it in $S.
inside() {
	sessionctl exec -n "${@:2}" "$S" -- sh -c "$1"
}

# says TEXT: the error in $output holds it.
says() {
	output=$(jq -r '.error | .message + "; " + .remedy' <<<"${output-}") assert_output --partial "$1"
}

# logged FILTER: true of the list of the events of $S.
logged() {
	assert_json ".data | $1" "$(api GET "/v1/sessions/$S/events?limit=1000")"
}

# manager_peak_is_small: under 64 MiB, unless a sanitizer's own memory hides the figure.
manager_peak_is_small() {
	grep -q libasan "/proc/$(manager_pid)/maps" ||
		assert [ "$(peak_kib "$(manager_pid)")" -lt 65536 ]
}
