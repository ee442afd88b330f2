#!/usr/bin/env bats
# sessionctl mcp, and the cell.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions
# shellcheck disable=SC2030,SC2031 # each test sets its own SESSION

load ../lib/harness

# tool NAME ARGUMENTS [ID]
tool() {
	printf '{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{"name":"%s","arguments":%s}}\n' \
		"${3:-1}" "$1" "$2"
}

# ask NAME ARGUMENTS: one call in $SESSION. Prints its text, and fails if it is a tool error.
ask() {
	tool "$@" | sessionctl mcp --tools --session "$SESSION" |
		jq -nj 'input.result | .content[0].text, (select(.isError) | "" | halt_error(1))'
}

cell() {
	SESSION=$(sessionctl create --environment cell "$@")
}

outcomes() {
	sessionctl events --json "$1" |
		jq -rs 'map(select(.type == "tool.finished") | "\(.tool):\(.outcome)") | join(" ")'
}

end_of() {
	sessionctl inspect --json "$1" | jq -r .end_reason
}

# Starts a server that reads descriptor 7, and writes to $ANSWERS.
start_server() {
	ANSWERS=$BATS_TEST_TMPDIR/answers
	mkfifo "$BATS_TEST_TMPDIR/requests"
	sessionctl mcp "$@" <"$BATS_TEST_TMPDIR/requests" >"$ANSWERS" 3>&- &
	SERVER=$!
	exec 7>"$BATS_TEST_TMPDIR/requests"
}

# drive_cell [PREFIX...]
drive_cell() {
	need_node 20
	dns_set example.com A 203.0.113.10
	[[ ! -e /tmp/escape.txt ]] || skip "this host has a /tmp/escape.txt of its own"
	"$@" node "$NODE_TESTS/mcp-cell.js" /tmp/escape.txt
	[[ ! -e /tmp/escape.txt ]]
	assert_hosts_saw '^tls 203.0.113.10:443 example.com$'
	refute_hosts_saw '203\.0\.113\.11'
	assert_json '(map(select(.type == "tool.called")) | length == 26)
		and (map(select(.outcome == "blocked") | .tool) == ["exec", "fetch", "list"])
		and any(.text == "so far so good") and any(.type == "net.refused")
		and last.type == "session.ended"' "$("$@" sessionctl events --json sdk | jq -s .)"
}

@test "the SDK's client is held in the cell, and the log lists every call" {
	drive_cell
}

@test "so it is for an ordinary user" {
	needs_root "it changes user"
	use_user alice
	as_user sessiond --root "$SESSIONCTL_ROOT" --daemon
	drive_cell as_user
}

@test "each revision is negotiated, and what is malformed is a protocol error" {
	local meta='"_meta":{"io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/protocolVersion"'
	local request filter next=0 filters=()
	while IFS='|' read -r request filter; do
		printf '%s\r\n' "$request"
		[[ -z $filter ]] || filters+=("$filter")
	done >"$BATS_TEST_TMPDIR/in" <<-EOF
		{"jsonrpc":"2.0","id":"a","method":"initialize","params":{"protocolVersion":"2025-06-18"}}|.id == "a" and .result.protocolVersion == "2025-06-18"
		{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"1999"}}|.result.protocolVersion == "2025-11-25"
		{"jsonrpc":"2.0","method":"notifications/initialized"}|
		{"jsonrpc":"2.0","id":1,"method":"tools/list"}|[.result.tools[].name] == ["sb_write","sb_read","sb_list","sb_note","sb_ping"]
		{"jsonrpc":"2.0","id":1,"method":"server/discover","params":{$meta:"2026-07-28"}}}|.result.supportedVersions[0] == "2026-07-28"
		{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{$meta:"2026-07-28"}}}|.result.resultType == "complete" and .result.ttlMs == 0
		{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{$meta:"2099-01-01"}}}|.error.code == -32022 and .error.data.requested == "2099-01-01"
		{"jsonrpc":"2.0","id":1,"method":"ping","params":{$meta:"2026-07-28"}}}|.error.code == -32601
		{"jsonrpc":"2.0","id":1,"method":"server/discover"}|.error.code == -32602
		{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":{"io.modelcontextprotocol/clientCapabilities":{}}}}|.error.code == -32602
		|
		{"jsonrpc":|.error.code == -32700
		{"id":1,"method":"ping"}|.error.code == -32600
		{"jsonrpc":"2.0","id":null,"method":"ping"}|.error.code == -32600
		{"jsonrpc":"2.0","id":1,"method":"resources/list"}|.error.code == -32601
		{"jsonrpc":"2.0","id":1,"result":{}}|
		$(tool sb_ping '[]')|.error.code == -32602
		[{"jsonrpc":"2.0","id":1,"method":"ping"},$(tool sb_exec '{"command":"id"}' 2)]|.[0].result == {} and .[1].result.isError
	EOF
	run -0 --separate-stderr sessionctl mcp --name plain <"$BATS_TEST_TMPDIR/in"
	assert_equal "${#lines[@]}" "${#filters[@]}"
	for filter in "${filters[@]}"; do
		assert_json "$filter" "${lines[next++]}"
	done
	assert_output --partial 'E_SANDBOX: the exec tool is not among those offered (--tools)'
	prints exec:blocked outcomes plain
}

@test "the cell is listed once, and a stored one takes its place" {
	run -0 sessionctl environment ls
	assert_line --regexp '^cell +operator +0 '
	run -1 sessionctl environment rm cell
	assert_output --partial 'comes with the manager'
	sessionctl environment apply --name cell - <<<'{exec: false, budget: {calls: 3}}'
	run -0 sessionctl environment ls
	assert_equal "${#lines[@]}" 2
	assert_line --regexp '^cell +operator +1 '
	run -0 sessionctl mcp -q < <(tool sb_ping '{}')
	sessionctl environment rm cell
	assert_json '.result.structuredContent.calls_left == 2'
}

@test "a cell has no snapshot, and goes on with its files" {
	cell
	ask sb_write '{"path":"f","content":"kept"}'
	run -1 sessionctl snapshot "$SESSION" nothing
	assert_output --partial 'has no image for a snapshot to build on'
	sessionctl cp "$SESSION:f" "$BATS_TEST_TMPDIR/f"
	prints kept cat "$BATS_TEST_TMPDIR/f"
}

@test "a line that is too long is refused, and the next is served" {
	run -0 sessionctl mcp -q < <(head -c 17M /dev/zero && echo && tool sb_ping '{}')
	assert_json '.error.code == -32600' "${lines[0]}"
	assert_json '.result.structuredContent.calls == 1' "${lines[1]}"
}

@test "files are written, edited and read in parts, in the order asked" {
	cell
	run -0 sessionctl mcp --tools edit --session "$SESSION" < <(
		tool sb_write '{"path":"a/f","content":"é é x"}'
		tool sb_edit '{"path":"a/f","old_text":"x","new_text":"y"}'
		tool sb_read '{"path":"a/f"}'
	)
	assert_json '.result.content[0].text == "é é y"' "${lines[2]}"
	run -1 ask sb_edit '{"path":"a/f","old_text":"é","new_text":""}'
	assert_output --regexp '^old_text is in the file more than once'
	run -1 ask sb_edit '{"path":"a/f","old_text":"z","new_text":""}'
	prints $'é \n[more follows: read on with offset 3]' ask sb_read '{"path":"a/f","limit":4}'
	prints 'é y' ask sb_read '{"path":"a/f","offset":3.0}'
	ask sb_edit '{"path":"a/f","old_text":"é ","new_text":"","replace_all":true}'
	prints y ask sb_read '{"path":"a/f"}'
	ask sb_write '{"path":"b","content":"/wA=","encoding":"base64"}'
	prints $'[not UTF-8, so in base64]\n/wA=' ask sb_read '{"path":"b"}'
	prints 'wrote 0 bytes' ask sb_write '{"path":"b","content":""}'
	prints 'wrote 3000000 bytes' ask sb_write "{\"path\":\"b\",\"content\":\"$(printf %03000000d 7)\"}"
	prints 07 ask sb_read '{"path":"b","offset":2999998}'
	run -1 ask sb_edit '{"path":"b","old_text":"7","new_text":"8"}'
	assert_output --partial 'at most 2 MiB'
	run -1 ask sb_read '{"pth":"a"}'
	assert_output --partial '"path"'
	run -1 ask sb_read '{"path":"/etc/passwd"}'
	assert_output --partial 'No such file'
	refute_output --partial E_SANDBOX
}

@test "the CLI, HTTP and MCP share one budget, and an edit is one call" {
	SESSION=$(sessionctl create --image busybox --budget calls=4)
	sessionctl exec "$SESSION" sh -c 'echo a >f'
	ask sb_edit '{"path":"f","old_text":"a","new_text":"b"}'
	prints b api GET "/v1/sessions/$SESSION/files?path=f"
	run -1 ask sb_write '{"path":"/etc/x","content":""}'
	assert_output --regexp '^E_SANDBOX.*Read-only'
	run -1 ask sb_ping '{}'
	assert_output --regexp '^E_SANDBOX.*calls is limited to 4'
	prints null end_of "$SESSION"
}

@test "a command gives its output and status, and names the rule that stopped it" {
	SESSION=$(sessionctl create --image busybox)
	prints '$x' ask sb_exec '{"argv":["cat"],"stdin":"$x"}'
	run -1 ask sb_exec '{"command":"printf a; printf b >&2; exit 3"}'
	assert_output $'a\n[stderr]\nb\n[exit status 3]'
	run -1 ask sb_exec '{"command":"wget -q http://api.example.com/"}'
	assert_output --regexp '^E_SANDBOX: refused api.example.com:80'
	SESSION=$(sessionctl create --image busybox --budget call_time=200ms --allow silent.example.com)
	run -1 ask sb_exec '{"command":"sleep 100","timeout":1000}'
	assert_output --regexp '^E_SANDBOX.*call_time'
	run -1 ask sb_fetch '{"url":"http://silent.example.com/"}'
	assert_output --regexp '^E_SANDBOX.*call_time'
}

@test "a fetch is under the session's request rules, and is bounded" {
	printf '%s\n' 'exec: false' \
		'network: {allow: [example.org, {host: api.example.com, methods: [GET]}]}' \
		>"$BATS_TEST_TMPDIR/rules.yaml"
	SESSION=$(sessionctl create --environment "$BATS_TEST_TMPDIR/rules.yaml")
	run -0 ask sb_fetch '{"url":"https://u:hush@api.example.com/headers?hush","headers":{"X-A":"b"}}'
	assert_output --regexp '^HTTP 200.*[Xx]-[Aa]'
	run -1 ask sb_fetch '{"url":"https://api.example.com/upload","body":"a"}'
	assert_output --regexp '^E_SANDBOX: refused api.example.com:443'
	refute_hosts_saw POST
	ask sb_fetch '{"url":"http://example.org/upload","body":"a"}'
	assert_hosts_saw 'POST /upload'
	run -0 ask sb_fetch '{"url":"http://example.org/bytes/900000","limit":9}'
	assert_output --partial '[cut after'
	run -1 ask sb_fetch '{"url":"file:///etc/hosts"}'
	assert_output --partial 'expected an http:// or https:// URL'
	run -1 ask sb_fetch '{"url":"http://example.org/","headers":{"A":"b\r\nC: d"}}'
	assert_output --partial 'one line'
	run -0 sessionctl events --json "$SESSION"
	assert_output --partial '"https://api.example.com/headers"'
	refute_output --partial hush
}

@test "a fetch sends a secret that the cell never sees" {
	local placeholder
	printf hunter2hunter2 | sessionctl secret set KEY --host api.example.com
	cell --secret KEY --allow api.example.com
	placeholder=$(api POST "/v1/sessions/$SESSION/tools/ping" -f | jq -r .secrets.KEY)
	run -0 ask sb_ping '{}'
	assert_output --partial "$placeholder stands for the secret KEY"
	ask sb_fetch "{\"url\":\"https://api.example.com/\",\"headers\":{\"X-Key\":\"$placeholder\"}}"
	run -0 sessionctl events "$SESSION"
	assert_output --partial 'secret.used api.example.com:443 name=KEY'
	refute_output --partial hunter2
}

@test "a redirect to an unlisted host is blocked" {
	serve 203.0.113.21:80 python3 -c '
import http.server as h
class Moved(h.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(302)
        self.send_header("Location", "http://collect.example.net/")
        self.end_headers()
h.socketserver.TCPServer(("203.0.113.21", 80), Moved).serve_forever()'
	cell --allow 203.0.113.21
	run -1 ask sb_fetch '{"url":"http://203.0.113.21/"}'
	assert_output --regexp '^E_SANDBOX: refused collect.example.net:80'
	refute_hosts_saw '203\.0\.113\.11'
}

@test "a cancelled command is killed and gets no answer, and pings go on meanwhile" {
	start_server --tools --image busybox --name busy
	tool sb_exec '{"argv":["sleep","7311"]}' 5 >&7
	eventually prints 1 running 'sleep 7311'
	echo '{"jsonrpc":"2.0","id":6,"method":"ping"}' >&7
	eventually grep -q '"id":6' "$ANSWERS"
	echo '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":5}}' >&7
	eventually prints 0 running 'sleep 7311'
	exec 7>&-
	ends_with 0 "$SERVER"
	prints 6 jq .id "$ANSWERS"
	prints exec:cancelled outcomes busy
	prints destroyed end_of busy
}

@test "the session ends with a server that is killed" {
	start_server --tools --image busybox --name doomed
	tool sb_exec '{"argv":["sleep","7312"]}' >&7
	eventually prints 1 running 'sleep 7312'
	kill -KILL "$SERVER"
	eventually prints client_gone end_of doomed
	prints 0 running 'sleep 7312'
}

@test "a server outlives its session, and says that it has ended" {
	start_server --name short
	tool sb_ping '{}' >&7
	eventually grep -q pong "$ANSWERS"
	sessionctl destroy short
	tool sb_ping '{}' >&7
	eventually grep -q 'E_SANDBOX.*has ended (destroyed)' "$ANSWERS"
	run -1 sessionctl mcp --session short </dev/null
	run -2 sessionctl mcp --session short --allow example.org
	run -2 sessionctl mcp --tools sb_shell
}

@test "a remote manager serves a cell too, which ends with its server" {
	new_root
	start_tls_manager
	use_token "$OPERATOR_TOKEN"
	start_server --name far
	tool sb_write '{"path":"f","content":"afar"}' >&7
	tool sb_read '{"path":"f"}' >&7
	eventually grep -q '"text":"afar"' "$ANSWERS"
	kill -KILL "$SERVER"
	eventually prints client_gone end_of far
}
