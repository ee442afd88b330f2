# What the tests of wrap share. Each test starts in a project folder, in a home of its own.

# The home has a key in .ssh, which the default settings hide.
enter_project() {
	export WRAP_HOME=$TESTNET/homes/$BATS_TEST_NUMBER
	mkdir -p "$WRAP_HOME"/{project,.ssh,other}
	echo secret >"$WRAP_HOME/.ssh/key"
	cd "$WRAP_HOME/project" || return
	settings '"allowWrite": ["."], "denyRead": ["~/.ssh"]'
}

# settings FILESYSTEM [NETWORK]: the insides of those two objects, over empty lists.
settings() {
	jq -n "{filesystem: ({denyRead: [], allowWrite: [], denyWrite: []} + {$1}),
		network: ({allowedDomains: [], deniedDomains: []} + {${2-}})}" >"$WRAP_HOME/.srt-settings.json"
}

# as_caller COMMAND...: as the user that `use_user` chose, who is given the home; or else as we are.
as_caller() {
	if [[ -z ${TEST_USER-} ]]; then
		HOME=$WRAP_HOME "$@"
	else
		chown -hR "$TEST_UID:$TEST_UID" "$WRAP_HOME"
		as_user env HOME="$WRAP_HOME" "$@"
	fi
}

wrap() {
	as_caller sessionctl wrap "$@"
}

# Reads rows "yes|no COMMAND" into $SCRIPT, which prints them again with the verdicts that it finds,
# and $EXPECTED.
read_probes() {
	local command
	EXPECTED=$(cat) SCRIPT=''
	while read -r _ command; do
		SCRIPT+="if ($command) </dev/null >/dev/null 2>&1; then v=yes; else v=no; fi"$'\n'
		SCRIPT+="printf '%s %s\\n' \$v ${command@Q}"$'\n'
	done <<<"$EXPECTED"
}

# assert_verdicts PROGRAM...: it takes -c STRING.
assert_verdicts() {
	diff <(echo "$EXPECTED") <("$@" -c "$SCRIPT" </dev/null)
}

probe() {
	read_probes
	assert_verdicts wrap -q
}
