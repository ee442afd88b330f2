#!/usr/bin/env bats
# E2B's API: the real SDK in two versions, and by hand what the SDK would never send.
# Sanitized by --asan
# shellcheck disable=SC2030,SC2031 # each test sets its own key, sandbox and token

load ../lib/harness
load ../lib/remote

setup_file() {
	start_manager --listen 127.0.0.1:0
	import_images
	E2B_API_KEY=$(new_tenant acme)
	export E2B_API_KEY
	cat >"$BATS_FILE_TMPDIR/agent.yaml" <<-END
		name: agent
		image: tools
		mounts: [{source: /usr, target: /usr}]
		network: {allow: [example.org]}
	END
	sessionctl environment apply "$BATS_FILE_TMPDIR/agent.yaml"
	api POST /v1/tenants -f -d '{"name": "brief", "max_ttl": "299s", "quotas": {"sessions": 1}}'
}

setup() {
	reset_hosts
	find_manager
}

find_manager() {
	E2B_API_URL=http://127.0.0.1:$(listening_port)
	export E2B_API_URL E2B_SANDBOX_URL=$E2B_API_URL
}

# control METHOD PATH [BODY]: with $E2B_API_KEY. Prints the reply, then its status.
control() {
	curl -sS -w '%{http_code}' -X "$1" "$E2B_API_URL$2" -H "X-API-Key: $E2B_API_KEY" ${3:+-d "$3"}
}

# create [TEMPLATE]: sets $ID and $ACCESS.
create() {
	local reply
	reply=$(control POST /sandboxes "{\"templateID\": \"${1:-agent}\"}")
	ID=$(jq -er .sandboxID <<<"${reply%201}")
	ACCESS=$(jq -er .envdAccessToken <<<"${reply%201}")
}

# inside PATH [CURL OPTION...]: a request to the sandbox $ID with $ACCESS.
inside() {
	curl -sS -w '%{http_code}' "$E2B_API_URL$1" -H "E2b-Sandbox-Id: $ID" \
		-H "X-Access-Token: $ACCESS" "${@:2}" | tr -cd '[:print:]'
}

# stream METHOD MESSAGE [CURL OPTION...]: for a message of under 256 bytes.
stream() {
	printf '\0\0\0\0%b%s' "\\x$(printf %x "${#2}")" "$2" |
		inside "/process.Process/$1" -H 'Content-Type: application/connect+json' \
			--data-binary @- "${@:3}"
}

do_the_job() {
	need_node 20
	run -0 node "$NODE_TESTS/e2b-job.js" "$1"
	assert_output - <<-END
		first run: exit 1, expected 42, got 41
		streamed: testing
		second run: passed
		hello from api.example.com
		sessiond: refused collect.example.net:443: not on this session's allow list
		result: 42 EUR
	END
	assert_hosts_saw '^tls 203.0.113.10:443 api.example.com$'
	refute_hosts_saw 203.0.113.11
}

take_the_tour() {
	need_node 20
	run -0 node "$NODE_TESTS/e2b-tour.js" "$1"
	assert_line 'all hold'
}

@test "the SDK at 2.52 does an agent's job" {
	do_the_job e2b-2.52
}

@test "the other calls of the SDK at 2.52 work, or say that they are not offered" {
	take_the_tour e2b-2.52
}

@test "the other calls of the newest SDK work, or say that they are not offered" {
	take_the_tour e2b
}

@test "an access token uses its own sandbox, and can do nothing else" {
	create
	local other=$ID
	create
	prints 204 inside /health
	[[ $(ID=$other inside '/files?path=/etc/passwd') == *'no session'*502 ]]
	[[ $(ID=$other stream Start '{"process": {"cmd": "true"}}') == *'no session'* ]]
	[[ $(ACCESS=sdt_0 inside /health) == *401 ]]
	[[ $(ACCESS='' inside /health) == *401 ]]
	for request in 'POST /sandboxes' "DELETE /sandboxes/$ID" "PUT /sandboxes/$ID/network" \
		"POST /sandboxes/$ID/"{timeout,pause,connect} 'POST /v1/tokens'; do
		[[ $(E2B_API_KEY=$ACCESS control "${request% *}" "${request#* }") == *403 ]]
	done
	[[ $(E2B_API_KEY=$ACCESS control GET /v2/sandboxes) != *"$other"* ]]
	[[ $(control GET /v2/sandboxes) == *"$other"* ]]
}

@test "another tenant sees no sandbox" {
	create
	E2B_API_KEY=$(new_tenant stranger)
	for request in {GET,DELETE}" /sandboxes/$ID" "PUT /sandboxes/$ID/network" \
		"POST /sandboxes/$ID/"{timeout,pause,connect}; do
		[[ $(control "${request% *}" "${request#* }") == *'no session'*404 ]]
	done
	prints $'[]\n200' control GET /sandboxes
	[[ $(ACCESS=$E2B_API_KEY inside '/files?path=/etc/passwd') == *'no session'*502 ]]
	prints 204 inside /health
}

@test "another node's sandbox is unavailable, and never said to be gone" {
	ID=0123456789abcdef-elsewhere ACCESS=$E2B_API_KEY
	[[ $(control GET "/sandboxes/$ID") == *elsewhere*503 ]]
	[[ $(control DELETE "/sandboxes/$ID") == *503 ]]
	[[ $(inside /health) == *503 ]]
	[[ $(stream Start '{"process": {"cmd": "true"}}') == *'"code":"aborted"'* ]]
}

@test "connect gives the same access token until it is revoked, and it ends with its key" {
	local key
	key=$(api POST /v1/tokens -f -d '{"tenant": "acme"}')
	E2B_API_KEY=$(jq -r .token <<<"$key")
	create
	[[ $(control POST "/sandboxes/$ID/connect") == *"$ACCESS"* ]]
	api DELETE "/v1/tokens/$(api GET /v1/tokens | jq -r ".data[] | select(.session == \"$ID\").id")" -f
	ACCESS=$(control POST "/sandboxes/$ID/connect" | jq -rs '.[0].envdAccessToken')
	prints 204 inside /health
	api DELETE "/v1/tokens/$(jq -r .id <<<"$key")" -f
	[[ $(inside /health) == *401 ]]
}

@test "the tenant's ceiling, quota and longest life hold" {
	E2B_API_KEY=$(sessionctl token create brief)
	run control POST /sandboxes '{"templateID": "agent", "timeout": 7200}'
	assert_output --regexp 'ttl.*403$'
	run control POST /sandboxes '{"templateID": "agent", "network": {"allowOut": ["10.0.0.1"]}}'
	assert_output --regexp 'ceiling.*403$'
	eventually prints $'[]\n200' control GET /sandboxes
	create
	[[ $(control POST /sandboxes '{"templateID": "agent"}') == *429 ]]
	prints 204 control POST "/sandboxes/$ID/pause"
	[[ $(control GET "/sandboxes/$ID") != *'"endAt":"9999'* ]]
	[[ $(control POST "/sandboxes/$ID/connect" '{"timeout": 7200}') == *ttl*403 ]]
	[[ $(control POST "/sandboxes/$ID/connect" '{"timeout": 300}') == *'"running"'*200 ]]
}

@test "a sandbox and its commands outlive the manager" {
	create
	local pid
	stream Start '{"process": {"cmd": "cat"}, "stdin": true}' -N >"$BATS_TEST_TMPDIR/log" 2>&1 3>&- &
	has_started() { [[ $(inside /process.Process/List -d '{}') == *'"cat"'* ]]; }
	eventually has_started
	pid=$(inside /process.Process/List -d '{}' | jq -s '.[0].processes[0].pid')
	kill_manager
	start_manager --listen 127.0.0.1:0
	find_manager
	inside /process.Process/SendInput -f -d "{\"process\": {\"pid\": $pid}, \"input\": {\"stdin\": \"aGkK\"}}"
	inside /process.Process/CloseStdin -f -d "{\"process\": {\"pid\": $pid}}"
	run stream Connect "{\"process\": {\"pid\": $pid}}"
	assert_output --regexp '"stdout":"aGkK".*"exitCode":0'
}

@test "timeouts end a command, and a sandbox" {
	create
	run stream Start '{"process": {"cmd": "sleep", "args": ["999"]}}' -H 'Connect-Timeout-Ms: 100'
	assert_output --partial '"code":"deadline_exceeded"'
	prints '{"processes":[]}200' inside /process.Process/List -d '{}'
	prints 204 control POST "/sandboxes/$ID/timeout" '{"timeout": 1}'
	eventually not prints 204 inside /health
	assert_json '.end_reason == "ttl"' "$(api GET "/v1/sessions/$ID")"
}

@test "bad frames and forms are refused, and a file that is cut is not kept" {
	create
	local json='Content-Type: application/connect+json'
	local form='Content-Type: multipart/form-data; boundary=b'
	for method in Start StreamInput; do
		run inside "/process.Process/$method" -H "$json" -d '{"process": {}}'
		assert_output --regexp 'invalid_argument.*flags 0x7b'
	done
	run stream Start '{"process": {"cmd": "true", "cdw": "/"}}'
	assert_output --regexp 'invalid_argument.*cdw'
	run inside /files -H "$form" --data-binary \
		$'--b\r\nContent-Disposition: form-data; filename="cut"\r\n\r\nhalf of a file'
	assert_output --regexp 'ends before its last boundary.*400$'
	[[ $(inside '/files?path=cut') == *404 ]]
}

@test "paths start where commands do, and ~ is the home of the image's user" {
	"$REPO/tests/lib/make-image" --config '{"User": "7:8", "WorkingDir": "/tmp"}' \
		"$BATS_TEST_TMPDIR/image" "$BUSYBOX_TAR"
	tar -C "$BATS_TEST_TMPDIR/image" -cf "$BATS_TEST_TMPDIR/image.tar" .
	sessionctl image import "$BATS_TEST_TMPDIR/image.tar" --name configured
	create configured
	[[ $(inside '/files?path=a' -d 1) == *'"/tmp/a"'*200 ]]
	[[ $(inside '/files?path=./~/b' -d 2) == *'"/tmp/~/b"'*200 ]]
	[[ $(inside '/files?path=~/c' -d 3) == *200 ]]
	prints '123 7' sessionctl exec "$ID" sh -c 'cat a ./~/b ~/c; stat -c " %u" ~/c'
	prints 2 api GET "/v1/sessions/$ID/files?path=~/b"

	kill_manager
	start_manager --listen 127.0.0.1:0
	find_manager
	prints 1200 inside '/files?path=a'
}

@test "a list that missed a node gives the others' sandboxes, and then fails" {
	new_root
	echo 'node: {name: a}' >"$SESSIONCTL_ROOT/config.yaml"
	start_manager --listen 127.0.0.1:0
	find_manager
	E2B_API_KEY=$(new_tenant acme)
	local seen='' token='' outcome
	while
		outcome=$(curl -sS -o "$BATS_TEST_TMPDIR/page" -w '%{http_code} %header{x-next-token}' \
			-H "X-API-Key: $E2B_API_KEY" -H 'Sessiond-Nodes: a,b,c' \
			"$E2B_API_URL/v2/sandboxes${token:+?nextToken=$token}")
		seen+=${outcome%% *}, token=${outcome#* }
		[[ $token ]]
	do :; done
	assert_equal "$seen" 200,200,200,503,
	grep -q 'incomplete: node b' "$BATS_TEST_TMPDIR/page"
	[[ $(control GET '/v2/sandboxes?nextToken=a.a.~b%0D%0AX:y') == *400 ]]
}

# Last, since the port speaks TLS from here on.
@test "the newest SDK does an agent's job, over TLS" {
	kill_manager
	start_tls_manager
	E2B_API_URL=$MANAGER_URL E2B_SANDBOX_URL=$MANAGER_URL NODE_EXTRA_CA_CERTS=$TESTNET/ca.pem \
		do_the_job e2b
}
