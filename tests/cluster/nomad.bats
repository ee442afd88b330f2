#!/usr/bin/env bats
# Three managers, started by Nomad from scripts/deploy, behind HAProxy. The image comes from
# $DOCKER_REGISTRY. The tests share the cluster, and the last one costs it a node.
# shellcheck disable=SC2030,SC2031 # each test has its own variables

load ../lib/harness
load ../lib/registries
load nomad

hash_of() {
	printf %s "$1" | sha256sum | cut -d ' ' -f 1
}

weights() {
	local node
	for node in "${NODES[@]}"; do statistic creates "$node" weight; done | xargs
}

is_serving() {
	assert_json '.free_percent > 0 and .declared.images[0].ready' "$(on "$1" node --json)" &&
		prints UP statistic creates "$1" status
}

# on NODE ARGUMENT...: sessionctl as the operator, on one node.
on() {
	SESSIONCTL_HOST=$SESSIONCTL_HOST/nodes/$1 SESSIONCTL_TOKEN=sdt_operator sessionctl "${@:2}"
}

# request METHOD PATH [CURL OPTION...]
request() {
	curl -sS -X "$1" -H "Authorization: Bearer $SESSIONCTL_TOKEN" "$SESSIONCTL_HOST$2" "${@:3}"
}

# create COUNT: prints the ids.
create() {
	local i
	for ((i = 0; i < $1; i++)); do sessionctl create --environment agent || return; done
}

# sdk UNAVAILABLE-ID [DEAD-NODE]
sdk() {
	E2B_API_URL=$SESSIONCTL_HOST E2B_SANDBOX_URL=$SESSIONCTL_HOST E2B_API_KEY=$SESSIONCTL_TOKEN \
		node "$NODE_TESTS/e2b-cluster.js" "$@"
}

nodes_of() {
	cut -d - -f 2 | sort -u | xargs
}

setup_file() {
	local node pinned
	[[ ! -e /sys/fs/cgroup/cgroup.controllers ]] ||
		fail "tests/cluster/machine can confine Nomad to a subtree only on cgroup v1"
	make_bridge
	start_nomad
	publish_image
	pinned=10.77.0.1:5000/box@$(<"$TESTNET/digest")
	cat >"$TESTNET/declared.yaml" <<-END
		tenants: [{name: acme}]
		images: [{name: base, reference: "$pinned"}]
		environments: [{name: agent, image: base, limits: {memory: 64M}}]
		tokens:
		  - {tenant: operator, name: admin, sha256: $(hash_of sdt_operator)}
		  - {tenant: acme, name: app, sha256: $(hash_of sdt_acme)}
	END
	eventually -t 60 distribute
	# shellcheck disable=SC2016 # Nomad expands it
	nomad job run -detach -var "program=$BUILD/sessiond" -var "root=$TESTNET/"'${node.unique.name}' \
		-var $'settings=capacity: {sessions: 10}\nregistries: {plain_http: ["10.77.0.1:5000"]}' \
		"$REPO/scripts/deploy/sessiond.nomad.hcl"
	start_haproxy
	export SESSIONCTL_HOST=https://127.0.0.1 SESSIONCTL_TOKEN=sdt_acme SESSIONCTL_CA=$TESTNET/ca.pem
	for node in "${NODES[@]}"; do
		eventually -t 90 is_serving "$node" || {
			tail -n 15 "$TESTNET"/{"$node",haproxy}.log "$TESTNET/nomad-$node"/alloc/*/alloc/logs/*err.0
			return 1
		}
	done
}

teardown_file() {
	stop_machines
}

setup() {
	SESSIONCTL_TOKEN=sdt_operator sessionctl destroy --all --all-tenants >/dev/null
	eventually prints '100 100 100' weights
}

@test "sessions spread, and each call finds its session's node" {
	ids=$(create 9)
	prints 'n1 n2 n3' nodes_of <<<"$ids"
	for id in $ids; do
		prints "$id" sessionctl exec "$id" hostname
	done
	prints hello sessionctl run --environment agent --secret KEY cat <<<hello
	prints "$(sort <<<"$ids")" sort < <(sessionctl ls --json | jq -r '.[].id')

	narrowed=$(sessionctl token create --session "$id" --use-only)
	SESSIONCTL_TOKEN=$narrowed prints "$id" sessionctl exec "$id" hostname
	run -1 sessionctl inspect 0123456789abcdef-n9
	assert_output --partial 'node unavailable'
}

@test "E2B's SDK spreads, lists and finds its sandboxes" {
	need_node 20
	prints 'n1 n2 n3' sdk 0123456789abcdef-n9
}

@test "a fuller node weighs less, a full one nothing, and a full cluster says so" {
	for _ in {1..5}; do on n1 create --environment agent; done
	eventually prints '50 100 100' weights
	for _ in {1..5}; do on n1 create --environment agent; done

	# At once, before HAProxy has heard: n1's 503 is retried.
	prints 'n2 n3' nodes_of < <(create 20)
	eventually prints '0 0 0' weights
	run -1 create 1
	assert_output --partial 'no node has room'
}

@test "a repeated Idempotency-Key finds its session" {
	id=$(sessionctl create --environment agent --idempotency-key once)
	for _ in 1 2 3; do
		prints "$id" sessionctl create --environment agent --idempotency-key once
	done
}

@test "an approval is listed and decided through the proxy" {
	id=$(sessionctl create --environment agent --unlisted ask)
	sessionctl exec -d "$id" wget http://example.org/
	waiting() { sessionctl approvals --json | jq -r '.[].id' | grep .; }
	eventually waiting
	for _ in 1 2 3; do approval=$(waiting); done
	sessionctl deny "$approval"
	prints '[]' sessionctl approvals --json
}

@test "a token that Nomad distributes works on every node, and ends on every node" {
	knows() { SESSIONCTL_HOST=$SESSIONCTL_HOST/nodes/$1 SESSIONCTL_TOKEN=sdt_new sessionctl ls; }
	not knows n1
	echo "  - {tenant: acme, name: new, sha256: $(hash_of sdt_new)}" >>"$TESTNET/declared.yaml"
	distribute
	for node in "${NODES[@]}"; do eventually -t 60 knows "$node"; done
	sed -i '$d' "$TESTNET/declared.yaml"
	distribute
	for node in "${NODES[@]}"; do eventually -t 60 not knows "$node"; done
}

@test "sessions outlive a restart of the task, and a new allocation" {
	id=$(on n2 create --environment agent)
	on n2 exec "$id" sh -c 'echo kept >/tmp/note'
	on n2 exec -d "$id" sleep 999
	allocation() {
		nomad job allocs -json sessiond |
			jq -er '.[] | select(.NodeName == "n2" and .ClientStatus == "running") | .ID'
	}
	is_new() { [[ $(cat "$TESTNET/n2/sessiond.pid") != "$1" ]] && is_serving n2; }

	for action in restart 'stop -detach'; do
		before=$(<"$TESTNET/n2/sessiond.pid")
		# shellcheck disable=SC2086 # it may be two words
		nomad alloc $action "$(allocation)"
		[[ $action == restart ]] || nomad job eval -detach sessiond
		eventually -t 90 is_new "$before"
		eventually prints kept on n2 exec "$id" cat /tmp/note
		on n2 exec "$id" pidof sleep
	done
}

@test "a drain loses nothing" {
	ids=$(create 6)
	id=$(grep -m 1 n3 <<<"$ids")
	sessionctl exec "$id" sh -c 'until [ -e /tmp/go ]; do sleep 0.1; done; echo done' \
		>"$BATS_TEST_TMPDIR/work" 3>&- &
	work=$!
	on n3 drain 3>&- &
	drain=$!
	is_draining() { assert_json .draining "$(on n3 node --json)"; }
	eventually is_draining
	prints 'n1 n2' nodes_of < <(create 8)
	prints 14 jq length < <(sessionctl ls --json)

	sessionctl exec "$id" touch /tmp/go
	wait "$work"
	prints 'done' cat "$BATS_TEST_TMPDIR/work"
	kill -0 "$drain"
	grep n3 <<<"$ids" | xargs sessionctl destroy
	wait "$drain"
	on n3 drain --cancel
}

@test "a node is killed: the others' sessions go on, and new ones avoid it" {
	ids=$(create 6)
	lost=$(grep -m 1 n1 <<<"$ids")
	kill_machine n1

	# At once, before HAProxy has noticed.
	more=$(create 6)
	prints 'n2 n3' nodes_of <<<"$more"
	for id in $(grep -v n1 <<<"$ids") $more; do
		prints "$id" sessionctl exec "$id" hostname
	done
	run -0 request GET "/v1/sessions/$lost" -w '\n%{http_code}'
	assert_equal "${lines[1]}" 503
	assert_json '.error.code == "node_unavailable"' "${lines[0]}"

	run -1 --separate-stderr sessionctl ls --json
	assert_stderr --partial 'node n1 did not answer'
	assert_json "length == $(grep -vc n1 <<<"$ids"$'\n'"$more")"

	need_node 20
	eventually prints DOWN statistic creates n1 status
	prints 'n2 n3' sdk "$lost" n1
}
