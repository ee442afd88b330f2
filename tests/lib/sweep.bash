# Failing the steps of an operation in turn. A step is one system call of the manager, the gateway
# or a process that they start; tests/tools/fail-call.c names and fails them.
#
# A trial is a function that makes one `attempt`, judges the outcome, and removes what it made.
# trials.bash has them.

# shellcheck source=tests/lib/holdings.bash
. "$REPO/tests/lib/holdings.bash"

NETWORK=(--allow 'api.example.com,203.0.113.12/32')

# The lines of fail-call's report for calls that confine, in a session or a helper. 0x18 drops from
# the bounding set, and 0x26 sets no_new_privs.
CONFINING='^[0-9]+:((capset|chroot|landlock_restrict_self|mount_setattr|pivot_root|seccomp|'
CONFINING+='set(groups|(res)?[ug]id)|unshare):|prctl:.*0x(18|26)$)'

in_time() {
	timeout $((30 * ${TEST_SLOWNESS:-1})) "$@"
}

# attempt ARGUMENT...: runs sessionctl while $step fails, and sets $status, $output and $stderr.
# $also_in names a further process to follow. Whatever goes wrong must be said, and in time.
# shellcheck disable=SC2034 # the trials read $output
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

# acknowledged SESSION REGEX: its events must match, even after a crash at the end of the sweep.
acknowledged() {
	echo "$1 $2" >>acknowledged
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
	eventually note_holdings start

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
		eventually note_holdings start
	done <chosen
	((faults == 0)) || fail "$faults steps were handled wrongly"

	# A few steps, such as a read that finds nothing, depend on timing.
	(($(grep -c '^[0-9]' outcomes) * 2 > $(wc -l <chosen))) || fail "most steps were never reached"
	records_survive_a_crash
}
