# Sessions leave nothing behind. Each count is first seen to rise, so none is blind.
# Sanitized by --asan alone: it repeats what other files do once.

load ../lib/harness

KINDS=(mounts links set_elements cgroups processes descriptors)

# In every mount namespace that has a process, since a session's are in its own alone.
list_mounts() {
	ps -eo mntns=,pid= | awk '$1 != "-" && !seen[$1]++ { print "/proc/" $2 "/mountinfo" }' |
		xargs cat
}

list_links() {
	ip -brief link && in_gateway ip -brief link
}

# Not the whole ruleset: nft 1.0.6 cannot print a table that has an owner as JSON.
list_set_elements() {
	in_gateway nft -j list sets | jq -c '.nftables[].set.elem[]?'
}

list_cgroups() {
	find "${cgroup_parents[@]}" -mindepth 1 -type d
}

# Zombies too; but not the test's own, which share its process group.
list_processes() {
	ps -eo pgid=,pid=,stat=,comm= | awk -v own="$(ps -o pgid= -p $$)" '$1 != own + 0'
}

list_descriptors() {
	find "/proc/$(manager_pid)/fd" "/proc/$(gateway_pid)/fd" -mindepth 1 -printf '%p %l\n'
}

# snapshot NAME
snapshot() {
	local kind
	for kind in "${KINDS[@]}"; do
		"list_$kind" >"$1.$kind" || return
	done
}

back_to_start() {
	local kind code=0
	snapshot end || return
	for kind in "${KINDS[@]}"; do
		if (($(wc -l <"end.$kind") != $(wc -l <"start.$kind"))); then
			diff -U0 "start.$kind" "end.$kind" | head -n 30
			code=1
		fi
	done
	return "$code"
}

# The folders in which this manager makes its sessions' cgroups, as one session shows.
find_cgroup_parents() {
	local id
	id=$(sessionctl create --image busybox)
	mapfile -t cgroup_parents < <(find /sys/fs/cgroup -type d -name "$id" -printf '%h\n' 2>/dev/null)
	sessionctl destroy "$id"
	((${#cgroup_parents[@]} > 0)) || fail "session $id has no cgroup"
}

links_are_gone() {
	(($(in_gateway ip -o link show type veth | wc -l) == 0))
}

# Leaves a session with a name in the sets, a refusal behind it, and a connection still open.
use_session() {
	local id
	id=$(sessionctl create --image busybox --allow api.example.com,203.0.113.12,203.0.113.64/28)
	sessionctl exec -n -q "$id" -- sh -ec '
		wget -qO- http://api.example.com/ | grep -q hello
		nc collect.example.net 7 2>/dev/null && exit 1
		sleep 1000 | nc api.example.com 25 >/tmp/greeting &
		until test -s /tmp/greeting; do sleep 0.01; done'
	echo "$id"
}

# at_once FUNCTION ARGUMENT...: one call for each argument. All must succeed.
at_once() {
	local argument jobs=() job
	for argument in "${@:2}"; do
		"$1" "$argument" 3>&- &
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do
		wait "$job"
	done
}

destroy_session() {
	sessionctl destroy "$1"
}

@test "after 200 sessions, 20 at a time, every count is back where it began" {
	cd "$BATS_TEST_TMPDIR"
	find_cgroup_parents
	eventually links_are_gone
	snapshot start

	for round in {1..10}; do
		at_once use_session {1..20} >>"ids.$round"
		mapfile -t ids <"ids.$round"
		((round > 1)) || snapshot busy
		at_once destroy_session "${ids[@]}" >/dev/null
	done

	prints 200 sh -c 'sort -u ids.* | wc -l'
	for kind in "${KINDS[@]}"; do
		rise=$(($(wc -l <"busy.$kind") - $(wc -l <"start.$kind")))
		((rise >= 20)) || fail "20 sessions raised the count of $kind by only $rise"
	done
	eventually back_to_start
}
