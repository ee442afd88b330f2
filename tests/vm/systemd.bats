# How a manager gets its cgroups from systemd. These run in the guest's own namespaces, since a test
# network hides systemd; the guest has no network card.

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert
load ../lib/checks
load ../lib/manager

setup_file() {
	[[ -e /job ]] || fail "run this file with: tests/vm/run $BATS_TEST_FILENAME"
}

setup() {
	export PATH=/repo/build:$PATH SESSIONCTL_ROOT=$BATS_TEST_TMPDIR/state
}

teardown() {
	sessionctl shutdown
}

create_limited() {
	sessionctl create --name limited --image /repo/build/test-images/busybox.tar \
		--memory 32M --cpus 1 --pids 50 3>&-
}

cgroup_of() {
	sed -n 's/^0:://p' "/proc/$1/cgroup"
}

# limits_hold_under CGROUP-REGEX
limits_hold_under() {
	run -0 sessionctl inspect --json limited
	assert_json '.warnings == []'
	assert_regex "$(cgroup_of "$(jq .pid <<<"$output")")" "$1"
	run -137 sessionctl exec limited -- dd if=/dev/zero of=/dev/null bs=100M count=1
	assert_output --partial memory
}

no_cgroups_left() {
	prints '' find /sys/fs/cgroup -type d -name 'sessiond*'
}

@test "started from a shell, the manager takes a scope of its own and gives it back" {
	own=$(cgroup_of $$)
	create_limited
	limits_hold_under '/sessiond-[^/]*\.scope/'
	prints "$own" cgroup_of $$

	sessionctl shutdown
	eventually no_cgroups_left
}

@test "a session in an earlier manager's scope keeps its limits, and can be destroyed" {
	create_limited
	kill_manager
	limits_hold_under '/sessiond-[^/]*\.scope/'

	sessionctl shutdown
	eventually no_cgroups_left
}

@test "as a service with Delegate=yes, the manager stays in the service's cgroup" {
	systemd-run --unit sessiond -p Delegate=yes -p DefaultDependencies=no -p StandardOutput=null \
		/repo/build/sessiond --root "$SESSIONCTL_ROOT"
	eventually api GET /healthz
	create_limited
	limits_hold_under '^/system.slice/sessiond.service/'

	sessionctl shutdown
	eventually no_cgroups_left
}

# As after a login: the user's systemd runs, and the shell is in a cgroup that only root can change.
@test "an ordinary user's manager takes a scope from that user's systemd" {
	export XDG_RUNTIME_DIR=/run/user/65534 SESSIONCTL_ROOT=/var/nobody
	install -d -o nobody -g nogroup -m 700 "$XDG_RUNTIME_DIR" "$SESSIONCTL_ROOT"
	systemd-run --unit users-systemd --uid nobody -E XDG_RUNTIME_DIR -p Delegate=yes \
		-p DefaultDependencies=no -p StandardOutput=null -p Type=notify /usr/lib/systemd/systemd --user
	sessionctl() {
		setpriv --reuid nobody --regid nogroup --clear-groups /repo/build/sessionctl "$@"
	}
	create_limited
	limits_hold_under '/users-systemd.service/.*sessiond-[^/]*\.scope/'

	sessionctl shutdown
	eventually no_cgroups_left
}

# The units as `make install` fills them in. This guest has no journal, and no sysinit.target to wait for.
install_units() {
	local from=/repo/scripts/packaging to=/etc/systemd/system unit
	mkdir -p /opt && ln -sfn /repo/build /opt/bin
	sed 's|@PREFIX@|/opt|; s| @OPTIONS@||' "$from/sessiond.service.in" >"$to/sessiond.service"
	cp "$from/sessiond-sessions.service" "$to"
	for unit in sessiond sessiond-sessions; do
		printf '%s\n' '[Unit]' DefaultDependencies=no '[Service]' StandardOutput=append:/tmp/service.log |
			install -D -m 644 /dev/stdin "$to/$unit.service.d/guest.conf"
	done
	systemctl daemon-reload
}

is_the_service() {
	prints active systemctl is-active sessiond
	prints "$(manager_pid)" systemctl show -P MainPID sessiond
}

@test "under the installed service, a session keeps its files and limits through a restart, a crash and a stop" {
	SESSIONCTL_ROOT=/var/lib/sessiond
	install_units
	systemctl start sessiond || fail "$(systemctl status 'sessiond*'; cat /tmp/service.log)"
	is_the_service
	create_limited
	sessionctl exec limited -- touch kept
	old=$(manager_pid)

	systemctl restart sessiond
	gone "$old"
	systemctl daemon-reload
	systemctl reload sessiond
	is_the_service
	limits_hold_under '^/system.slice/sessiond-sessions.service/'

	kill_manager
	eventually prints 1 systemctl show -P NRestarts sessiond
	eventually api GET /healthz
	eventually prints active systemctl is-active sessiond

	systemctl stop sessiond
	eventually not pgrep -x session-gateway
	sessionctl exec limited -- test -e kept 3>&-
	systemctl start sessiond
	is_the_service
	sessionctl exec limited -- test -e kept
	limits_hold_under '^/system.slice/sessiond-sessions.service/'

	sessionctl shutdown
	systemctl stop sessiond-sessions
	eventually no_cgroups_left
}
