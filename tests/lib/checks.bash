# Assertions beyond those of bats-assert.

# eventually [-t SECONDS] COMMAND...: retries until it succeeds, for 20 s by default.
eventually() {
	local limit=20 deadline last=$BATS_RUN_TMPDIR/eventually.$BASHPID
	if [[ $1 == -t ]]; then
		limit=$2
		shift 2
	fi
	deadline=$((SECONDS + limit * ${TEST_SLOWNESS:-1}))
	until "$@" >"$last" 2>&1; do
		if ((SECONDS > deadline)); then
			fail "still failing after $limit s: $*"$'\n'"$(<"$last")"
			return
		fi
		sleep 0.05
	done
}

# not COMMAND...: unlike `!`, this fails a test. A command that cannot run is no success.
not() {
	local code=0
	"$@" || code=$?
	((code != 0 && code != 126 && code != 127)) || fail "expected a failure, got $code: $*"
}

# prints TEXT COMMAND...: the command succeeds, with exactly that output.
prints() {
	local actual
	actual=$("${@:2}") || fail "failed with $?: ${*:2}"$'\n'"$actual" || return
	assert_equal "$actual" "$1"
}

# assert_stderr [--partial | --regexp] TEXT, after `run --separate-stderr`.
assert_stderr() {
	output=${stderr?needs run --separate-stderr} assert_output "$@"
}

refute_stderr() {
	output=${stderr?needs run --separate-stderr} refute_output "$@"
}

# assert_json FILTER [JSON]: jq's last result is true. JSON is $output by default.
assert_json() {
	local json=${2-$output}
	[[ -n $json ]] && jq -e "$1" <<<"$json" >/dev/null && return
	fail "not true: $1"$'\n'"of: $json"
}
