# Driving commands that run in sessions, and seeing what they leave.

# on_terminal ROWSxCOLUMNS [STEP...] -- COMMAND...: see tests/lib/on-terminal.
on_terminal() {
	TERM=xterm "$REPO/tests/lib/on-terminal" "$@"
}

# running COMMAND-LINE: prints how many processes of this test network have exactly that line.
running() {
	pgrep -cxf -- "$1" || (($? == 1))
}

# ends_with STATUS PID: waits for a background job, but not for ever.
ends_with() {
	local code=0
	eventually gone "$2" || return
	wait "$2" || code=$?
	assert_equal "$code" "$1"
}
