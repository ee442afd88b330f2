# The main job on a booted Debian: from root's login, from a user's, and from the packaged service.
# A test network hides systemd, so these run in the guest's own namespaces. It has no network card.

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert
load ../lib/checks
load ../lib/hosts
load ../lib/installed
load ../lib/manager

setup_file() {
	grep -qw systemd.unit=job.service /proc/cmdline ||
		fail "run this file with: tests/vm/run $BATS_TEST_FILENAME"
	export TESTNET=/srv/hosts
	mkdir "$TESTNET"
	cp "$REPO/build/test-images/busybox.tar" "$TESTNET"
	"$REPO/tests/lib/start-hosts" 3>&- 4>&-
	echo 'nameserver 203.0.113.53' >/etc/resolv.conf

	useradd -m -s /bin/bash alice
	ssh-keygen -qt ed25519 -N '' -f "$TESTNET/key"
	install -D -m 600 "$TESTNET/key.pub" ~root/.ssh/authorized_keys
	install -D -m 600 -o alice "$TESTNET/key.pub" ~alice/.ssh/authorized_keys
	dpkg -i "$BUILD"/deb/sessiond_*.deb 3>&-
}

teardown_file() {
	dpkg --purge sessiond
}

setup() {
	reset_hosts
}

teardown() {
	[[ -n ${BATS_TEST_COMPLETED-} ]] || journalctl -n 30 --no-pager
	[[ -z ${user-} ]] || log_out || true
}

# log_in USER: one real login, through PAM and logind, that `there` runs commands in.
log_in() {
	user=$1
	ssh=(ssh -i "$TESTNET/key" -o StrictHostKeyChecking=no -o LogLevel=error
		-S "$BATS_TEST_TMPDIR/login" "$user@localhost")
	"${ssh[@]}" -MfN 3>&- 4>&- &>/dev/null
}

log_out() {
	"${ssh[@]}" -O exit 2>/dev/null
}

there() {
	"${ssh[@]}" -n "${*@Q}"
}

cgroup_of() {
	sed -n 's/^0:://p' "/proc/$1/cgroup"
}

create_limited() {
	there sessionctl create --name limited --image "$TESTNET/busybox.tar" --allow api.example.com \
		--memory 32M --cpus 1 --pids 50
	there sessionctl exec limited -- touch kept
}

# is_whole_under CGROUP-REGEX: that session has its file, its limits and its policy.
is_whole_under() {
	run -0 there sessionctl inspect --json limited
	assert_json '.warnings == []'
	assert_regex "$(cgroup_of "$(jq .pid <<<"$output")")" "$1"
	there sessionctl exec limited -- test -e kept
	run -137 there sessionctl exec limited -- dd if=/dev/zero of=/dev/null bs=100M count=1
	assert_output --partial memory
	prints 'hello from api.example.com' there sessionctl exec limited -- wget -qO- http://api.example.com/
	run -1 there sessionctl exec limited -- wget -qO- http://collect.example.net/
	refute_hosts_saw 203.0.113.11
}

shuts_down_cleanly() {
	there sessionctl shutdown
	systemctl stop sessiond-sessions
	eventually prints '' find /sys/fs/cgroup -type d -name 'sessiond*'
}

is_the_service() {
	prints active systemctl is-active sessiond
	prints "$(manager_pid)" systemctl show -P MainPID sessiond
}

@test "the guest has Debian's own sysctls, and cgroup v2 alone" {
	prints '' find /etc/sysctl.d -type f -name '*.conf'
	not grep -q '^[a-z]' /etc/sysctl.conf
	prints 1024 sysctl -n net.ipv4.neigh.default.gc_thresh3
	prints 0 sysctl -n net.ipv4.ip_forward
	prints cgroup2fs stat -fc %T /sys/fs/cgroup
}

@test "the packaged service does the main job, and its sessions outlive a restart, a crash and a stop" {
	local unit='^/system.slice/sessiond-sessions.service/'
	SESSIONCTL_ROOT=/var/lib/sessiond
	log_in root
	is_the_service
	main_job there sessionctl
	create_limited
	old=$(manager_pid)

	systemctl restart sessiond
	gone "$old"
	systemctl daemon-reload
	systemctl reload sessiond
	systemctl set-property sessiond-sessions MemoryMax=64G
	prints $((64 << 30)) cat /sys/fs/cgroup/system.slice/sessiond-sessions.service/memory.max
	is_the_service
	is_whole_under "$unit"
	main_job there sessionctl

	kill_manager
	eventually prints 1 systemctl show -P NRestarts sessiond
	eventually is_the_service

	systemctl stop sessiond
	eventually not pgrep -x session-gateway
	there sessionctl exec limited -- test -e kept
	systemctl start sessiond
	is_the_service
	is_whole_under "$unit"

	dpkg -i "$BUILD"/deb/sessiond_*.deb 3>&-
	is_the_service
	is_whole_under "$unit"
	shuts_down_cleanly
}

@test "from root's login, a manager takes a scope of its own, and sessions outlive the login and a crash" {
	SESSIONCTL_ROOT=/var/lib/sessiond
	systemctl stop sessiond sessiond-sessions
	rm -rf "$SESSIONCTL_ROOT"
	log_in root
	main_job there sessionctl
	create_limited
	log_out

	log_in root
	is_whole_under '/sessiond-[^/]*\.scope/'
	kill_manager
	is_whole_under '/sessiond-[^/]*\.scope/'
	shuts_down_cleanly
}

@test "from an ordinary user's login, a manager takes a scope from that user's systemd" {
	SESSIONCTL_ROOT=~alice/.local/state/sessiond
	log_in alice
	there sessionctl doctor
	main_job there sessionctl
	prints alice ps -o user= -p "$(manager_pid)"
	create_limited
	is_whole_under '/user@[0-9]+\.service/.*sessiond-[^/]*\.scope/'
	shuts_down_cleanly
}

@test "a user's sessions end with the last login, unless the user lingers" {
	log_in alice
	create_limited
	pid=$(there sessionctl inspect --json limited | jq -e .pid)
	log_out
	eventually gone "$pid"
	eventually prints inactive systemctl show -P ActiveState "user@$(id -u alice)"

	loginctl enable-linger alice
	log_in alice
	create_limited
	log_out
	eventually prints lingering loginctl show-user -P State alice
	log_in alice
	is_whole_under '/user@[0-9]+\.service/'
	shuts_down_cleanly
	loginctl disable-linger alice
}

@test "in a service of your own with Delegate=yes, the manager stays in that cgroup" {
	SESSIONCTL_ROOT=/var/lib/sessiond
	systemctl stop sessiond sessiond-sessions
	log_in root
	systemd-run --unit sessiond-own -p Delegate=yes -p Type=notify sessiond
	create_limited
	is_whole_under '^/system.slice/sessiond-own.service/'
	shuts_down_cleanly
}
