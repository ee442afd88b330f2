#!/usr/bin/env bats
# An ordinary user's manager: alice has no subordinate ids, and bob has.
# Sanitized by --asan
# shellcheck disable=SC2016 # single-quoted scripts run in sessions

load ../lib/harness

setup() {
	needs_root "it changes between users"
	reset_hosts
}

teardown() {
	[[ -z $(own_v1_cgroups) ]] || ((EUID != 0)) || delegate_cgroups 0
}

setup_file() {
	make_tools_image
}

ctl() {
	as_user sessionctl "$@"
}

# begin_as NAME: sessionctl starts that user's manager by itself.
begin_as() {
	use_user "$1"
	cd "$USER_HOME" || return
	ctl image import "$BUSYBOX_TAR" --name busybox >/dev/null
}

status_of() {
	awk -v key="$2:" '$1 == key { print $2 }' "/proc/$1/status"
}

main_job() {
	begin_as "$1"
	ctl image import "$TOOLS_TAR" --name tools >/dev/null
	as_user mkdir work
	prints "$TEST_UID" status_of "$(manager_pid)" Uid

	ctl create -q "${TOOLS[@]}" --name job --allow api.example.com --mount "$PWD/work:/work:rw"
	run -35 ctl exec job -- curl -sS https://collect.example.net/
	refute_hosts_saw
	ctl exec job -- curl -sS -o /work/page https://api.example.com/
	assert_hosts_saw '^tls 203.0.113.10:443 api.example.com$'
	prints 'hello from api.example.com' cat work/page
	prints "$TEST_UID" stat -c %u work/page
	run -1 ctl exec job -- chmod u+s /work/page
	run -1 ctl exec job -- touch /usr/x /etc/x
	prints '' ctl exec job -- sh -c 'head -c 8 /dev/urandom >/dev/null'

	prints changed ctl run -q --image busybox --mount "$PWD/work:/work:cow" -- sh -c \
		'echo changed >/work/page && cat /work/page'
	prints 'hello from api.example.com' cat work/page

	chmod u+s work/page
	run -125 ctl run --image busybox --mount "$PWD/work:/work:rw" true
	assert_output --partial "privileged program $PWD/work/page"
	chmod u-s work/page

	# The session and its files outlive the manager, and the next one gives it a network again.
	ctl exec job -- sh -c 'echo kept >/scratch/note'
	kill_manager
	reset_hosts
	prints kept ctl exec job -- cat /scratch/note
	prints 'hello from api.example.com' ctl exec job -- curl -sS https://api.example.com/
	run -35 ctl exec job -- curl -sS https://collect.example.net/
	refute_hosts_saw '203.0.113.11'

	ctl snapshot job saved >/dev/null
	prints kept ctl run -q --image saved --mount /usr:/usr -- cat /scratch/note
}

@test "the main job, without subordinate ids" {
	main_job alice
}

@test "the main job, with subordinate ids" {
	main_job bob
}

@test "with subordinate ids, images keep their owners and commands can be other users" {
	begin_as bob
	ctl create -q --image busybox --name job
	ctl exec job -- sh -c 'touch /scratch/x && chown 33:44 /scratch/x'
	ctl snapshot job saved >/dev/null
	prints '33:44 65535' ctl run -q --image saved -u 65535 -- sh -c \
		'echo $(stat -c %u:%g /scratch/x) $(id -u)'

	# The helpers have the one id that no session has.
	prints 1000065535 status_of "$(gateway_pid)" Uid
	run -0 ctl doctor
	assert_line --regexp '^ok +subordinate ids'
}

@test "without them doctor says what is lost, and what cannot be enforced is refused" {
	begin_as alice
	ctl shutdown
	run -0 ctl doctor
	assert_line 'ok       user: running rootless, as uid 4001'
	assert_line --regexp '^warning +subordinate ids: sessions have only root.*/etc/subuid has no line'
	assert_line --regexp '^warning +memory limit: not available'
	assert_line --regexp '^warning +volumes: volumes need a manager that runs as root'

	run -125 ctl run -q --image busybox -u 1000 -- true
	assert_output --partial 'its sessions have only root'
	run -125 ctl run --image busybox --memory 256M -- true
	assert_output --partial 'cannot enforce the memory limit'
	run -0 ctl run --image busybox -- true
	assert_output --partial 'the default memory limit is not enforced'
	run -1 ctl volume create data
	assert_output --partial 'volumes need a manager that runs as root'
	ctl shutdown
	echo 'ids: {first: 1342177280}' >"$SESSIONCTL_ROOT/config.yaml"
	chmod 644 "$SESSIONCTL_ROOT/config.yaml"
	run -1 ctl ls
	assert_output --partial 'ids.first chooses need a manager that runs as root'
}

@test "a gateway that has to be the user has no capability, and none of the user's files" {
	begin_as alice
	gateway=$(gateway_pid)
	prints 0000000000000000 status_of "$gateway" CapPrm
	prints 2 status_of "$gateway" Seccomp
	assert [ -e "/proc/$gateway/root/etc/resolv.conf" ]
	assert [ ! -e "/proc/$gateway/root$USER_HOME" ]
	assert [ ! -e "/proc/$gateway/root$SESSIONCTL_ROOT" ]
	run -1 mkdir "/proc/$gateway/root/new"
	assert_output --partial 'Read-only file system'
}

@test "delegated cgroups give limits, and a paused session outlives its manager" {
	use_user alice
	delegate_cgroups
	begin_as alice
	ctl create --image busybox --name job --memory 64M
	run -137 ctl exec job -- tail /dev/zero
	ctl pause job
	kill_manager
	ctl resume job
	prints alive ctl exec job -- echo alive
}

@test "doctor explains AppArmor's restriction" {
	# A user with no id in its namespace can make no other, and a file stands in for the sysctl.
	use_user alice
	refused=(unshare --user sessionctl doctor)
	run -1 as_user "${refused[@]}"
	assert_line --regexp '^failed +user: .*cannot create a user namespace'

	mount -t tmpfs -o mode=755 sysctls /proc/sys/kernel
	echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
	run as_user "${refused[@]}"
	umount /proc/sys/kernel
	assert_failure 1
	assert_line --regexp '^failed +user: AppArmor lets only programs with a profile'
	assert_line --partial 'a profile with the rule `userns,`'
}
