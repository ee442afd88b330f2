# What the manager of $SESSIONCTL_ROOT holds, on the host and in itself: `load ../lib/holdings`.
# Each list_KIND prints a line for each thing held. leak.bats shows that sessions lengthen them all.

HOLDINGS=(mounts links set_elements cgroups processes descriptors files)

# In every mount namespace that has a process, since a session's are in its own alone.
list_mounts() {
	ps -eo mntns=,pid= | awk '$1 != "-" && !seen[$1]++ {
		table = "/proc/" $2 "/mountinfo"
		while ((getline line <table) > 0) print line
	}'
	grep -hsF "$SESSIONCTL_ROOT/" /sys/block/loop*/loop/backing_file || true # volumes' devices
}

list_links() {
	ip -brief link && in_gateway ip -brief link
}

# Not the whole ruleset: nft 1.0.6 cannot print a table that has an owner as JSON.
list_set_elements() {
	in_gateway nft -j list sets | grep -oE '"concat": \[[^]]*\]|"val": [^,]*' || (($? == 1))
}

# Sessions' cgroups, of every manager in this test network.
list_cgroups() {
	local tops
	mapfile -t tops < <(own_v1_cgroups)
	[[ -z ${SESSIOND_CGROUP_PARENT-} ]] || tops+=("/sys/fs/cgroup$SESSIOND_CGROUP_PARENT")
	((${#tops[@]} == 0)) || find "${tops[@]}" -type d -path '*/sessiond-*/*'
}

# Zombies too; but not the test's own, which share its process group.
list_processes() {
	ps -eo pgid=,pid=,stat=,comm= | awk -v self=$$ '
		{ group[NR] = $1; line[NR] = $0 }
		$2 == self { own = $1 }
		END { for (i = 1; i <= NR; i++) if (group[i] != own) print line[i] }'
}

list_descriptors() {
	find "/proc/$(manager_pid)/fd" "/proc/$(gateway_pid)/fd" -mindepth 1 -printf '%p %l\n'
}

# Inits' sockets, and images and volumes, whole or in the making.
list_files() {
	find "$SESSIONCTL_ROOT"/{run,images} -maxdepth 3
	[[ ! -d $SESSIONCTL_ROOT/volumes ]] || find "$SESSIONCTL_ROOT/volumes" -mindepth 2
}

# note_holdings NAME: writes each list to the file NAME.KIND.
note_holdings() {
	local kind
	for kind in "${HOLDINGS[@]}"; do
		"list_$kind" >"$1.$kind" || return
	done
}

# holds_as_noted NAME: no list is longer than it was then, or this prints how it differs. Links and
# processes end a moment after their sessions, so ask `eventually`; and one may have been noted.
holds_as_noted() {
	local kind before after code=0
	for kind in "${HOLDINGS[@]}"; do
		"list_$kind" >"$1.$kind.now" || return
		mapfile before <"$1.$kind"
		mapfile after <"$1.$kind.now"
		if ((${#after[@]} > ${#before[@]})); then
			diff -U0 "$1.$kind" "$1.$kind.now" | head -n 30
			code=1
		fi
	done
	return "$code"
}

# has_links COUNT: the gateway has that many sessions' links. Await it before noting a baseline.
has_links() {
	(($(in_gateway ip -o link show type veth | wc -l) == $1))
}
