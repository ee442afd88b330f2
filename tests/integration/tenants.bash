# Tenants under test, on a manager that listens on the test network's loopback.

export API_ADDRESS=127.0.0.1:7070

# add_tenant NAME [JSON SETTINGS]: prints a token for it.
add_tenant() {
	api POST /v1/tenants -f -o /dev/null -d "$(jq --arg name "$1" '.name = $name' <<<"${2:-{\}}")" &&
		new_token "{\"tenant\": \"$1\"}"
}

new_token() {
	api POST /v1/tokens -f -d "$1" | jq -nr 'input | .token'
}

# as TOKEN METHOD PATH [CURL OPTION...]: prints the reply's body. An empty token is not sent.
as() {
	curl -sS --max-time $((60 * ${TEST_SLOWNESS:-1})) -H "Authorization:${1:+ Bearer $1}" -X "$2" "http://$API_ADDRESS$3" "${@:4}"
}

# gets STATUS TOKEN METHOD PATH [CURL OPTION...]: leaves the body in $output.
gets() {
	run -0 --separate-stderr as "${@:2}" -w '%{stderr}%{http_code}'
	assert_equal "$3 $4 ${stderr-}" "$3 $4 $1"
}

# session_of TOKEN [JSON-MEMBERS]: prints a new session's id.
session_of() {
	as "$1" POST /v1/sessions -f -d @- <<<"{\"image\": \"busybox\"${2:+, $2}}" | jq -nr 'input | .id'
}
