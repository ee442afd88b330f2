# Managers under test. Each has a state directory in $TESTNET/roots, where the runner finds it
# afterwards, shuts it down and reads its log for sanitizer reports.

# Points SESSIONCTL_ROOT at a fresh state directory. In a test, that lasts to the test's end.
new_root() {
	mkdir -p "$TESTNET/roots"
	SESSIONCTL_ROOT=$(mktemp -d "$TESTNET/roots/XXXXXX")
	export SESSIONCTL_ROOT
}

# start_manager [OPTION...]: starts sessiond on $SESSIONCTL_ROOT.
start_manager() {
	sessiond --root "$SESSIONCTL_ROOT" --daemon "$@" 3>&- 4>&-
}

# start_manager_with_pids MAX: a new one, with the image busybox, that shares so many processes with
# its sessions. Sets $cgroup to the folder that has the limit; others can join in $cgroup/members.
start_manager_with_pids() {
	local parent
	needs_root "it sets a cgroup's limit"
	if ! cgroup=$(own_v1_cgroups | grep /pids/); then
		parent=${SESSIOND_CGROUP_PARENT-}
		[[ -n $parent ]] || skip "this host delegates no cgroup"
		cgroup=/sys/fs/cgroup$parent
		mkdir -p "$cgroup/few/sessions"
		echo '+cpu +memory +pids' | tee "$cgroup"/{,few/}cgroup.subtree_control >/dev/null
		export SESSIOND_CGROUP_PARENT=$parent/few/sessions
	fi
	cgroup+=/few
	mkdir -p "$cgroup/members"
	echo "$1" >"$cgroup/pids.max"
	new_root
	(echo 0 >"$cgroup/members/cgroup.procs" && exec sessionctl image import "$BUSYBOX_TAR" --name busybox)
}

manager_pid() {
	cat "$SESSIONCTL_ROOT/sessiond.pid"
}

gateway_pid() {
	pgrep -P "$(manager_pid)" -x session-gateway
}

listening_port() {
	sed -n 's/.* listening on .*://p' "$SESSIONCTL_ROOT/sessiond.log" | tail -n 1
}

# peak_kib PID: the most memory that it has had resident.
peak_kib() {
	awk '$1 == "VmHWM:" { print $2 }' "/proc/$1/status"
}

# gone PID: the process has ended.
gone() {
	local state
	! state=$(ps -o state= -p "$1") || [[ $state == Z ]]
}

# Ends the manager as a crash would.
kill_manager() {
	local pid
	pid=$(manager_pid)
	kill -KILL "$pid"
	eventually gone "$pid"
}

# in_database SQL: runs it on the state database, behind the manager's back.
in_database() {
	python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])' \
		"$SESSIONCTL_ROOT/sessiond.db" "$1"
}

# refuse_sql VERB WHAT, as in `refuse_sql INSERT ON events`: such a statement fails from now on, as
# on a full disk, or as if the manager had died just before it.
refuse_sql() {
	in_database "CREATE TRIGGER refuse_$1 BEFORE $* BEGIN SELECT raise(ABORT, 'refused'); END"
}

# permit_sql VERB...
permit_sql() {
	in_database "$(printf 'DROP TRIGGER refuse_%s;' "$@")"
}

# api METHOD PATH [CURL OPTION...]: prints the reply's body.
api() {
	curl -sS --unix-socket "$SESSIONCTL_ROOT/sessiond.sock" -X "$1" "http://localhost$2" "${@:3}"
}

# Prints a path to the gateway namespace. Of the namespaces that the manager holds open, it is the
# one with a firewall.
gateway_namespace() {
	local fd
	while read -r fd; do
		if [[ -n $(nsenter --net="$fd" nft list tables 2>/dev/null) ]]; then
			echo "$fd"
			return
		fi
	done < <(held_namespaces)

	# A test may have flushed the rules; only sessions have an eth0.
	while read -r fd; do
		if ! nsenter --net="$fd" ip link show eth0 &>/dev/null; then
			echo "$fd"
			return
		fi
	done < <(held_namespaces)
	echo "the manager holds no gateway namespace" >&2
	return 1
}

held_namespaces() {
	local own
	own=$(stat -Lc %i /proc/self/ns/net)
	find "/proc/$(manager_pid)/fd" -lname 'net:*' ! -lname "net:?$own?" 2>/dev/null
}

# in_gateway COMMAND...: runs it, nft or ip say, in the gateway namespace.
in_gateway() {
	local namespace
	namespace=$(gateway_namespace) || return
	nsenter --net="$namespace" "$@"
}
