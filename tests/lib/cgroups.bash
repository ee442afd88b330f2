# Finding and removing cgroups, on v1, hybrid and v2 hosts.

# Prints this process's cgroup folder in each v1 hierarchy that a manager might use.
own_v1_cgroups() {
	local controllers path
	while IFS=: read -r _ controllers path; do
		if [[ ,$controllers, =~ ,(memory|pids|cpu|cpuacct|freezer), &&
			-d /sys/fs/cgroup/$controllers$path ]]; then
			echo "/sys/fs/cgroup/$controllers${path%/}"
		fi
	done </proc/self/cgroup
}

# remove_cgroup FOLDER: with all beneath it. Killed processes take a moment to leave.
remove_cgroup() {
	local try
	for ((try = 0; try < 200; try++)); do
		# In a trap, a bare return gives the status from before the trap.
		find "$1" -depth -type d -delete 2>/dev/null && return 0
		sleep 0.05
	done
	echo "cannot remove the cgroup $1" >&2
}

# Moves this shell to a leaf of a new, delegated systemd scope.
enter_scope() {
	local scope try
	busctl --quiet call org.freedesktop.systemd1 /org/freedesktop/systemd1 \
		org.freedesktop.systemd1.Manager StartTransientUnit 'ssa(sv)a(sa(sv))' "$1" fail 4 \
		PIDs au 1 $$ Delegate b true TasksMax t 18446744073709551615 \
		CollectMode s inactive-or-failed 0 || return
	for ((try = 0; try < 200; try++)); do
		scope=$(sed -n 's/^0:://p' /proc/$$/cgroup)
		if [[ $scope == */"$1" ]]; then
			mkdir "/sys/fs/cgroup$scope/tests" && echo $$ >"/sys/fs/cgroup$scope/tests/cgroup.procs"
			return
		fi
		sleep 0.05
	done
	return 1
}

# delegate_v2_cgroup NAME: on cgroup v2, a cgroup with the tests in it can give a manager no
# controller. This makes an empty one beneath our own, and names it in SESSIOND_CGROUP_PARENT.
delegate_v2_cgroup() {
	local parent=${SESSIOND_CGROUP_PARENT-}
	if [[ -z $parent && $(</proc/1/comm) == systemd ]]; then
		enter_scope "$1.scope" || return
		parent=$(sed -n 's|^0::\(.*\)/tests$|\1|p' /proc/$$/cgroup)
	elif [[ -z $parent ]]; then
		parent=$(sed -n 's/^0:://p' /proc/$$/cgroup)
	fi
	echo '+cpu +memory +pids' >"/sys/fs/cgroup$parent/cgroup.subtree_control" &&
		mkdir "/sys/fs/cgroup$parent/$1" &&
		export SESSIOND_CGROUP_PARENT=${parent%/}/$1
}
