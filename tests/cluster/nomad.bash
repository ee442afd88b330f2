# Three machines on a bridge, a Nomad server, a registry and HAProxy, all in the test network.

export PATH=$PATH:$REPO/build/test-tools/cluster/bin
export NOMAD_ADDR=http://10.77.0.1:4646 CHECKPOINT_DISABLE=1
NODES=(n1 n2 n3)

address_of() {
	echo "10.77.0.1${1#n}"
}

# in_background NAME COMMAND...
in_background() {
	"${@:2}" </dev/null >"$TESTNET/$1.log" 2>&1 3>&- 4>&- &
	echo $! >"$TESTNET/$1.pid"
	disown
}

make_bridge() {
	local node
	ip link add cluster type bridge
	ip address add 10.77.0.1/24 dev cluster
	ip link set cluster up
	for node in "${NODES[@]}"; do
		touch "$TESTNET/$node.net"
		unshare --net="$TESTNET/$node.net" true
		ip link add "$node" master cluster up type veth peer name eth0 netns "$TESTNET/$node.net"
		nsenter --net="$TESTNET/$node.net" ip -batch - <<-END
			link set lo up
			address add $(address_of "$node")/24 dev eth0
			link set eth0 up
		END
	done
}

# agent_config NAME ADDRESS: what servers and clients share. Nothing is looked for or reported.
agent_config() {
	cat <<-END
		name = "$1"
		data_dir = "$TESTNET/nomad-$1"
		bind_addr = "$2"
		disable_update_check = true
		disable_anonymous_signature = true
		consul {
		  auto_advertise = false
		  server_auto_join = false
		  client_auto_join = false
		}
	END
}

start_nomad() {
	local node
	cat <(agent_config server 10.77.0.1) - >"$TESTNET/server.hcl" <<-END
		server {
		  enabled = true
		  bootstrap_expect = 1
		}
	END
	in_background server nomad agent -config "$TESTNET/server.hcl"
	for node in "${NODES[@]}"; do
		cat <(agent_config "$node" "$(address_of "$node")") - >"$TESTNET/$node.hcl" <<-END
			client {
			  enabled = true
			  servers = ["10.77.0.1"]
			  network_interface = "eth0"
			  cpu_total_compute = 4000
			  options = {
			    "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
			    "driver.allowlist" = "raw_exec"
			  }
			}
			plugin "raw_exec" {
			  config { enabled = true }
			}
		END
		in_background "$node" "$REPO/tests/cluster/machine" "$node" \
			nomad agent -config "$TESTNET/$node.hcl"
	done
}

# Puts a busybox in a registry on the bridge, and its digest in $TESTNET/digest.
publish_image() {
	printf '%s\n' 'version: 0.1' "http: {addr: '10.77.0.1:5000'}" \
		"storage: {filesystem: {rootdirectory: $TESTNET/registry}}" >"$TESTNET/registry.yml"
	in_background registry "$DOCKER_REGISTRY" serve "$TESTNET/registry.yml"
	umoci init --layout "$TESTNET/oci"
	umoci new --image "$TESTNET/oci:box"
	umoci raw add-layer --image "$TESTNET/oci:box" "$BUSYBOX_TAR"

	# E2B's SDK runs its commands with /bin/bash.
	printf '#!/bin/sh\nexec sh "$@"\n' | install -D /dev/stdin "$TESTNET/layer/bin/bash"
	tar -cf "$TESTNET/layer.tar" -C "$TESTNET/layer" bin/bash
	umoci raw add-layer --image "$TESTNET/oci:box" "$TESTNET/layer.tar"
	eventually skopeo --insecure-policy copy -q --dest-tls-verify=false \
		--digestfile "$TESTNET/digest" "oci:$TESTNET/oci:box" docker://10.77.0.1:5000/box
}

# Hands $TESTNET/declared.yaml to Nomad.
distribute() {
	nomad var put -force nomad/jobs/sessiond "declared=@$TESTNET/declared.yaml" \
		'secrets=secrets: [{tenant: acme, name: KEY, hosts: [api.example.com], value: hush}]' \
		"certificate=@$TESTNET/host.pem" "key=@$TESTNET/host.key" >/dev/null
}

start_haproxy() {
	local node members=()
	for node in "${NODES[@]}"; do
		members+=("$node=$(address_of "$node")")
	done
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=proxy \
		-addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1 \
		-CA "$TESTNET/ca.pem" -CAkey "$TESTNET/ca.key" -keyout - >"$TESTNET/proxy.pem" 2>/dev/null
	"$REPO/scripts/deploy/haproxy-config" --bind 127.0.0.1:443 --certificate "$TESTNET/proxy.pem" \
		--authority "$TESTNET/ca.pem" --node-host node.example.com "${members[@]}" \
		>"$TESTNET/haproxy.cfg"
	printf 'global\n\tstats socket %s\n' "$TESTNET/haproxy.sock" >"$TESTNET/stats.cfg"
	haproxy -c -f "$TESTNET/haproxy.cfg"
	in_background haproxy haproxy -db -f "$TESTNET/haproxy.cfg" -f "$TESTNET/stats.cfg"
}

# statistic BACKEND SERVER COLUMN: as HAProxy has it.
statistic() {
	curl -s --unix-socket "$TESTNET/haproxy.sock" telnet://localhost <<<'show stat' |
		awk -F , -v backend="$1" -v server="$2" -v column="$3" '
			NR == 1 { for (i = 1; i <= NF; i++) if ($i == column) at = i }
			$1 == backend && $2 == server { print $at }'
}

# As a loss of power would: it falls silent, and nothing on it runs.
kill_machine() {
	ip link set "$1" down
	kill -KILL "$(<"$TESTNET/$1.pid")"
}

stop_machines() {
	local node cgroup
	for node in "${NODES[@]}"; do
		[[ ! -e $TESTNET/$node.pid ]] || kill -KILL "$(<"$TESTNET/$node.pid")" 2>/dev/null || true
	done
	[[ -e $TESTNET/cgroups ]] || return 0
	while read -r cgroup; do
		remove_cgroup "$cgroup"
	done <"$TESTNET/cgroups"
}
