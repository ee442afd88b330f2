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

# Prints this process's cgroup folder in every hierarchy that a manager might use.
own_cgroups() {
	local mount path
	own_v1_cgroups
	path=$(sed -n 's/^0:://p' /proc/self/cgroup)
	for mount in /sys/fs/cgroup /sys/fs/cgroup/unified; do
		if [[ -e $mount$path/cgroup.controllers ]]; then
			echo "$mount${path%/}"
		fi
	done
}

# remove_cgroup FOLDER: with all beneath it. Killed processes take a moment to leave.
remove_cgroup() {
	local try
	for ((try = 0; try < 200; try++)); do
		find "$1" -depth -type d -delete 2>/dev/null && return
		sleep 0.05
	done
	echo "cannot remove the cgroup $1" >&2
}
