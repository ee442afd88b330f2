#!/usr/bin/env bats
# scripts/deploy/kubernetes.yaml before a real API server. There is no kubelet, so no pod runs.

load ../lib/harness
load ../lib/registries

export PATH=$PATH:$REPO/build/test-tools/cluster/bin KUBECONFIG=$TESTNET/kubeconfig
export KUBECACHEDIR=$TESTNET/kubecache
MANIFEST=$REPO/scripts/deploy/kubernetes.yaml

setup_file() {
	serve_here 127.0.0.1:2379 etcd --data-dir "$TESTNET/etcd" \
		--listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
		--listen-peer-urls http://127.0.0.1:2380
	echo 'secret,admin,1,system:masters' >"$TESTNET/tokens.csv"
	openssl genrsa -out "$TESTNET/accounts.key" 2048
	serve_here 127.0.0.1:6443 kube-apiserver --etcd-servers http://127.0.0.1:2379 \
		--bind-address 127.0.0.1 --advertise-address 203.0.113.254 --allow-privileged \
		--tls-cert-file "$TESTNET/host.pem" --tls-private-key-file "$TESTNET/host.key" \
		--token-auth-file "$TESTNET/tokens.csv" --service-cluster-ip-range 10.96.0.0/24 \
		--service-account-issuer https://node.example.com \
		--service-account-key-file "$TESTNET/accounts.key" \
		--service-account-signing-key-file "$TESTNET/accounts.key"
	kubectl config set-cluster test --server https://127.0.0.1:6443 \
		--certificate-authority "$TESTNET/ca.pem" --tls-server-name node.example.com
	kubectl config set-credentials admin --token secret
	kubectl config set-context test --cluster test --user admin --namespace sessiond
	kubectl config use-context test
	eventually -t 90 kubectl get --raw /readyz
	kubectl apply --validate=strict --warnings-as-errors -f "$MANIFEST"
}

@test "the manifests are stored, where a misspelt one is refused" {
	prints true kubectl get daemonset sessiond -o 'jsonpath={.spec.template.spec.hostNetwork}'
	run -1 kubectl apply --validate=strict -f <(sed s/hostNetwork/hostNetwrk/ "$MANIFEST")
	assert_output --partial hostNetwrk
}

@test "its pod is admitted, where the baseline policy refuses it" {
	pod=$(kubectl get daemonset sessiond -o json |
		jq '{apiVersion: "v1", kind: "Pod", metadata: {name: "one"}, spec: .spec.template.spec}')
	kubectl create namespace guarded
	kubectl label namespace guarded pod-security.kubernetes.io/enforce=baseline
	for namespace in sessiond guarded; do
		kubectl -n "$namespace" create serviceaccount default
	done
	echo "$pod" >"$BATS_TEST_TMPDIR/pod.json"
	eventually kubectl create --dry-run=server -f "$BATS_TEST_TMPDIR/pod.json"
	run -1 kubectl -n guarded create --dry-run=server -f - <<<"$pod"
	assert_output --partial 'violates PodSecurity'
}

@test "a manager runs on the stored config file, and the pod's preStop command ends it" {
	cd "$BATS_TEST_TMPDIR"
	mkdir config tls declared
	kubectl get configmap sessiond-config -o 'jsonpath={.data.config\.yaml}' >config/config.yaml
	cp "$TESTNET/host.pem" tls/tls.crt
	cp "$TESTNET/host.key" tls/tls.key
	echo 'tenants: [{name: acme}]' >declared/declared.yaml
	chmod 1777 declared # as a kubelet leaves it
	mount --bind -o ro declared declared
	SESSIOND_NODE=n1 start_manager --config config/config.yaml
	pid=$(manager_pid)
	sessionctl tenant show acme
	sh -c "$(kubectl get daemonset sessiond \
		-o 'jsonpath={.spec.template.spec.containers[0].lifecycle.preStop.exec.command[2]}')"
	eventually gone "$pid"
	umount declared
}
