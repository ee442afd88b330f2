# Driving commands that run in sessions, and seeing what they leave.

# on_terminal ROWSxCOLUMNS [STEP...] -- COMMAND...: see tests/lib/on-terminal.
on_terminal() {
	TERM=xterm "$REPO/tests/lib/on-terminal" "$@"
}

# running COMMAND-LINE: prints how many processes of this test network have exactly that line.
running() {
	pgrep -cxf -- "$1" || (($? == 1))
}

# init_of SESSION: its pid, as the host sees it.
init_of() {
	sessionctl inspect --json "$1" | jq -e .pid
}

# running_in SESSION [PGREP OPTION...]: how many processes it has, counting its init.
running_in() {
	pgrep -c --nslist pid --ns "$(init_of "$1")" "${@:2}" || (($? == 1))
}

# ends_with STATUS PID: waits for a background job, but not for ever.
ends_with() {
	local code=0
	eventually gone "$2" || return
	wait "$2" || code=$?
	assert_equal "$code" "$1"
}
