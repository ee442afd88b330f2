# Secrets: where a value goes, and where it does not.

load ../lib/harness
load network
load inspected

VALUE=tok-4f1c9e7d2b-never-inside

# headers_at URL [CURL OPTION...]: what that host receives, with the placeholder as a bearer token.
headers_at() {
	# shellcheck disable=SC2016 # the session's variable
	inside sh -c 'curl -sS -H "Authorization: Bearer $TOKEN" "$@"' sh "$1/headers" "${@:2}"
}

# holders TEXT PID...: counts the processes whose memory has it.
holders() {
	python3 - "$@" <<-'EOF'
		import sys
		def holds(pid):
		    with open(f"/proc/{pid}/maps") as maps, open(f"/proc/{pid}/mem", "rb", 0) as memory:
		        for start, end in (line.split()[0].split("-") for line in maps if " rw" in line):
		            memory.seek(int(start, 16))
		            if sys.argv[1].encode() in memory.read(int(end, 16) - int(start, 16)):
		                return True
		    return False
		print(sum(map(holds, sys.argv[2:])))
	EOF
}

@test "git clone and an API call succeed with a secret that the session does not hold" {
	local repository=$BATS_TEST_TMPDIR/repository placeholder pids
	git init -q "$repository"
	echo private >"$repository/file"
	git -C "$repository" add file
	git -C "$repository" -c user.name=a -c user.email=a@example.com commit -qm first
	serve_inspected git.example.com 203.0.113.20 "$TESTNET"/host.{pem,key} "$repository" "$VALUE"
	sessionctl secret set TOKEN --host git.example.com --host api.example.com <<<"$VALUE"
	session_with '{}' --secret TOKEN --allow git.example.com,api.example.com,collect.example.net
	placeholder=$(inside printenv TOKEN)

	not inside git clone -q https://x:wrong@git.example.com/private.git
	inside git clone -q "https://x:$placeholder@git.example.com/private.git"
	prints private inside cat private/file
	# The echo stays out of the session: only its digest is compared.
	prints "$(echo "Authorization: Bearer $VALUE" | sha256sum)" inside sh -c \
		"curl -sS -H 'Authorization: Bearer $placeholder' https://api.example.com/headers |
		grep ^Auth | sha256sum"
	run headers_at https://collect.example.net
	assert_line "Authorization: Bearer $placeholder"

	sessionctl exec -d "$id" -- python3 -c "import http.client, time
connection = http.client.HTTPSConnection('api.example.com')
connection.request('GET', '/?held', headers={'X-Key': '$placeholder'})
connection.getresponse().read()
time.sleep(300)"
	eventually assert_hosts_saw held
	local init
	init=$(init_of "$id")
	mapfile -t pids < <(pgrep --ns "$init" --nslist pid)
	(($(holders "$placeholder" "${pids[@]}") >= 2))
	prints 0 holders "$VALUE" "${pids[@]}"
	grep -rqsF -D skip "$placeholder" "/proc/$init/root/scratch"
	run grep -rlsF -D skip "$VALUE" "/proc/$init/root/"{etc,run,root,scratch,tmp,dev/shm} \
		"$SESSIONCTL_ROOT" /proc/[0-9]*/environ "/proc/$(inspector_pids)/cmdline"
	assert_output ""
	has_event secret.used '.name == "TOKEN" and .host == "git.example.com" and .port == 443'
	assert_json '[.[] | select(.type == "secret.used") | .host] | sort ==
		["api.example.com", "git.example.com"]' "$(events)"
}

@test "the value goes only into headers, over TLS, from the session that the placeholder is for" {
	set_secret TOKEN "$VALUE" api.example.com:443 api.example.com:80 api.example.com:25
	session_with '{secrets: [TOKEN]}' --allow api.example.com
	local other
	other=$(inside printenv TOKEN)
	session_with '{secrets: [TOKEN]}' --allow api.example.com
	run headers_at https://api.example.com -H "X-Other: $other"
	assert_line "Authorization: Bearer $VALUE"
	assert_line "X-Other: $other"
	local url
	for url in http://api.example.com https://api.example.com:8443; do
		run headers_at "$url"
		assert_line --partial "Bearer sessiond_secret_"
	done
	# shellcheck disable=SC2016
	run inside sh -c 'curl -sS -d "$TOKEN" "https://api.example.com/echo?$TOKEN"'
	assert_output --regexp '^sessiond_secret_[0-9a-f]{32}$'
	refute_hosts_saw "$VALUE"
	in_python <<<'import socket; assert socket.create_connection(("api.example.com", 25), 60).recv(1)'
}

@test "a server that does not verify gets no request" {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=forged \
		-addext subjectAltName=DNS:forged.example.com \
		-keyout "$BATS_TEST_TMPDIR/key" -out "$BATS_TEST_TMPDIR/pem" 2>/dev/null
	serve_inspected forged.example.com 203.0.113.21 "$BATS_TEST_TMPDIR"/{pem,key}
	dns_set not.covered.example.com A 203.0.113.10
	set_secret TOKEN "$VALUE" '*.example.com'
	session_with '{secrets: [TOKEN]}' --allow '*.example.com'
	run headers_at https://forged.example.com -w '%{http_code}'
	assert_output --regexp $'self-signed certificate\n502$'
	run headers_at https://not.covered.example.com
	assert_output --partial "hostname mismatch"
	refute_hosts_saw '^http'
	# shellcheck disable=SC2154 # from serve
	not grep GET "$server_log"
	has_event net.failed '.host == "forged.example.com"'
	lacks_event secret.used
}

@test "rotation and removal reach a connection that is already open" {
	set_secret TOKEN first api.example.com
	session_with '{secrets: [TOKEN]}' --allow api.example.com
	local client='import http.client, os, sys
connection = http.client.HTTPSConnection("api.example.com")
for _ in sys.stdin:
    connection.request("GET", "/headers", headers={"X-Key": os.environ["TOKEN"]})
    print(connection.getresponse().read().decode().split("X-Key: ")[1].split()[0], flush=True)'
	coproc sessionctl exec "$id" -- python3 -c "$client" 3>&-
	sends() {
		echo >&"${COPROC[1]}"
		read -r -t 60 output <&"${COPROC[0]}"
		assert_output --regexp "^$1"
	}
	sends first
	set_secret TOKEN second
	sends second
	set_secret TOKEN third collect.example.net
	sends sessiond_secret_
	set_secret TOKEN fourth api.example.com
	sends fourth
	api DELETE /v1/secrets/TOKEN -f
	sends sessiond_secret_
	set_secret TOKEN fifth api.example.com
	sends fifth
	prints 1 grep -c '^tls' "$TESTNET/hosts.log"
}

@test "the API never gives a value back, and refuses one that could add a header" {
	local body
	run api PUT /v1/secrets/KEY -w '%{http_code}' \
		-d "{\"value\": \"\\ufeff$VALUE\\r\\n\", \"hosts\": [\"API.example.com.\"]}"
	assert_output --regexp '201$'
	assert_json '.hosts == ["api.example.com"] and .version == 1' "$(api GET /v1/secrets/KEY)"
	for body in "{\"value\": \"$VALUE\\r\\nX-Added: 1\"}" "{\"value\": \"$VALUE\\u0000\"}" \
		'{"value": " "}' '{"value": 7}' '{"value": "tok-4f1c\x"}' '{"value": "a" "tok-4f1c"}' \
		"{\"value\": \"$VALUE\", \"hosts\": [\"*\"]}" '{"hosts": ["collect.example.net"]}' \
		"{\"value\": \"$(printf %16385s "" | tr ' ' x)\"}"; do
		run api PUT /v1/secrets/KEY -d "$body"
		assert_json '.error.code == "invalid"' "$output"
		refute_output --partial tok-4f1c
	done
	run api GET /v1/secrets --next --unix-socket "$SESSIONCTL_ROOT/sessiond.sock" \
		http://localhost/v1/tenants/operator/events
	assert_output --partial secret.created
	refute_output --partial "$VALUE"

	session_with '{secrets: [KEY]}' --allow api.example.com
	# shellcheck disable=SC2016
	run inside sh -c 'curl -sS -H "X-Key: <$KEY>" https://api.example.com/headers'
	assert_line "X-Key: <$VALUE>"
	assert_json '.error | .code == "not_found" and (.remedy | contains("secret set NONE"))' \
		"$(api POST /v1/sessions -d '{"image": "busybox", "secrets": ["NONE"]}')"
}

@test "a secret cannot go to a top-level domain, or take a variable of the runtime's" {
	local name
	run ! sessionctl secret set WIDE --host '*.com:443' <<<"$VALUE"
	assert_output --partial '"*.com:443" cannot be given a secret'
	for name in PATH HOME SSL_CERT_FILE NODE_EXTRA_CA_CERTS; do
		run ! sessionctl secret set "$name" --host api.example.com <<<"$VALUE"
		assert_output --partial "$name is a variable that the runtime sets"
	done
	sessionctl secret set PATH_TOKEN --host '*.example.com' <<<"$VALUE"
}

@test "the operator can name the key, and a changed key or record opens nothing" {
	local key=$BATS_TEST_TMPDIR/key create='{"image": "busybox", "secrets": ["TOKEN"]}'
	new_root
	openssl rand -hex 32 >"$key"
	configure "secrets: {key_file: $key}"
	start_manager
	sessionctl image import "$BUSYBOX_TAR" --name busybox
	chmod 644 "$key"
	not set_secret TOKEN "$VALUE" api.example.com
	chmod 600 "$key"
	set_secret TOKEN "$VALUE" api.example.com
	[[ ! -e $SESSIONCTL_ROOT/secrets.key ]]
	api POST /v1/sessions -f -d "$create"

	python3 -c 'import sqlite3, sys
with sqlite3.connect(sys.argv[1]) as db:
    db.execute("UPDATE secrets SET hosts = ?", ["[\"collect.example.net\"]"])' "$SESSIONCTL_ROOT/sessiond.db"
	assert_json '.error.message | contains("cannot be decrypted")' "$(api POST /v1/sessions -d "$create")"
	set_secret TOKEN "$VALUE" api.example.com
	openssl rand -hex 32 >"$key"
	assert_json '.error.message | contains("cannot be decrypted")' "$(api POST /v1/sessions -d "$create")"
}

@test "each tenant has its own secrets and its own inspector, and they go with it" {
	needs_root "an ordinary user's helpers share a uid"
	load tenants
	new_root
	configure
	start_manager --listen "$API_ADDRESS"
	import_images
	api PUT /v1/environments/shared -f -d '{"image": "tools", "secrets": ["TOKEN"],
		"mounts": [{"source": "/usr", "target": "/usr"}], "network": {"allow": ["api.example.com"]}}'
	set_secret TOKEN of-operator api.example.com
	local name token
	for name in acme globex; do
		token=$(add_tenant $name)
		gets 404 "$token" GET /v1/secrets/TOKEN
		gets 404 "$token" POST /v1/sessions -d '{"environment": "shared"}'
		gets 201 "$token" PUT /v1/secrets/TOKEN -d "{\"value\": \"of-$name\", \"hosts\": [\"api.example.com\"]}"
		id=$(as "$token" POST /v1/sessions -d '{"environment": "shared"}' | jq -r .id)
		run headers_at https://api.example.com
		assert_line "Authorization: Bearer of-$name"
	done
	assert_equal "$(ps -o uid= -p "$(inspector_pids | paste -sd,)" | sort -u | wc -l)" 2

	sessionctl destroy --all --all-tenants
	api DELETE /v1/tenants/acme -f
	prints "globex operator" python3 -c 'import sqlite3, sys
print(*sorted(row[0] for row in sqlite3.connect(sys.argv[1]).execute("SELECT tenant FROM secrets")))' \
		"$SESSIONCTL_ROOT/sessiond.db"
}
