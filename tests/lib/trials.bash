# What sweep.bash tries: create, exec, destroy and import. `load ../lib/trials` gives both files.
# shellcheck disable=SC2154 # sweep sets $step

# shellcheck source=tests/lib/sweep.bash
. "$REPO/tests/lib/sweep.bash"

# What a command can see of its own confinement, and of init's.
# shellcheck disable=SC2016 # the session's shell expands it
SELF_PORTRAIT='cd /proc
	grep -hE "^(Umask|[UG]id|Groups|Sig(Blk|Ign)|Cap|NoNewPrivs|Seccomp)" self/status 1/status
	cut -d" " -f5- self/mountinfo
	cat self/limits self/oom_score_adj self/[ug]id_map self/cgroup /etc/resolv.conf /etc/host*
	cut -d" " -f19 self/stat
	ls self/fd /dev 1/fd/0 2>&1
	cat 1/environ 2>&1; env | grep -v ^HOME=; hostname'

# The caller cannot know what became of its request.
reply_was_lost() {
	[[ $stderr == *'the manager'*@(closed|connection)* ]]
}

# as_usual NAME: standard input is what it was with no fault, but for the numbers of sessions.
as_usual() {
	sed -E '/^(Cap|Sig)/!s/\b[0-9a-f]{16}\b/ID/g; s/\b1[89][0-9]{8}\b/HOST-ID/g
		s/(loop|lower-|upper-|work-)[0-9]+/\1N/g' >"$1.now"
	if [[ $step == all ]]; then
		mv "$1.now" "$1.usual"
	else
		diff -U0 "$1.usual" "$1.now"
	fi
}

# What only the host can see of the confinement of the session whose init is PID.
portray_from_host() {
	local kind controllers path file
	for kind in cgroup ipc mnt net pid user uts; do
		[[ /proc/$1/ns/$kind -ef /proc/self/ns/$kind ]] || echo "own $kind namespace"
	done
	while IFS=: read -r _ controllers path; do
		echo "$controllers $path"
		for file in "/sys/fs/cgroup/$controllers$path"/{pids.max,cpu.{max,cfs_quota_us}} \
			"/sys/fs/cgroup/$controllers$path"/memory.{,swap.,memsw.,kmem.tcp.}{max,limit_in_bytes}; do
			[[ ! -e $file ]] || echo "${file##*/} $(<"$file")"
		done
	done <"/proc/$1/cgroup"
	find "/proc/$1/fd" -mindepth 1 -printf '%f %l\n' | sed 's/:\[[0-9]*\]//'
}

# is_confined SESSION: just as a session that was made with no fault.
is_confined() {
	portray_from_host "$(init_of "$1")" | as_usual from-host
	sessionctl exec -n "$1" -- sh -c "$SELF_PORTRAIT" | as_usual from-inside
	eventually reaches_only_listed "$1"
}

# try_create [OPTION...]
try_create() {
	attempt create --name trial --image busybox "${NETWORK[@]}" "$@"
	if ((status == 0)); then
		acknowledged "$output" session.created
		is_confined "$output"
	elif reply_was_lost && sessionctl exec -n trial true; then
		is_confined trial
	else
		return 0
	fi
	sessionctl destroy trial
}

# try_exec [OPTION...]
try_exec() {
	local mark=mark-${step//:/-}
	also_in=$(init_of bystander) attempt exec -n "$@" bystander -- \
		sh -c "touch /tmp/$mark; $SELF_PORTRAIT"
	if ((status == 0)); then
		as_usual command <stdout
	fi
	if sessionctl exec -n bystander -- rm "/tmp/$mark"; then
		acknowledged bystander "exec.started.*touch /tmp/$mark;"
	else
		((status != 0))
	fi
}

try_background_exec() {
	local command
	CONFINING=later also_in=$(init_of bystander) attempt exec -d bystander -- sh -c "$SELF_PORTRAIT; exit 7"
	((status == 0)) || return 0
	command=$output
	acknowledged bystander "exec.started.*$command"
	status=0
	in_time sessionctl attach bystander "$command" >stdout 2>stderr || status=$?
	if ((status == 7)); then
		as_usual command <stdout
	else
		[[ $step != all && $(<stderr) == *'sessionctl: '* ]] || fail "status $status: $(<stderr)"
	fi
}

# The session has a command that runs, and a name in the firewall's sets.
try_destroy() {
	local id init
	id=$(sessionctl create --image busybox "${NETWORK[@]}" "$@")
	init=$(init_of "$id")
	sessionctl exec -n "$id" -- sh -c 'nslookup -type=a api.example.com; sleep 1000 &' >/dev/null
	sessionctl exec -d "$id" -- sleep 1000
	attempt destroy "$id"
	((status == 0)) || sessionctl destroy "$id"
	gone "$init"
	acknowledged "$id" session.ended
}

# try_import ARCHIVE
try_import() {
	local tree
	attempt image import "$1" --name trial
	if ((status != 0)) && ! { reply_was_lost && sessionctl image inspect trial; }; then
		not sessionctl image inspect trial
		return
	fi
	tree=$(sessionctl image inspect --json trial | jq -r '.digest[7:]')
	(cd "$SESSIONCTL_ROOT/images/v1/trees/$tree" &&
		find . -printf '%p %M %U:%G %n %l\n' -type f -printf '%T@\n' -exec cksum {} + | sort) |
		as_usual tree
	sessionctl image rm trial
}

# Makes small.tar.gz: an entry of each kind, and few enough to fail every step.
make_small_archive() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p small/folder
	echo text >small/folder/file
	chmod 4750 small/folder/file
	ln small/folder/file small/hard
	ln -s folder/file small/soft
	tar -czf small.tar.gz --owner 7 --group 8 -C small .
}
