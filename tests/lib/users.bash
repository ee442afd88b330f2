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
		--regid "$TEST_UID" --clear-groups --inh-caps -all env -u XDG_STATE_HOME -u XDG_RUNTIME_DIR "$@" 3>&- 4>&-
}

# Lets the user make cgroups beneath those of this test network, as an administrator might.
delegate_cgroups() {
	local folder
	for folder in $(own_v1_cgroups); do
		chown "$TEST_UID" "$folder"
	done
}

# needs_root REASON: skips a test when the suite runs as an ordinary user.
needs_root() {
	((EUID == 0)) || skip "needs real root: $1"
}
