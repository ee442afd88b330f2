# --bundle: what a config.json sets, and what it cannot.
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	start_manager
	"$REPO/tests/lib/make-image" --config '{"Env": ["PATH=/bin", "FROM=image"], "User": "7:8",
		"WorkingDir": "/bin", "Cmd": ["sh", "-c", "echo $FROM $(id -u):$(id -g) $PWD"]}' \
		image "$BUSYBOX_TAR"
	skopeo copy -q --insecure-policy oci:image oci:named:latest
	umoci unpack --image named:latest bundle
	give_to_user bundle
	jq '.process.terminal = false' bundle/config.json >original.json
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	reset_hosts
	configure .
}

# configure FILTER [JQ OPTION...]
configure() {
	jq "${@:2}" "$1" original.json >bundle/config.json
}

in_bundle() {
	sessionctl run --bundle bundle -- sh -c "$1" 2>/dev/null
}

@test "umoci's bundle runs its process, and what is not honoured is named" {
	run -0 --separate-stderr sessionctl run --bundle bundle
	assert_output 'image 7:8 /bin'
	assert_stderr --partial 'process.capabilities is not honoured'
	assert_stderr --partial 'mounts: /sys is not honoured'
	prints 'other image' in_bundle 'echo other $FROM'
	configure '.process.terminal = true | .process.args = ["readlink", "/proc/self/fd/0"]'
	run -0 on_terminal 24x80 -- sessionctl run --bundle bundle
	assert_output --partial /dev/pts/
}

@test "the root is writable unless it says so, and the bundle never changes" {
	configure '.process.user = {uid: 0, gid: 0}'
	prints 1 in_bundle 'echo 1 >/new; cat /new'
	not test -e bundle/rootfs/new
	configure '.process.user = {uid: 0, gid: 0} | .root.readonly = true'
	prints refused in_bundle 'touch /new || echo refused'
}

@test "its limits are the session's" {
	local id
	configure '.linux.resources = {memory: {limit: 67108864}, pids: {limit: 32},
		cpu: {quota: 25000, period: 50000}}'
	id=$(sessionctl create --bundle bundle)
	assert_json '.limits == {memory: 67108864, pids: 32, cpus: 0.5}' "$(api GET "/v1/sessions/$id")"
	sessionctl destroy "$id"
}

@test "nothing in config.json loosens the sandbox" {
	local script='grep -E "^(Cap|NoNewPrivs|Seccomp:)" /proc/self/status; ls /dev; ls /data; hostname | wc -c
		cat /proc/sys/net/ipv4/ip_forward; ulimit -n; id -G; awk "{print \$1, \$3, \$2 == 0}" /proc/self/uid_map
		timeout 5 wget -qO- http://api.example.com/; echo end'
	local expected key
	mkdir -p host
	touch host/file
	configure '.process.user = {uid: 0, gid: 0}'
	expected=$(in_bundle "$script")
	configure '.process += {user: {uid: 0, gid: 0, additionalGids: [6]}, noNewPrivileges: false,
			rlimits: [{type: "RLIMIT_NOFILE", soft: 77, hard: 77}],
			capabilities: (["CAP_SYS_ADMIN"] as $all | {bounding: $all, effective: $all, permitted: $all})}
		| .mounts += [{destination: "/data", type: "bind", source: "\($dir)/host", options: ["rbind"]}]
		| .hooks = {prestart: [{path: "/usr/bin/touch", args: ["touch", "\($dir)/hooked"]}]}
		| .linux += {namespaces: [{type: "mount"}], sysctl: {"net.ipv4.ip_forward": "1"},
			uidMappings: [{containerID: 0, hostID: 0, size: 1}],
			devices: [{path: "/dev/extra", type: "c", major: 1, minor: 3}],
			seccomp: {defaultAction: "SCMP_ACT_ALLOW"}}
		| .network = {allow: ["api.example.com"]}' --arg dir "$PWD"
	run -0 --separate-stderr sessionctl run --bundle bundle -- sh -c "$script"
	assert_output "$expected"
	assert_line --regexp '^Seccomp:.2'
	((EUID != 0)) || assert_line '0 65536 0'
	((EUID == 0)) || assert_line '1 65535 0'
	for key in 'mounts: /data' hooks network process.{noNewPrivileges,rlimits,user.additionalGids} \
		linux.{namespaces,sysctl,uidMappings,devices,seccomp}; do
		assert_stderr --partial "$key is not honoured"
	done
	not test -e hooked
	refute_hosts_saw
}

@test "a root outside the bundle, and a bad config.json, are refused" {
	local path
	cp -a bundle/rootfs outside
	ln -s ../outside bundle/link
	for path in ../outside "$PWD/outside" link; do
		configure '.root.path = $path' --arg path "$path"
		run -125 sessionctl run --bundle bundle -- true
		assert_output --partial root.path
	done
	configure '.process.user.uid = "root"'
	run -125 sessionctl run --bundle bundle
	assert_output --partial 'process.user.uid: expected a whole number'
	echo '{' >bundle/config.json
	run -125 sessionctl run --bundle bundle
	assert_output --partial 'invalid JSON'
	run -125 sessionctl run --bundle outside
	assert_output --partial config.json
}
