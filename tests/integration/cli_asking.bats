# Changing a session's hosts from the command line, and being asked in place on a terminal.
# shellcheck disable=SC2030,SC2031,SC2154 # helpers set id, anew in each test

load ../lib/harness
load network

QUESTION='asks to connect to api.example.com:443'
CURL=(curl -sS https://api.example.com/)

setup() {
	reset_hosts
	cd "$BATS_TEST_TMPDIR" || return
}

# at_terminal COMMAND...: starts it as $client. What it shows goes to ./screen, and `press` types.
at_terminal() {
	mkfifo keys
	TERM=xterm SHELL=$BASH script -qefc "${*@Q}" /dev/null <>keys >screen 3>&- &
	client=$!
}

press() {
	printf '%s\r' "$1" >keys
}

# code N: waits for the Nth prompt, and prints the number that a yes has to include.
code() {
	eventually prints "$1" grep -ac 'then Enter' screen >&2
	grep -aoP 'y\K\d+(?= allows it once)' screen | tail -n 1
}

await_request() {
	eventually eval "sessionctl approvals --json $id | jq -e 'length == 1'" >/dev/null
	request=$(sessionctl approvals --json "$id" | jq -r '.[0].id')
}

@test "approved in place once, curl goes on, and the next connection asks again" {
	session --unlisted ask --name job
	at_terminal sessionctl exec job -- sh -c "${CURL[*]}; ${CURL[*]}"
	number=$(code 1)
	refute_dns_saw
	press "y$number"
	number=$(code 2)
	press n
	ends_with 35 "$client"
	run -0 cat screen
	assert_output --regexp "session job $QUESTION.*allowed once.*hello from.*$QUESTION.*denied"
}

@test "approved in place for the session, run -t asks only once" {
	at_terminal sessionctl run -t "${TOOLS[@]}" --unlisted ask -- sh -c "${CURL[*]}; ${CURL[*]}"
	press "a$(code 1)"
	ends_with 0 "$client"
	prints 2 grep -ac 'hello from api.example.com' screen
	prints 1 grep -ac "$QUESTION" screen
}

@test "denied in place, curl is refused and nothing leaves" {
	run -35 on_terminal 24x80 'await:then Enter' type:$'n\r' -- \
		sessionctl run "${TOOLS[@]}" --unlisted ask -- "${CURL[@]}"
	assert_output --regexp "$QUESTION.*denied.*refused api.example.com:443"
	refute_dns_saw
	refute_hosts_saw
}

@test "a yes without the number is never enough" {
	run -35 on_terminal 24x80 'await:then Enter' type:$'y\r' 'await:then Enter' type:$'yes\r' \
		'await:then Enter' type:$'y1\r' -- sessionctl run "${TOOLS[@]}" --unlisted ask -- "${CURL[@]}"
	refute_hosts_saw
}

@test "unanswered in place, it times out and the terminal is given back" {
	run -35 on_terminal 24x80 -- \
		sessionctl run "${TOOLS[@]}" --unlisted ask --ask-timeout $((3 * ${TEST_SLOWNESS:-1})) -- "${CURL[@]}"
	assert_output --regexp "$QUESTION.*no answer came in time.*refused api.example.com:443"
	refute_dns_saw
	refute_hosts_saw
}

@test "Ctrl-C at the question interrupts the command" {
	run -130 on_terminal 24x80 'await:then Enter' type:$'\003' -- \
		sessionctl run "${TOOLS[@]}" --unlisted ask -- "${CURL[@]}"
	refute_hosts_saw
}

@test "approve from elsewhere ends the question" {
	session --unlisted ask --name elsewhere
	at_terminal sessionctl exec "$id" -- "${CURL[@]}"
	code 1
	await_request
	run -0 sessionctl approvals
	assert_line --index 1 --regexp "^$request +elsewhere +operator .* 443 +api.example.com$"
	prints "$request" sessionctl approve --scope session "$request"
	ends_with 0 "$client"
	grep -aq 'allowed for the session' screen
	prints 'hello from api.example.com' inside "${CURL[@]}"
}

@test "with no terminal nothing is asked, and deny decides" {
	session --unlisted ask
	sessionctl exec -n "$id" -- "${CURL[@]}" </dev/null >out 2>&1 3>&- &
	client=$!
	await_request
	prints "$request" sessionctl deny "$request"
	ends_with 35 "$client"
	run -1 grep -a "$QUESTION" out
	run -1 sessionctl approve "$request"
}

@test "what events --suggest prints, allow takes and revoke takes back" {
	session
	cannot_reach api.example.com
	prints api.example.com:80 sessionctl events --suggest "$id"
	prints '' sessionctl allow "$id" "$(sessionctl events --suggest "$id")"
	reaches api.example.com
	run -0 sessionctl revoke "$id" api.example.com:80 api.exmaple.com
	assert_output --partial 'api.exmaple.com was not allowed'
	cannot_reach api.example.com
}

@test "charge adds up, and a spent budget refuses" {
	session --budget cost=1
	prints 0.25 sessionctl charge "$id" 0.25
	inside true
	run -1 sessionctl charge "$id" 1
	run -125 inside true
	assert_output --partial budget
}

@test "a secret's value comes from a pipe or unseen from a terminal, and is never shown" {
	prints KEY sessionctl secret set KEY --host api.example.com <<<sesame
	run -0 on_terminal 24x80 'await:not shown' type:$'sesame2\r' -- sessionctl secret set KEY
	refute_output --partial sesame
	run -0 sessionctl secret ls
	assert_line --index 1 --regexp '^KEY +2 .* api.example.com'
	run -2 sessionctl secret set KEY=sesame
	refute_output --partial sesame
	run -0 sessionctl run --image busybox --allow api.example.com --secret KEY -- env
	assert_line --regexp '^KEY=.'
	refute_output --partial sesame
	prints KEY sessionctl secret rm KEY
}
