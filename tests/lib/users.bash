# Ordinary users, who exist only in the test network's mount namespace:
#   alice (uid 4001) has no subordinate ids, and bob (uid 4002) has 65,536.

declare -gA TEST_USERS=([alice]=4001 [bob]=4002)

# Others may be unable to reach the checkout, as under /root. It is shown to them at the same path.
open_path_to_checkout() {
	local folder closed=''
	for ((folder = ${#REPO} - 1; folder > 0; folder--)); do
		[[ ${REPO:folder:1} != / || $(stat -c %A "${REPO::folder}") == *[xt] ]] || closed=${REPO::folder}
	done
	[[ -n $closed ]] || return 0
	mkdir "$TESTNET/open"
	mount -t tmpfs -o mode=755 open "$TESTNET/open"
	mkdir -p "$TESTNET/open${REPO#"$closed"}"
	mount --rbind "$REPO" "$TESTNET/open${REPO#"$closed"}"
	mount --rbind "$TESTNET/open" "$closed"
	umount -R "$TESTNET/open"
}

# add_lines FILE LINE...: to a file of /etc, in this mount namespace alone.
add_lines() {
	{
		grep -vE '^(alice|bob|400[12]):|^[^:]*:[^:]*:400[12]:' "/etc/$1"
		printf '%s\n' "${@:2}"
	} >"$TESTNET/etc/$1" || true
	mount --bind "$TESTNET/etc/$1" "/etc/$1"
}

make_users() {
	local name accounts=() groups=()
	[[ ! -e $TESTNET/home ]] || return 0
	for name in "${!TEST_USERS[@]}"; do
		install -d -o "${TEST_USERS[$name]}" -g "${TEST_USERS[$name]}" "$TESTNET/home/$name"
		accounts+=("$name:x:${TEST_USERS[$name]}:${TEST_USERS[$name]}::$TESTNET/home/$name:/bin/sh")
		groups+=("$name:x:${TEST_USERS[$name]}:")
	done
	add_lines passwd "${accounts[@]}"
	add_lines group "${groups[@]}"
	add_lines subuid bob:1000000000:65536
	add_lines subgid bob:1000000000:65536
	open_path_to_checkout
}

# use_user NAME: from here on `as_user` is that user, with a fresh state directory of its own.
# Sets $USER_HOME, which the user owns.
use_user() {
	make_users
	export TEST_USER=$1 TEST_UID=${TEST_USERS[$1]} USER_HOME=$TESTNET/home/$1
	new_root
	chown "$TEST_UID:$TEST_UID" "$SESSIONCTL_ROOT"
}

# as_user COMMAND...: runs a program as the user that `use_user` chose, with no capability.
as_user() {
	HOME=$USER_HOME USER=$TEST_USER LOGNAME=$TEST_USER setpriv --reuid "$TEST_UID" \
		--regid "$TEST_UID" --clear-groups --inh-caps -all \
		env -u XDG_STATE_HOME -u XDG_RUNTIME_DIR -u SESSIOND_CGROUP_PARENT "$@" 3>&- 4>&-
}

# delegate_cgroups [UID]: lets the user make cgroups beneath those of this test network.
delegate_cgroups() {
	local folder
	[[ -n $(own_v1_cgroups) ]] || skip "the tests can delegate only v1 cgroups to a user"
	for folder in $(own_v1_cgroups); do
		chown "${1:-$TEST_UID}" "$folder"
	done
}

# Turns this test network over to $SUITE_USER, and sets SUITE_PREFIX to the words that run bats as
# that user. The tests keep their capabilities, to set scenes and look inside; sessiond and
# sessionctl are reached through scripts that drop them all.
hand_over_to_user() {
	local name powers=+sys_admin,+net_admin,+net_raw,+net_bind_service,+sys_ptrace,+kill,+mknod
	powers+=,+chown,+dac_override,+fowner,+fsetid,+setuid,+setgid,+setfcap,+sys_chroot
	use_user "$SUITE_USER"
	[[ -z $(own_v1_cgroups) ]] || delegate_cgroups "$TEST_UID"
	mkdir "$TESTNET/bin"
	for name in mount umount; do # they heed only the uid
		printf '#!/bin/bash\nexec %q --reuid 0 %q "$@"\n' "$(command -v setpriv)" \
			"$(command -v "$name")" >"$TESTNET/bin/$name"
	done
	for name in sessiond sessionctl; do
		printf '#!/bin/bash\nexec %q --inh-caps -all %q "$@"\n' "$(command -v setpriv)" \
			"$BUILD/$name" >"$TESTNET/bin/$name"
	done
	chmod 755 "$TESTNET"/bin/*
	chown -R "$TEST_UID:$TEST_UID" "$TESTNET"/{roots,www,host.key,*.log}
	chown "$TEST_UID:$TEST_UID" "$TESTNET"
	# shellcheck disable=SC2034 # run-file reads it
	SUITE_PREFIX=(setpriv --reuid "$TEST_UID" --regid "$TEST_UID" --clear-groups
		--inh-caps "$powers" --ambient-caps "$powers"
		env -u SESSIOND_CGROUP_PARENT "HOME=$USER_HOME" "PATH=$TESTNET/bin:$PATH")
}

# give_to_user PATH...: an ordinary user's sessionctl cannot read what others keep private.
give_to_user() {
	((EUID == 0)) || chown -hR "$EUID:$EUID" "$@"
}

# needs_root REASON: skips a test when the suite runs as an ordinary user.
needs_root() {
	((EUID == 0)) || skip "needs real root: $1"
}
