# The manual's examples, cut from its pages and run as written, but for the paths /var/lib/sessiond
# and /etc/sessiond. The image "debian" is busybox with curl and bash.
# Plain build only: other files cover the same code.
# shellcheck disable=SC2016 # the examples' shell expands these

load ../lib/harness

# Each example that needs more than a test network, and what covers the same steps.
elsewhere() {
	cat <<-'END'
		agent-worker.md 'npm pack'            agent_worker.bats; installing it needs npm's registry
		building.md 'image build'             build_packages.bats, with a mirror of its own
		cli.md 'docker save'                  the same, and pull.bats; Docker is not run
		cluster.md 'haproxy-config'           make test-cluster
		cluster.md 'nomad job run'            make test-cluster
		cluster.md 'kubectl apply'            make test-cluster
		development.md 'make all tools'       how any of these files is run
		images.md 'docker save'               images_formats.bats, pull.bats and debian.bats
		install.md 'make deb'                 make test-package
		install.md 'make install'             make test-package
		install.md 'pip install'              fixtures_clients.bats, for pip
		laptop.md 'sessionctl wrap'           wrap_peers.bats
		platform.md 'platform/backend'        platform_guide.bats
		registries.md 'image pull'            pull_policy.bats, with a stand-in for Docker Hub
		secrets.md 'github.com'               secrets.bats, with a git server of its own
		service.md 'enable --now'             make test-vm
		service.md 'set-property'             make test-vm
		testing.md 'def test_redis'           fixtures_clients.bats
		testing.md 'pytest test_redis.py'     fixtures_clients.bats
		testing.md 'fixture start'            fixtures.bats
		testing.md 'session.mock'             fixtures_clients.bats
		wrap.md 'ln -s'                       wrap.bats
		wrap.md 'mcpServers'                  wrap_peers.bats
		wrap.md 'allowedDomains'              wrap_peers.bats
	END
}

example() {
	local text
	text=$("$REPO/tests/lib/doc-example" "$@") || return
	text=${text//\/var\/lib\/sessiond/$SESSIONCTL_ROOT}
	echo "${text//\/etc\/sessiond/$PWD/sessiond}"
}

# shell PAGE TEXT [MORE]: runs that example, and then MORE in the same shell.
shell() {
	local script
	script=$(example "$1" "$2") || return
	bash -eo pipefail -c "$script"$'\n'"${3-}" 3>&- 4>&-
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	repo=$REPO bash -ec '. "$repo/scripts/show.bash"; make_image'
	ldd /bin/bash | grep -o '/[^ ]*' | xargs cp -L --parents -t root /bin/bash
	tar -C root -cf debian.tar .
	start_manager
	sessionctl image import debian.tar
}

setup() {
	reset_hosts
	cd "$BATS_TEST_TMPDIR" || return
	ln -s "$BATS_FILE_TMPDIR/debian.tar" debian.tar
	ln -s debian.tar debian.tar.gz
	mkdir sessiond
}

teardown() {
	if [[ -n ${own_manager-} ]]; then
		locally sessionctl shutdown
	else
		sessionctl destroy --all
	fi
}

# For an example that starts a manager, as node.example.com.
use_own_manager() {
	own_manager=1
	new_root
	dns_set node.example.com A 127.0.0.1
	cp "$TESTNET/host.pem" node.pem
	install -m 600 "$TESTNET/host.key" node.key
	export SESSIONCTL_CA=$TESTNET/ca.pem
}

# settings JSON-FILTER [OPTION...]: standard input is an environment whose session passes that test.
settings() {
	cat >settings.yaml
	sessionctl create --environment ./settings.yaml --name it "${@:2}"
	assert_json "$1" "$(sessionctl inspect --json it)"
}

@test "every example is run here, or is listed with what covers it" {
	rows=$(grep -oE "[a-z0-9-]+\.md '[^']+'" "$BATS_TEST_FILENAME" | tr -d "'")
	prints '' "$REPO/tests/lib/doc-example" --others <<<"$rows"
	run -0 "$REPO/tests/lib/doc-example" --others < <(grep -v ^volumes <<<"$rows")
	assert_output --partial volumes.md:
	for file in $(elsewhere | grep -o '\w*\.bats'); do
		test -e "$BATS_TEST_DIRNAME/$file"
	done
}

@test "the API, files and ports" {
	assert_json '.state == "running"' "$(shell api.md 'curl --unix-socket')"
	mkdir input project results
	echo a,b >report.csv
	touch project/main.c
	example api.md '"name": "job-7"' | sed "s|/srv/input|$PWD/input|" >request.json
	assert_json '.limits.cpus == 1.5' "$(api POST /v1/sessions -d @request.json)"

	sessionctl exec job-7 -- sh -c 'mkdir out; echo made >out/result'
	shell files.md 'api() {'
	prints a,b sessionctl exec job-7 cat in/report.csv
	sessionctl exec job-7 -- test -e project/main.c
	prints made cat results/result
	prints "$(example files.md '"type": "file"' | jq keys)" \
		jq keys < <(sessionctl files stat --json job-7:in/report.csv)

	sessionctl await job-7 8080 "$(sessionctl exec -d job-7 -- httpd -f -p 8080)"
	{ example ports.md 'Upgrade:' && echo; } | sed 's/$/\r/' >upgrade
	run -0 socat -t 20 - "UNIX:$SESSIONCTL_ROOT/sessiond.sock,shut-none,readbytes=12" <upgrade
	assert_output 'HTTP/1.1 101'
}

@test "hosts, live changes and approvals" {
	prints 'hello from www.example.org' shell hosts.md '--deny admin'
	eval "sessionctl create --image debian --name job --unlisted ask $(example hosts.md 'db.internal')"
	shell approvals.md 'sessionctl revoke'
	assert_json '.network | (.allow | length) == 4 and .deny == ["admin.example.org"]' \
		"$(sessionctl inspect --json job)"

	waiting() {
		sessionctl approvals --json | jq -er ".[] | select(.host == \"$1\").id"
	}
	approved=$(sessionctl exec -d job -- curl -sS https://api.example.com/)
	denied=$(sessionctl exec -d job -- curl -sS https://collect.example.net/)
	eventually waiting api.example.com
	eventually waiting collect.example.net
	example approvals.md 'sessionctl approve ID' |
		sed "/approve /s/ID/$(waiting api.example.com)/; s/ ID/ $(waiting collect.example.net)/" | bash -e
	sessionctl wait job "$approved"
	run -35 sessionctl wait job "$denied"
}

@test "environments" {
	mkdir input
	touch input/invoice
	example environments.md 'ttl: 1h' >ap-sandbox.yaml
	run -0 shell environments.md 'environment apply'
	assert_line invoice
	assert_line 'hello from mirror.example.com'
	example environments.md 'type: cloud' |
		settings '.network.allow | contains(["api.example.com", "pypi.org"])'
}

@test "budgets" {
	example budgets.md 'budget:' | settings '.budget.calls == 25 and .exec == "once"' --image debian
}

@test "volumes" {
	needs_root 'a volume is a loop device'
	example volumes.md 'volumes:' | settings '.volumes[0].name == "work"' --image debian
	sessionctl exec it touch /workspace/file
}

@test "request rules and secrets" {
	dns_add files.example.com A 203.0.113.13
	example request-rules.md 'methods: [GET, HEAD]' | settings '.request_rules | length == 3' --image debian
	run -0 sessionctl exec -q it -- sh -c 'touch report.csv; curl -sST report.csv https://files.example.com/upload'
	grep -qxF "${lines[0]}" "$REPO/docs/request-rules.md"

	echo key-4711 >key.txt
	run -0 shell cli.md 'secret set API_KEY'
	assert_line 'hello from api.example.com'
}

@test "recipes are valid" {
	example building.md 'packages:' | sessionctl environment apply - --name recipe
	example building.md 'prepare:' | sessionctl environment apply - --name mirror
	assert_json 'tostring | contains("requests==2.32.3")' "$(sessionctl environment show --json recipe)"
	assert_json 'tostring | contains("mirror.example.com/debian")' "$(sessionctl environment show --json mirror)"
}

@test "env files, background commands, events and snapshots" {
	example cli.md '# An env file' >job.env
	printf '#!/bin/sh\necho built\ncurl -s https://collect.example.net/ || true\n' >build
	chmod +x build
	COPIED_FROM_THE_CALLER=yes sessionctl create --image debian --name job-7 --env-file job.env \
		--mount "$PWD/build:/usr/bin/make"
	prints 'to the end of the line|fine|as written, $ and # too|yes' \
		sessionctl exec job-7 -- sh -c 'echo "$PLAIN|$ALSO|$SINGLE|$COPIED_FROM_THE_CALLER"'
	run -0 shell cli.md 'exec -d job-7 make'
	assert_line built
	eventually prints collect.example.net shell cli.md 'events --json job-7'

	sessionctl exec job-7 touch step-3
	shell snapshots.md 'sessionctl snapshot'
	sessionctl run --image job-7-step-3 -- test -e step-3
	tar -tf step-3.tar oci-layout
}

@test "the MCP server" {
	assert_json '.mcpServers.cell == {command: "sessionctl", args: ["mcp"]}' "$(example mcp.md 'mcpServers')"
	sessionctl create --image debian --name job-7
	counts=''
	while read -r line; do
		counts+="$(bash -c "$line" <<<'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}' |
			jq -c '[.result.tools[].name | select(. == "sb_exec" or . == "sb_fetch")] | length')"
	done < <(example mcp.md '--tools sb_fetch')
	assert_equal "$counts" 0122

	example mcp.md 'name: cell' | settings '.exec == false'
	shipped=$(sessionctl inspect --json "$(sessionctl create --environment cell)")
	assert_json '{network, exec, budget, rootfs} == '"$(jq '{network, exec, budget, rootfs}' <<<"$shipped")" \
		"$(sessionctl inspect --json it)"
}

@test "the console, the gateway's rules and draining" {
	sessionctl console >said 2>&1 3>&- 4>&- &
	eventually grep -q Code: said
	kill $!
	prints "$(example console.md 'sessionctl console' | sed -n 's/:.*//p')" sed -n '1,2s/:.*//p' said

	run shell network.md 'nft list table'
	assert_line 'table inet sessiond { # progname sessiond'
	shell cluster.md 'sessionctl drain'
	run -0 sessionctl run --image debian true
}

@test "a first run starts its own manager" {
	use_own_manager
	dns_add example.com A 203.0.113.10
	run -0 shell rootless.md 'sessionctl doctor'
	assert_line 'hello from example.com'
}

@test "serving tenants over TLS" {
	use_own_manager
	example platform.md 'listen:' >sessiond.yaml
	run -0 shell platform.md 'token create operator'
	token=${lines[-1]}
	echo "$token" >token
	example cli.md 'SESSIONCTL_TOKEN=$(cat token)' >remote.sh
	run -0 on_terminal 24x80 'await:# ' $'type:tty; exit\n' -- bash -e remote.sh
	assert_output --partial /dev/pts/

	run -0 shell tenants.md 'tenant add acme'
	assert_line --partial 'uid=0(root)'
	example tenants.md '"quotas"' | sed s/acme/other/ >tenant.json
	assert_json '.quotas.sessions == 20' "$(api POST /v1/tenants -d @tenant.json)"
	sessionctl shutdown

	new_root
	example remote.md 'listen:' >sessiond.yaml
	run -0 --separate-stderr shell remote.md 'Authorization: Bearer'
	assert_json '.data == []' "${lines[-1]}"
}

@test "config files" {
	use_own_manager
	shell secrets.md 'openssl rand'
	{
		example configuration.md 'retention:'
		example network.md 'proxy:'
		echo 'secrets: {key_file: sessiond/secrets.key}'
	} >sessiond.yaml
	shell configuration.md 'sessiond --root' >log 2>&1 &
	eventually curl -fsS https://node.example.com:8443/healthz
	assert_json '.limits.pids == 256' "$(sessionctl inspect --json "$(sessionctl create --image debian.tar)")"
	sessionctl secret set KEY --host api.example.com <<<value
	test ! -e "$SESSIONCTL_ROOT/secrets.key"
}

@test "a node of a cluster" {
	use_own_manager
	read -r hash _ token < <(shell cluster.md 'openssl rand' 'echo "$token"' | xargs)
	mkdir sessiond/declared
	example cluster.md 'declared: [' | sed s/10.0.0.11/127.0.0.1/ >sessiond.yaml
	example cluster.md 'tenants:' | sed "s/5d0c\.\.\./$hash/; s/7b14\.\.\./$hash/" >sessiond/declared/all.yaml
	start_manager --config sessiond.yaml
	export SESSIONCTL_HOST=https://node.example.com:8443 SESSIONCTL_TOKEN=$token
	eventually sessionctl environment show agent
	run -0 sessionctl secret ls
	assert_output --partial API_KEY
}

@test "E2B's SDK" {
	need_node 20
	use_own_manager
	example e2b.md 'Sandbox.create' >job.js
	run -0 shell e2b.md 'E2B_API_KEY' '(cd "$NODE_TESTS" && node --input-type=module) <job.js'
	assert_line 'done'
	assert_line --regexp '[0-9]{2}:[0-9]{2}:[0-9]{2} UTC [0-9]{4}'
}

@test "the sample test passes" {
	import_images
	example development.md 'load ../lib/harness' | sed "s|\.\./lib|$REPO/tests/lib|" >sample.bats
	echo 'setup_file() { :; }' >>sample.bats
	run -0 bats sample.bats
}
