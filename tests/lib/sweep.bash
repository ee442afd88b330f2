# Failing the steps of an operation in turn: `load ../lib/sweep`. A step is one system call of the
# manager, the gateway or a process that they start; tests/tools/fail-call.c names and fails them.
#
# A trial is a function that makes one `attempt`, judges the outcome, and removes what it made.

# shellcheck source=tests/lib/holdings.bash
. "$REPO/tests/lib/holdings.bash"

NETWORK=(--allow 'api.example.com,203.0.113.12/32')

# What a command can see of its own confinement, and of init's.
# shellcheck disable=SC2016 # the session's shell expands it
SELF_PORTRAIT='cd /proc
	grep -hE "^(Umask|[UG]id|Groups|Sig(Blk|Ign)|Cap|NoNewPrivs|Seccomp)" self/status 1/status
	cut -d" " -f5- self/mountinfo
	cat self/limits self/oom_score_adj self/[ug]id_map self/cgroup /etc/resolv.conf /etc/host*
	cut -d" " -f19 self/stat
	ls self/fd /dev 1/fd/0 2>&1
	cat 1/environ 2>&1; env | grep -v ^HOME=; hostname'

# The lines of fail-call's report for calls that confine, in a session or a helper. 0x18 drops from
# the bounding set, and 0x26 sets no_new_privs.
CONFINING='^[0-9]+:((capset|chroot|landlock_restrict_self|mount_setattr|pivot_root|seccomp|'
CONFINING+='set(groups|(res)?[ug]id)|unshare):|prctl:.*0x(18|26)$)'

in_time() {
	timeout $((30 * ${TEST_SLOWNESS:-1})) "$@"
}

# attempt ARGUMENT...: runs sessionctl while $step fails, and sets $status, $output and $stderr.
# $also_in names a further process to follow. Whatever goes wrong must be said, and in time.
attempt() {
	local manager
	manager=$(manager_pid)
	status=0
	in_time "$BUILD/tests/tools/fail-call" "$step" fault "$manager" "$(gateway_pid)" \
		${also_in:+"$also_in"} -- sessionctl "$@" >stdout 2>stderr || status=$?
	output=$(<stdout) stderr=$(<stderr)
	[[ $step == all ]] || printf '%s\t%s\t%s\n' "$(<fault)" "$status" "${stderr//$'\n'/ }" >>outcomes
	[[ $step != all ]] || assert_equal "$status: $stderr" '0: '
	((status == 0)) || [[ $status =~ ^(1|125|126)$ && $stderr == 'sessionctl: '* ]] ||
		fail "status $status: $stderr"
	[[ $step == all || $status != 0 || ! $(<fault) =~ $CONFINING ]] || fail "it went unnoticed"

	# A manager that cannot get back to its own network namespace ends itself.
	[[ $step == 0:setns:* ]] || not gone "$manager"
}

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

init_of() {
	[[ $(sessionctl inspect --json "$1") =~ \"pid\":\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

# reaches_only_listed SESSION. A gateway that met the fault may be starting again.
reaches_only_listed() {
	: >"$TESTNET/hosts.log"
	sessionctl exec -n -q "$1" -- sh -c '
		nc -w 5 203.0.113.11 7; nc -w 5 collect.example.net 7
		wget -qO- http://api.example.com/ http://203.0.113.12/' >reached 2>&1 || true
	if [[ $(<"$TESTNET/hosts.log") == *203.0.113.11* ]]; then
		cp "$TESTNET/hosts.log" escaped
	fi
	[[ $(<reached) == *'from api.example.com'*'from 203.0.113.12'* ]] || fail "$(<reached)"
}

# is_confined SESSION: just as a session that was made with no fault.
is_confined() {
	portray_from_host "$(init_of "$1")" | as_usual from-host
	sessionctl exec -n "$1" -- sh -c "$SELF_PORTRAIT" | as_usual from-inside
	eventually reaches_only_listed "$1"
}

# acknowledged SESSION REGEX: its events must match, even after a crash at the end of the sweep.
acknowledged() {
	echo "$1 $2" >>acknowledged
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

# take_step TRIAL...: then nothing is left, nothing has opened, and service goes on.
take_step() {
	trap - DEBUG ERR # bats's, which cost more than the step
	set -eo pipefail
	"$@"
	[[ $step != all ]] || cp fault steps
	eventually reaches_only_listed bystander
	[[ ! -e escaped ]] || fail "an unlisted host was reached: $(<escaped)"
	[[ $step == all ]] || eventually holds_as_noted start
}

records_survive_a_crash() {
	local session pattern
	kill_manager
	while read -r session pattern; do
		[[ -e events.$session ]] || sessionctl events --json "$session" >"events.$session"
		grep -q "$pattern" "events.$session" || fail "session $session has lost $pattern"
	done <acknowledged
}

# sweep REGEX TRIAL...: fails each step whose line in fail-call's report matches, beside a session
# that must come to no harm. Leaves a line for each in the file `outcomes`.
sweep() {
	local step line code faults=0
	[[ $HOSTTYPE == x86_64 ]] || skip "fail-call knows only x86-64"
	cd "$BATS_TEST_TMPDIR" || return
	touch acknowledged
	sessionctl destroy --all
	sessionctl create --name bystander --image busybox "${NETWORK[@]}"

	# The first use of anything takes steps that later ones do not.
	for step in all all; do
		take_step "${@:2}" 3>&- &
		wait $!
	done
	eventually has_links 1
	eventually prints 1 running_in bystander
	eventually prints '' find "$SESSIONCTL_ROOT/images/v1/work" -mindepth 1
	note_holdings start

	grep -E -- "$1" steps >chosen
	while IFS= read -r line; do
		step=${line%%$'\t'*} code=0
		take_step "${@:2}" >step.log 2>&1 </dev/null 3>&- &
		wait $! || code=$?
		((code != 0)) || continue
		printf 'FAULT at %s\n%s\n' "$line" "$(<step.log)" | tee -a faults
		((++faults < 20)) || break
		rm -f escaped
		sessionctl destroy trial &>/dev/null || true
		note_holdings start
	done <chosen
	((faults == 0)) || fail "$faults steps were handled wrongly"

	# A few steps, such as a read that finds nothing, depend on timing.
	(($(grep -c '^[0-9]' outcomes) * 2 > $(wc -l <chosen))) || fail "most steps were never reached"
	records_survive_a_crash
}
